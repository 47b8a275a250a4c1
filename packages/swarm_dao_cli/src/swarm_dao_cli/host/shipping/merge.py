"""Merging a branch into the checkout. The commit is made first, and HEAD moves to it last."""

from contextlib import suppress
from pathlib import Path

from swarm_dao_cli.host.git.ancestry import contains, current_branch, existing
from swarm_dao_cli.host.git.clone import GitClone
from swarm_dao_cli.host.git.run import git, try_git
from swarm_dao_cli.host.git.saved import MERGED_OVER, saved_for
from swarm_dao_cli.host.system.swap import PartlyDoneError
from swarm_dao_core.advice import advise, command
from swarm_dao_core.diff import SUBMODULE, in_project
from swarm_dao_core.errors import DaoError, RefusedError
from swarm_dao_core.governance.config import in_a_log
from swarm_dao_core.shipping.checkout import Merge
from swarm_dao_core.text import listing

from .checkout import CheckoutEdit, resting_head
from .commits import Commits


def merge(repository: Commits, branch: str, tip: str, uid: str) -> Merge:
    top, head = repository.top, resting_head(repository)
    detached = current_branch(top) is None
    if contains(top, head, tip):
        return Merge(saved_for(top, MERGED_OVER, uid), detached=detached)
    if git(top, "config", "--type=bool", "--default=false", "merge.verifySignatures") == "true":
        git(top, "verify-commit", tip)
    is_ahead = contains(top, tip, head)
    tree = tip if is_ahead else _merged_tree(repository, branch, head, tip)
    changes = repository.changes(head, tree)
    if records := [change.path for change in changes if change.before and in_a_log(change.path)]:
        raise RefusedError(
            f"{branch} deletes or alters {listing(records)}, and the log only grows. Nothing was changed.",
            f"Put that back on {branch}.",
        )
    edit = CheckoutEdit(repository, changes, MERGED_OVER, uid)
    commit = tip if is_ahead else _merge_commit(repository, branch, tree, (head, tip))
    with edit.made(head):
        if not is_ahead:
            _run_merge_hook(top, branch)
        git(top, "update-ref", "ORIG_HEAD", head)
        _move_head(top, branch, commit, head)
    try_git(top, "hook", "run", "--ignore-missing", "post-merge", "--", "0")  # it has no say in the result
    moved = [in_project(repository, it.path) for it in changes if it.after and it.after.mode == SUBMODULE]
    return Merge(edit.saved, moved, detached)


def _merged_tree(repository: Commits, branch: str, head: str, tip: str) -> str:
    tree, conflicts = GitClone(repository.root).merged(head, tip)
    if conflicts:
        raise RefusedError(
            f"{branch} conflicts with your branch in {listing(sorted(conflicts))}. Nothing was changed.",
            advise("{} Have the result judged with {}.", _by_hand(branch), command("review")),
        )
    return tree


def _merge_commit(repository: Commits, branch: str, tree: str, parents: tuple[str, str]) -> str:
    with suppress(RefusedError):
        return repository.commit(tree, parents, f"Merge branch '{branch}'\n")
    try:  # a hook that refuses that mostly wants a conventional subject
        return repository.commit(tree, parents, f"chore: merge {branch}\n")
    except RefusedError as error:
        raise RefusedError(f"{error.cause} Nothing was changed.", f"Mend that. {_by_hand(branch)}") from error


def _run_merge_hook(top: Path, branch: str) -> None:
    try:
        git(top, "hook", "run", "--ignore-missing", "pre-merge-commit", env={"GIT_EDITOR": ":"})
    except DaoError as error:
        raise RefusedError(f"Your pre-merge-commit hook stopped it. {error.cause}", _by_hand(branch)) from error


def _move_head(top: Path, branch: str, commit: str, head: str) -> None:
    """Whether the files go back depends on where HEAD is, and not on what git said."""
    complaint = "HEAD did not move to the merge."
    try:
        git(top, "update-ref", "-m", f"merge {branch}: swarm-dao", "HEAD", commit, head)
    except DaoError as error:
        complaint = error.cause
    try:
        now = existing(top, "HEAD")
    except DaoError as error:
        raise PartlyDoneError(error.cause) from error
    if now != commit:
        raise DaoError(complaint, "Mend that, and merge again.")


def _by_hand(branch: str) -> str:
    return f"To merge it yourself, commit your own work, then run `git merge {branch}`."

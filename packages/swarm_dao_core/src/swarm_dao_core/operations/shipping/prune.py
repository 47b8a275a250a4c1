"""Clearing up after runs. Only what git holds elsewhere is removed."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from swarm_dao_core.advice import advise, command
from swarm_dao_core.enforcement.clone import Clone
from swarm_dao_core.errors import BlockedError, DaoError, RefusedError
from swarm_dao_core.operations.context import Context
from swarm_dao_core.shipping.run import Run, RunStatus
from swarm_dao_core.shipping.workspace import REVIEW_PREFIX, Workspace
from swarm_dao_core.shipping.worktree import Worktree


class Pruned(NamedTuple):
    """What `prune` removed, and what it kept and why."""

    removed: list[str]
    kept: list[str]


def prune(dao: Context, *, dry_run: bool = False) -> Pruned:
    """Remove the worktrees, branches and held commits of runs. Uncommitted or unmerged work is never discarded."""
    space = dao.project.workspace()
    pruning, branches = _Pruning(space, dao.project.clone(), dry_run=dry_run), dict[str, None]()
    for setup in space.runs.setups():
        run = space.runs.load(setup)
        try:
            with space.runs.claim(setup.proposal):
                pruning.run(run)
                branches |= {setup.branch: None} if run.outcome is RunStatus.SHIPPED else {}
        except BlockedError:
            pruning.pruned.kept.append(f"run {setup.id}: its proposal is being shipped")
    for (folder, _), worktree in {**space.worktrees(), **space.half_removed()}.items():
        if folder.startswith(REVIEW_PREFIX):  # no work is done in these
            with suppress(BlockedError), space.runs.claim(folder.removeprefix(REVIEW_PREFIX)):
                pruning.discard(worktree)
    pruning.branches(branches)
    return pruning.pruned


class _Pruning:
    def __init__(self, space: Workspace, clone: Clone, *, dry_run: bool) -> None:
        self._clone = clone
        self._space, self._dry_run, self.pruned = space, dry_run, Pruned([], [])

    def run(self, run: Run) -> None:
        space, pruned, name = self._space, self.pruned, run.setup.id
        again = advise(" {} goes on with it.", command("resume", name)) * run.resumable

        def is_safe(commit: str) -> bool:
            return commit == run.setup.base or space.is_on_a_branch(commit)

        for worktree in space.half_removed(name).values():
            self.discard(worktree)
        for worktree in space.worktrees(name).values():
            if reason := self._why_keep(worktree, is_safe):
                pruned.kept.append(f"worktree {worktree.folder}: {reason}{again}")
            else:
                self.discard(worktree)
        held = space.kept(name)
        unmerged = {ref: commit for ref, commit in held.items() if not is_safe(commit)}
        if len(unmerged) < len(held) and not self._dry_run:
            space.keep(name, {ref.rpartition("/")[2]: commit for ref, commit in unmerged.items()})
        pruned.kept.extend(f"{ref}: It has unmerged work.{again}" for ref in unmerged)
        pruned.removed.extend(f"{ref}, which is on a branch" for ref in held if ref not in unmerged)

    def _why_keep(self, worktree: Worktree, is_safe: Callable[[str], bool]) -> str:
        try:
            # This comes first, since `standing` deletes any repository that it finds in a submodule's folder.
            if unseen := self._space.unseen_work(worktree):
                return f"It has uncommitted {unseen}."
            commit, dirty = worktree.standing()
        except DaoError:
            return "Git cannot read it."
        return "It has uncommitted work." if dirty else "" if is_safe(commit) else "It has unmerged work."

    def discard(self, worktree: Worktree) -> None:
        try:
            if not self._dry_run:
                self._space.discard(worktree)
        except DaoError as error:
            self.pruned.kept.append(f"worktree {worktree.folder}: {error.cause}")
        else:
            self.pruned.removed.append(f"worktree {worktree.folder}")

    def branches(self, names: Iterable[str]) -> None:
        space = self._space
        for branch in names:
            if (tip := space.resolve(f"refs/heads/{branch}")) is None:
                continue
            try:
                self._require_merged(tip)
                space.require_movable(branch)
            except RefusedError as error:
                self.pruned.kept.append(f"branch {branch}: {error.cause}")
                continue
            if not self._dry_run:
                space.set_branch(branch, None)
            self.pruned.removed.append(f"branch {branch}, which is merged (it was at {tip[:12]})")

    def _require_merged(self, tip: str) -> None:
        if (current := self._space.current_branch()) is None:
            raise RefusedError("HEAD is detached, so this may be the only branch that has its work.")
        here = self._clone.commit_named(f"refs/heads/{current}")
        if (fork := self._space.merge_base(tip, here)) == tip:
            return
        # After a squash or a rebase, merging it again would change nothing.
        merged = self._clone.merged(here, tip) if fork else None
        if merged is None or merged.conflicts or self._space.changes(here, merged.tree):
            raise RefusedError("It is not merged into your branch.")

"""Putting log files on the branch that they belong to, whether or not it is checked out."""

import shlex
from collections.abc import Iterable, Mapping

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import drafts, ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.record.history import path_of
from swarm_dao_core.record.rulebook import fold_rules
from swarm_dao_core.record.summary import RULES
from swarm_dao_core.text import listing

from .waiting import Waiting


def record_files(dao: Context, proposal: Proposal) -> dict[str, bytes]:
    """The proposal's log, and all that verifying it takes: the proposals that it names, and the rules of its round."""
    cites = proposal.round is not None and bool(proposal.round.terms.amendments)
    amendments: Iterable[str] = (it.amended.proposal for it in fold_rules(dao.store.read).enactments) if cites else ()
    waiting, streams = [proposal.uid, *amendments], {RULES} if cites else set()
    while waiting:
        if (uid := waiting.pop()) not in streams and (found := ledger.read_folder(dao, uid).proposal):
            streams.add(uid)
            waiting += filter(None, (*found.content.depends_on, found.content.supersedes))
    folders = {name: drafts.settled_files(dao.store, name, whole=False) for name in streams}
    return {path_of(name, file): data for name, files in folders.items() for file, data in files.items()}


def _by_folder(files: Mapping[str, bytes]) -> dict[str, dict[str, bytes]]:
    folders: dict[str, dict[str, bytes]] = {}
    for path, data in sorted(files.items()):
        stream, name = path.split("/")[-2:]
        folders.setdefault(stream, {})[name] = data
    return folders


def _add_to_checkout(dao: Context, files: Mapping[str, bytes]) -> None:
    with dao.store.lock():
        for stream, folder in _by_folder(files).items():
            seen = {*dao.store.names(stream)} - {*dao.store.aside(stream)}
            for name in sorted(folder.keys() - seen):
                dao.store.add(stream, name, folder[name])


def leave_in_checkout(dao: Context, branch: Context, proposal: Proposal) -> None:
    """Give the checkout the file that `branch` has gathered, unstaged. What only the branch had is set aside."""
    new = branch.store.draft(proposal.uid)
    folders = _by_folder(record_files(branch, proposal))
    data = folders[proposal.uid].pop(new) if new else b""
    with dao.store.lock():
        for stream, folder in folders.items():
            here = dao.store.names(stream)
            dao.store.set_aside(stream, {name: it for name, it in folder.items() if name not in here})
        if new:
            drafts.settle(dao.store, proposal.uid)
            dao.store.redraft(proposal.uid, new, data)
            drafts.settle(dao.store, proposal.uid)


def step_aside(dao: Context, files: Mapping[str, bytes]) -> None:
    """A branch now carries these. Git would not pull, merge or switch over untracked copies, even equal ones."""
    clone, folders = dao.project.clone(), _by_folder(files)
    with dao.store.lock():
        here = {it: {name: data for name, data in dao.store.read(it).items() if name in folders[it]} for it in folders}
        hidden = {stream: len(dao.store.aside(stream)) for stream in here}
        for stream, folder in here.items():
            dao.store.set_aside(stream, folder)
        clone.remove_untracked([clone.prefix + path_of(stream, name) for stream in here for name in here[stream]])
        moved = [stream for stream in here if stream != RULES and len(dao.store.aside(stream)) > hidden[stream]]
    if len(moved) > 1:  # someone may have meant to commit the others with other work
        names = sorted(found.name for uid in moved if (found := ledger.read_folder(dao, uid).proposal))
        dao.note(f"The uncommitted records of {listing(names)} are now on the branch, and land with it.")


def require_writable(dao: Context, change: Waiting, *, push: bool) -> None:
    """Refuse before anyone is asked."""
    branch = change.place.branch
    if change.place.checked_out and not push:
        return
    if branch is None:
        raise InputError("An approval is written on a branch, and that is a bare commit.", "Name its branch.")
    if push and not branch.remote:
        raise InputError("This clone has no remote to push to.", advise("Leave out {}.", option("push")))
    fetched = change.clone.branch(f"refs/remotes/{branch.remote}/{branch.name}") if push else None
    if fetched and change.clone.merge_base(fetched.tip, branch.tip) != fetched.tip:
        step = advise("Pull them first, or read that one: {}.", command("show", fetched.ref))
        raise RefusedError(f"{fetched.ref} has commits that your own {branch.name} lacks.", step)
    if not push and branch.local not in {None, branch.tip}:
        step = advise("Add {}, or bring yours up to date first.", option("push"))
        raise RefusedError(f"Your own {branch.name} is not the same as {branch.ref}.", step)
    if not push:
        dao.project.workspace().require_movable(branch.name)


def write_record(
    dao: Context, change: Waiting, files: Mapping[str, bytes], message: str, *, push: bool
) -> tuple[str | None, str]:
    """Gives the commit that was made, if any, and the next step. In a checkout the files are staged too."""
    clone, branch, commit = change.clone, change.place.branch, None
    if branch and (push or not change.place.checked_out):
        commit = dao.project.workspace().with_record(branch.tip, files, message)
        if push:
            clone.push(branch, commit)
        if not push or change.place.checked_out:
            clone.move_branch(branch, commit)
    if change.place.checked_out:
        _add_to_checkout(dao, files)
        clone.stage([clone.prefix + path for path in files])
    else:
        step_aside(dao, files)
    if commit is None or branch is None:
        return None, "Its record is staged. Commit that, with the change if it is not yet committed."
    if push:
        return commit, f"It is pushed to {branch.remote}/{branch.name} as {commit[:12]}, so its check runs again."
    is_shared = clone.branch(f"refs/remotes/{branch.remote}/{branch.name}") is not None
    way = "Push it" if is_shared else "Merge it here, or else push it for a pull request"
    send = f" {way}: `git push {branch.remote} {shlex.quote(branch.name)}`." * bool(branch.remote)
    return commit, f"It is commit {commit[:12]} on {branch.name}.{send}"

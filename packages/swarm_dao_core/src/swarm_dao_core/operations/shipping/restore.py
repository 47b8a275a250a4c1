"""Rolling back work that was done by hand. Only its scope is on record, so whatever is in doubt is refused."""

from collections.abc import Iterator, Sequence

from swarm_dao_core.advice import advise, command, sentences
from swarm_dao_core.diff import Change, in_project
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Status
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.paths import covers
from swarm_dao_core.planning.snapshots import Snapshots, Work, snapshot_filter, where_kept
from swarm_dao_core.record.summary import Query
from swarm_dao_core.text import count, listing

_QUIET_ONES_READ = 20  # of the proposals that have had no entry since the snapshot


def restore_snapshot(dao: Context, proposal: Proposal, named: tuple[str, ...]) -> events.RolledBack | None:
    """Put the scope back, or the `named` part of it. None if nothing is left after a rollback on record."""
    snapshots, snapshot = _snapshot_here(dao, proposal)
    in_scope = snapshot_filter(proposal.content)
    work = snapshots.work_since(proposal.uid, snapshot, lambda it: in_scope(it) and (not named or covers(named, it)))
    if work.changes:
        _require_own(dao, proposal, work, snapshot, vouched=bool(named))
        saved = snapshots.restore(proposal.uid, work)
    elif not (saved := work.saved):
        if named:
            raise InputError(f"Nothing in the scope has changed in {listing(named)}.", "Name the files of its work.")
        if proposal.did(events.RolledBack):
            return None
    alone = f"Untracked files with secrets were left as they are: {listing(work.left_alone)}." * bool(work.left_alone)
    if not saved:
        same = "No file changed: apart from any that git ignores, the scope is as it was."
        return events.RolledBack(result=f"No file changed. {alone}" if alone else same)
    old, new = [it.path for it in work.changes if it.before], [it.path for it in work.changes if not it.before]
    result = sentences(
        f"Put {count(len(old), 'file')} back as at the snapshot: {listing(old)}." * bool(old),
        f"Removed {count(len(new), 'new file')}: {listing(new)}." * bool(new),
        "An earlier attempt had put the files back." * (not work.changes),
        f"Only {listing(named)} was looked at." * bool(named),
        where_kept(saved),
        alone,
    )
    return events.RolledBack(result=str(result), saved=saved[0].commit)


def _snapshot_here(dao: Context, proposal: Proposal) -> tuple[Snapshots, str]:
    snapshots = dao.project.snapshots()
    if snapshots and (here := _snapshot_of(snapshots, proposal)):
        return snapshots, here
    taken = any(done.snapshot for done in proposal.happened(events.Executed))
    raise RefusedError(
        f"Proposal {proposal.name} has no snapshot{' in this clone' * taken}, so nothing was changed.",
        advise(
            "{} the work by hand and end its grant with {}.",
            "Roll back where it was executed, or undo" if taken else "Undo",
            command("veto", proposal.name, reason="TEXT"),
        ),
    )


def _snapshot_of(snapshots: Snapshots | None, proposal: Proposal) -> str | None:
    taken = (done.snapshot for done in proposal.happened(events.Executed))
    return next((commit for commit in taken if commit and snapshots and snapshots.has(proposal.uid, commit)), None)


def _require_own(dao: Context, proposal: Proposal, work: Work, snapshot: str, *, vouched: bool) -> None:
    """With `vouched`, the user has said that these files hold only this proposal's work."""
    name, doubts = proposal.name, []
    since, paths = proposal.did(events.Executed)[0].at, [change.path for change in work.changes]
    name_them = advise("the files that hold only its work: {}.", command("rollback", name, path="PATH"))
    for other in _others(dao, proposal, since):
        rival = _Rival(dao, other, work, snapshot, since)
        if back := rival.brought_back():
            raise RefusedError(
                f"The snapshot holds the work of proposal {other.name} on {listing(back)}, which has since been "
                "rolled back and would return. Nothing was changed.",
                advise("Undo it by hand and run {}, or name other {}", command("veto", name, reason="TEXT"), name_them),
            )
        if shared := rival.undone_too():
            step = advise("Roll that back first, with {}. Or name {}", command("rollback", other.name), name_them)
            doubts.append((f"Proposal {other.name} may have work in {listing(shared)}.", step))
    if not proposal.content.affected_paths:
        doubts.append((f"It has no scope, and this has changed: {listing(paths)}.", advise("Name {}", name_them)))
    if work.later:
        later = f"Commit {work.first} may be its work, but {listing(work.later)} changed after that."
        doubts.append((later, advise("Name {}", name_them)))
    if doubts and not vouched:
        cause, step = doubts[0]
        raise RefusedError(
            f"The work of proposal {name} cannot be told from other work. {cause} Nothing was changed.", step
        )


def _others(dao: Context, proposal: Proposal, since: str) -> Iterator[Proposal]:
    """Those that have been worked on, the latest first."""
    rows = (row for row in dao.store.find(Query(by_activity=True)).rows if row["uid"] != proposal.uid)
    quiet = 0
    for row in (row for row in rows if "hasChange" in row or row["status"] == Status.EXECUTED):
        if (quiet := quiet + (row.get("updatedAt", "") < since)) > _QUIET_ONES_READ:
            return
        if (other := ledger.read_folder(dao, row["uid"]).proposal) and not other.content.amendment_payload:
            yield other


class _Rival:
    """Another proposal, beside the work since a snapshot that was taken at `since`."""

    def __init__(self, dao: Context, other: Proposal, work: Work, snapshot: str, since: str) -> None:
        self._dao, self._other, self._snapshot, self._since = dao, other, snapshot, since
        self._changes = {change.path: change for change in work.changes}
        begun = [act.at for act in other.did(events.Executed)]
        self._is_later = bool(begun) and begun[0] > since
        self._by_hand = any(done.snapshot for done in other.happened(events.Executed))
        self._shared = list(filter(snapshot_filter(other.content), self._changes)) if self._by_hand else []

    def brought_back(self) -> Sequence[str]:
        if self._is_later or not any(act.at > self._since for act in self._other.did(events.RolledBack)):
            return []
        if self._by_hand:
            done = self._done_by_then()
            return [path for path in self._shared if done is None or path in done]
        return [path for path, theirs in self._recorded() if self._changes[path].before != theirs.before]

    def undone_too(self) -> Sequence[str]:
        if self._other.did(events.RolledBack):
            return []
        # One that had done nothing by the snapshot may have done it all since.
        if self._shared and (self._is_later or (self._done_by_then() == set() and not self._other.ending)):
            return self._shared
        return sorted({path for path, theirs in self._recorded() if self._changes[path].after == theirs.after})

    def _done_by_then(self) -> set[str] | None:
        """What changed in its scope between its snapshot and ours. None if this clone lacks its snapshot."""
        if (theirs := _snapshot_of(self._dao.project.snapshots(), self._other)) is None:
            return None
        clone = self._dao.project.clone()
        changed = (in_project(clone, change.path) for change in clone.changes(theirs, self._snapshot))
        return set(filter(snapshot_filter(self._other.content), changed))

    def _recorded(self) -> Iterator[tuple[str, Change]]:
        """Its reviewed, approved or shipped edits to the files that would be put back."""
        clone = self._dao.project.clone()
        for act in self._other.changes:
            match act.event:
                case events.Reviewed(files=files) | events.ChangeApproved(files=files):
                    changes: Sequence[Change] = [file.change for file in files]
                case events.Executed(base=str(base), commit=str(commit)) if clone.has([base, commit]):
                    changes = clone.changes(base, commit)
                case _:
                    continue
            yield from ((path, it) for it in changes if (path := in_project(clone, it.path)) in self._changes)

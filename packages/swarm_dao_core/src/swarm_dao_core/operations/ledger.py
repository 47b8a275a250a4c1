"""Finding a proposal, and adding to its log. Every write to a proposal goes through here, and is masked."""

import re
from collections.abc import Callable, Sequence

import attrs

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import InputError, NotFoundError
from swarm_dao_core.governance.events import Event, Executed
from swarm_dao_core.governance.guidance import standing
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.record.entry import UID, Entry, extend_entry, write_entry
from swarm_dao_core.record.fold import Folded, advance, fold_files
from swarm_dao_core.record.summary import name_of
from swarm_dao_core.text import one_line

from . import drafts, landed
from .context import Context, Ref

_NAME = re.compile(r"(\d{1,15})(?:-([0-9a-f]+))?")


def resolve(dao: Context, ref: Ref) -> str:
    """The uid of the proposal that `ref` names."""
    given = str(ref).strip().removeprefix("#").casefold()
    found = []
    if UID.fullmatch(given) and dao.store.read(given):
        return given
    if named := _NAME.fullmatch(given):
        sharing = dao.store.numbered(int(named[1]))
        found = [uid for uid in sharing if uid.startswith(named[2] or "")]
        if len(found) > 1:
            names = " or ".join(name_of(int(named[1]), uid, sharing) for uid in found)
            raise InputError(f"Two clones each made a proposal {named[1]}.", f"Say which: {names}.")
    if not found:
        raise NotFoundError(f'There is no proposal "{one_line(str(ref), 60)}".', advise("See {}.", command("list")))
    return found[0]


def names_a_branch(dao: Context, ref: Ref) -> bool:
    """Where either may be given: whatever is neither a number nor a proposal here."""
    try:
        resolve(dao, ref)
    except NotFoundError:
        return not str(ref).strip().removeprefix("#").isdecimal()
    return False


def read_folder(dao: Context, uid: str) -> Folded:
    """A proposal's folder, faults and all."""
    folded = fold_files(uid, dao.store.read(uid))
    if proposal := folded.proposal:
        name = name_of(proposal.number, uid, dao.store.numbered(proposal.number))
        return attrs.evolve(folded, proposal=attrs.evolve(proposal, name=name))
    return folded


def _read_whole(dao: Context, ref: Ref) -> tuple[Proposal, list[Entry[Event]]]:
    folded = read_folder(dao, resolve(dao, ref))
    heads = folded.history.whole().heads
    if folded.proposal is None:
        raise NotFoundError(f"Proposal {ref} has left the log.", advise("See {}.", command("list")))
    return _in_context(dao, folded.proposal), heads


def _in_context(dao: Context, proposal: Proposal) -> Proposal:
    uids = filter(None, (*proposal.content.depends_on, proposal.content.supersedes))
    others = (read_folder(dao, uid).proposal for uid in uids if uid not in proposal.names and UID.fullmatch(uid))
    names = proposal.names | {other.uid: other.name for other in others if other}
    return landed.told(dao, with_predecessors(dao, attrs.evolve(proposal, names=names)))


def with_predecessors(dao: Context, proposal: Proposal) -> Proposal:
    return proposal.with_predecessors(lambda uid: read_folder(dao, uid).proposal if UID.fullmatch(uid) else None)


def show(dao: Context, ref: Ref) -> Proposal:
    """A proposal, read from its log files with every hash checked."""
    return _read_whole(dao, ref)[0]


def show_in_full(dao: Context, ref: Ref) -> Proposal:
    """A proposal and, for an executed amendment that a merge has made void, the reason."""
    proposal = show(dao, ref)
    if not proposal.content.amendment_payload or proposal.ending or not proposal.did(Executed):
        return proposal

    from swarm_dao_core.record.rulebook import fold_rules  # noqa: PLC0415 - only with amendments

    own = [enacted for enacted in fold_rules(dao.store.read).enactments if enacted.amended.proposal == proposal.uid]
    return attrs.evolve(proposal, void=own[-1].void if own else "")


def change(dao: Context, ref: Ref, decide: Callable[[Proposal], Sequence[Event]], *, by: str | None = None) -> Proposal:
    """Append what `decide` makes of the latest state, under the lock. It must not wait on anyone."""
    uid, by = resolve(dao, ref), by or dao.host.user()
    with dao.store.lock():
        has_draft = dao.store.draft(uid) is not None
        proposal, heads = _read_whole(dao, uid)
        if has_draft and [head.file for head in heads] != [dao.store.draft(uid)]:  # git has brought other files since
            drafts.settle(dao.store, uid)
            proposal, heads = _read_whole(dao, uid)
        if events := decide(proposal):
            return _append(dao, uid, proposal, heads, events, by)
        if has_draft and not drafts.settle_later(dao.store, uid):
            drafts.settle(dao.store, uid)
        return proposal


def begin(dao: Context, events: Sequence[Event], *, by: str) -> Proposal:
    """Start a new proposal's log."""
    return _append(dao, dao.host.new_uid(), None, [], events, by)


def foresee(dao: Context, proposal: Proposal, events: Sequence[Event]) -> Proposal:
    """The state that `events` would give, for a write whose later events depend on its earlier ones."""
    entry = Entry(hash="", stream=proposal.uid, clock=0, parents=(), at=dao.now(), by="", events=tuple(events))
    return advance(proposal, entry)


def _append(  # noqa: PLR0917
    dao: Context, uid: str, before: Proposal | None, heads: list[Entry[Event]], events: Sequence[Event], by: str
) -> Proposal:
    events, by = dao.masked((events, by), "the record")
    store, draft = dao.store, dao.store.draft(uid)
    if draft:
        entry, data = extend_entry(heads[0], events, at=dao.now(), by=by)
    else:
        entry, data = write_entry(uid, heads, events, at=dao.now(), by=by)
    after = advance(before, entry.writes[-1])  # refuses before anything is written
    if drafts.settle_later(store, uid):
        store.redraft(uid, entry.file, data)
    elif draft or store.aside(uid):
        store.redraft(uid, entry.file, data)
        drafts.settle(store, uid)
    else:
        store.add(uid, entry.file, data)
    if after.ending:
        dao.project.watch.note_end(uid, standing(after))
    return _in_context(dao, after)

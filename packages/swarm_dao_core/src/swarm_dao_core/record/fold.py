"""From a folder of the log to a proposal. The result depends on the set of files alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import attrs

from swarm_dao_core.errors import RefusedError
from swarm_dao_core.governance.events import Event
from swarm_dao_core.governance.proposal import Proposal

from .apply import apply
from .entry import Entry, event_kinds
from .history import Fault, History, path_of, read_history
from .merge import merge

PROPOSAL_EVENTS = event_kinds(Event)
Witness = Callable[[Proposal | None, Event, Entry[Event]], None]


@attrs.frozen(kw_only=True)
class Folded:
    """A folder's history, and the proposal as far as its sound entries tell."""

    history: History[Event]
    proposal: Proposal | None


def fold_files(uid: str, files: Mapping[str, bytes], witness: Witness | None = None) -> Folded:
    """Fold a folder. `witness` is shown each event with the state that its writer saw."""
    history: History[Event] = read_history(uid, files, PROPOSAL_EVENTS)
    order = {entry.hash: place for place, entry in enumerate(history.entries)}
    after: dict[str, Proposal] = {}
    faults: list[Fault] = []
    for entry in history.entries:
        if any(parent not in after for parent in entry.parents):
            continue  # it follows a refused entry, which is already named
        try:
            seen = _join([after[parent] for parent in sorted(entry.parents, key=order.__getitem__)])
            state = advance(seen, entry, witness)
            # Each import of a record that the old tool has changed is a first entry of its own.
            if not entry.parents and any(None in (other.original, state.original) for other in after.values()):
                raise RefusedError("The folder already has a first entry.")  # noqa: TRY301
            after[entry.hash] = state
        except RefusedError as error:
            faults.append(Fault(file=path_of(uid, entry.file), reason=f"it breaks the rules. {error.cause[:-1]}"))
    sound = History(
        stream=uid,
        entries=tuple(entry for entry in history.entries if entry.hash in after),
        faults=(*history.faults, *faults),
    )
    return Folded(history=sound, proposal=_join([after[head.hash] for head in sound.heads]))


def advance(proposal: Proposal | None, entry: Entry[Event], witness: Witness | None = None) -> Proposal:
    """The state after one more entry."""
    for write in entry.writes:
        for event in write.events:
            if witness:
                witness(proposal, event, write)
            proposal = apply(proposal, event, write)
    if proposal is None:
        raise RefusedError("The first entry holds no proposal.")
    return proposal


def _join(states: Sequence[Proposal]) -> Proposal | None:
    if len(states) <= 1:
        return states[0] if states else None

    return reduce(merge, states)

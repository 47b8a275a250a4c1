"""The two-step round, for hosts that cannot call models: hand out the prompts, then take the replies."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from swarm_dao_core.errors import InputError, ModelError, offer
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Absence, Ballot, Source, Usage
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import seat_id
from swarm_dao_core.inputs import read_as
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.panel.ballot_parser import Reading, read_ballot
from swarm_dao_core.panel.brief import role_text
from swarm_dao_core.panel.polling import Polled, as_ballot
from swarm_dao_core.text import one_line, unix_lines

from . import rounds, survey
from .briefing import briefing
from .propose import warn_before_round
from .quotes import with_checked_quotes


@attrs.frozen(kw_only=True)
class Output:
    """One seat's reply, as someone relays it."""

    agent_id: str
    content: str = ""
    duration_ms: float | None = None
    error: str | None = None


class DispatchPlan(NamedTuple):
    """Each seat's prompt is `brief` followed by its entry in `roles`."""

    proposal: Proposal
    brief: str
    roles: dict[str, str]


def dispatch_plan(dao: Context, ref: Ref) -> DispatchPlan:
    """Open the round, and give the prompts for the seats that have not voted."""
    proposal = rounds.ready(dao, ref)
    warn_before_round(dao, proposal)
    seen = survey.survey(dao, proposal)
    opened = ledger.change(dao, proposal.uid, lambda latest: rounds.opening(dao, latest, seen))
    roles = {seat.id: role_text(seat) for seat in rounds.seats_to_ask(dao, opened)}
    brief = briefing(dao, opened, seen, settings.rules(dao).risk_threshold, lookups=False).text
    return DispatchPlan(opened, *dao.masked((brief, roles), "a prompt"))


def record(dao: Context, ref: Ref, outputs: Sequence[Mapping[str, Any]]) -> Proposal:
    """Take relayed replies and count. A seat with none is absent. One wrong or doubled id, and nothing is kept."""
    given = dao.masked(read_as(tuple[Output, ...], _without_labels(outputs), "The outputs"), "the replies")
    if not given:
        raise InputError("The list of outputs is empty.", 'Give [{"agentId": ..., "content": ...}, ...].')
    proposal = rounds.ready(dao, ref)
    seen = survey.survey(dao, proposal)
    already: list[str] = []

    def take(latest: Proposal) -> list[events.Event]:
        opening = rounds.opening(dao, latest, seen)
        round_ = ledger.foresee(dao, latest, opening).round
        assert round_ is not None  # noqa: S101 - it was open, or has just been opened
        by_seat = _by_seat(given, [seat.id for seat in round_.terms.roster])
        already.extend(seat for seat in by_seat if round_.stands(seat))
        answers = [
            with_checked_quotes(dao, latest, _read(seat, it)) for seat, it in by_seat.items() if seat not in already
        ]
        answers += [
            Absence(seat=seat.id, reason="No output was handed in.")
            for seat in round_.missing
            if seat.id not in by_seat and seat.id not in round_.absences
        ]
        return rounds.with_tally(dao, latest, [*opening, *map(rounds.answered, answers)])

    recorded = ledger.change(dao, proposal.uid, take)
    if already:
        dao.note(f"Not counted again, since a seat's first ballot stands: {', '.join(already)}.")
    return recorded


def _without_labels(given: object) -> object:
    """Drop what only labels an entry of `agentOutputs`, so that one can be handed in as it is."""
    if isinstance(given, Mapping):
        return {key: value for key, value in given.items() if key not in {"agentName", "role"}}
    return list(map(_without_labels, given)) if isinstance(given, list | tuple) else given


def _by_seat(outputs: Sequence[Output], seats: list[str]) -> dict[str, Output]:
    found: dict[str, Output] = {}
    for output in outputs:
        seat = seat_id(output.agent_id)
        if seat not in seats:
            name = one_line(output.agent_id, 60)
            raise InputError(f'"{name}" has no seat in this round. Nothing was recorded.', offer(seat, seats))
        if seat in found:
            raise InputError(f"{seat} has two outputs. Nothing was recorded.", "Give each seat once.")
        found[seat] = output
    return found


def _read(seat: str, output: Output) -> Ballot | Absence:
    took = output.duration_ms
    usage = Usage(duration_ms=round(took) if took is not None and 0 <= took < 1e12 else None)  # noqa: PLR2004
    reply = unix_lines(output.content)
    polled: Polled[Reading]
    try:
        if output.error:
            raise ModelError(output.error)  # noqa: TRY301
        polled = Polled(value=read_ballot(reply), reply=reply, usage=usage)
    except ModelError as error:
        polled = Polled(error=error, reply=reply, usage=usage)
    return as_ballot(seat, polled, Source.RELAYED, None)

"""Opening a round, keeping its ballots and counting it: what every way of deliberating shares."""

from swarm_dao_core import limits
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Absence, Ballot
from swarm_dao_core.governance.guidance import next_step, require
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import Seat
from swarm_dao_core.governance.survey import Survey
from swarm_dao_core.governance.tally import Counting, Member, Terms
from swarm_dao_core.governance.vocabulary import UNDECIDED, Outcome
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context


def ready(dao: Context, ref: int | str) -> Proposal:
    """A proposal that may be deliberated."""
    proposal = ledger.show(dao, ref)
    _require_round(proposal)
    return proposal


def _require_round(proposal: Proposal) -> None:
    require(proposal, Step.DELIBERATE)
    if proposal.diverged:
        raise RefusedError(f"Two branches disagree about proposal {proposal.name}.", next_step(proposal))


def seats_to_ask(dao: Context, proposal: Proposal) -> list[Seat]:
    """Every enabled seat for a new round; in an open one, those whose answer is still wanted."""
    seats = {seat.id: seat for seat in settings.roster(dao)}
    round_ = proposal.model_round
    if round_ is None:
        return [seat for seat in seats.values() if seat.enabled]
    short = proposal.outcome is Outcome.NO_QUORUM
    waiting = [m for m in round_.terms.roster if not round_.stands(m.id)] if short else round_.missing
    return [seats.get(m.id) or Seat(id=m.id, name=m.name, weight=m.weight) for m in waiting]


def new_terms(dao: Context, seen: Survey, *, rule_panel: bool = False) -> Terms:
    rules = settings.rules(dao)
    seats = settings.seated(dao)
    if len(seats) < limits.FEWEST_SEATS:
        raise RefusedError(
            f"A round needs {limits.FEWEST_SEATS} seats, and only {len(seats)} are enabled.",
            "Enable more under agentOverrides in .dao/config.json.",
        )
    return Terms(
        content_hash=seen.content.hash,
        roster=tuple(Member(id=seat.id, name=seat.name, weight=seat.weight) for seat in seats),
        thresholds=rules.type_quorum[seen.content.type],
        risk_threshold=rules.risk_threshold,
        human_approval=rules.human_approval,
        critical=seen.critical_reach[:10],
        rule_panel=rule_panel,
        amendments=rules.amendments,
        counting=Counting.V2,
        prose_only=True,
    )


def opening(dao: Context, proposal: Proposal, seen: Survey) -> list[events.Event]:
    """The event that opens a round for models, unless one is open. It replaces the rule panel's."""
    _require_round(proposal)
    if proposal.content != seen.content:
        raise _edited_meanwhile(proposal)
    return [] if proposal.model_round else [events.RoundOpened(terms=new_terms(dao, seen))]


def answered(answer: Ballot | Absence) -> events.Event:
    return events.BallotCast(ballot=answer) if isinstance(answer, Ballot) else events.SeatAbsent(absence=answer)


def keep(dao: Context, opened: Proposal, answer: Ballot | Absence) -> Proposal:
    """Store one answer, unless another process got that seat's first."""

    def cast(proposal: Proposal) -> list[events.Event]:
        if not (proposal.round and opened.round and proposal.round.id == opened.round.id):
            raise _edited_meanwhile(proposal)
        too_late = proposal.status not in UNDECIDED or proposal.round.stands(answer.seat)
        return [] if too_late else [answered(answer)]

    with dao.store.hurried():  # seats often answer together, and the tally updates the index
        return ledger.change(dao, opened.uid, cast, by=answer.seat)


def with_tally(dao: Context, proposal: Proposal, first: list[events.Event]) -> list[events.Event]:
    """`first`, and then the count that follows from it, if that is news."""
    after = ledger.foresee(dao, proposal, first)
    verdict = after.recount()
    if verdict is None or after.status not in UNDECIDED or after.diverged or verdict == after.verdict:
        return first
    return [*first, events.Tallied(verdict=verdict)]


def _edited_meanwhile(proposal: Proposal) -> RefusedError:
    return RefusedError(f"Proposal {proposal.name} was edited while the seats were reading it.", next_step(proposal))

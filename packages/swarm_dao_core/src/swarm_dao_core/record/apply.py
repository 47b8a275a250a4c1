"""What each event does to a proposal. An event that the lifecycle forbids is refused."""

from typing import Any

import attrs

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Ballot
from swarm_dao_core.governance.guidance import require
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Act, Proposal
from swarm_dao_core.governance.tally import Round
from swarm_dao_core.governance.vocabulary import UNDECIDED, Outcome

from .entry import Entry
from .imported import start_from

_Fields = dict[str, Any]
_STEPS: dict[type, Step] = {
    events.Edited: Step.EDIT,
    events.RoundOpened: Step.DELIBERATE,
    events.BallotCast: Step.DELIBERATE,
    events.SeatAbsent: Step.DELIBERATE,
    events.Voted: Step.VOTE,
    events.Approved: Step.APPROVE,
    events.ChangeApproved: Step.APPROVE_CHANGE,
    events.Vetoed: Step.VETO,
    events.Withdrawn: Step.WITHDRAW,
    events.Executed: Step.EXECUTE,
    events.Failed: Step.FAIL,
    events.RolledBack: Step.ROLL_BACK,
    events.Rated: Step.RATE,
}
_FIRST = (events.Proposed, events.Imported)
_TALLY_STEPS = {Outcome.APPROVED: Step.TALLY_PASSES, Outcome.REJECTED: Step.TALLY_REJECTS}


def apply(proposal: Proposal | None, event: events.Event, entry: Entry[events.Event]) -> Proposal:
    if isinstance(event, _FIRST) != (proposal is None):
        raise RefusedError("A proposal's log must begin, once, with its proposal.")
    if isinstance(event, events.Imported):
        return start_from(event, entry)
    if isinstance(event, events.Proposed):
        return Proposal(
            uid=entry.stream,
            number=event.number,
            name=str(event.number),
            content=event.content,
            critical=event.critical,
            from_change=event.from_change,
            proposed_by=entry.by,
            created_at=entry.at,
        )
    assert proposal is not None  # noqa: S101 - checked above; mypy cannot see it

    step = _step(event)
    overriding = isinstance(event, events.Approved) and bool(event.confirmation.reason)
    status = require(proposal, step, overriding=overriding) if step else proposal.status
    changes = _changes(proposal, event, entry)
    lineage = proposal.lineage
    if step is Step.EDIT:
        lineage = attrs.evolve(lineage, edits=lineage.edits | {entry.id})
    elif step is Step.DELIBERATE:
        lineage = attrs.evolve(lineage, rounds=lineage.rounds | {entry.id})
    elif proposal.status in UNDECIDED and status not in UNDECIDED:
        lineage = attrs.evolve(lineage, decisions=lineage.decisions | {entry.id})
        changes |= {"decided_at": entry.at, "diverged": False}
    return attrs.evolve(proposal, status=status, lineage=lineage, **changes)


def _step(event: events.Event) -> Step | None:
    if isinstance(event, events.Tallied):
        return _TALLY_STEPS.get(event.verdict.outcome, Step.TALLY_WAITS)
    if isinstance(event, events.GatesRan):
        return Step.GATES_BLOCK if event.control.blockers else Step.GATES_PASS
    return _STEPS.get(type(event))


def _changes(proposal: Proposal, event: events.Event, entry: Entry[events.Event]) -> _Fields:  # noqa: C901, PLR0911, PLR0912
    match event:
        case events.BallotCast(ballot=ballot):
            return _cast(proposal, ballot)
        case events.Edited(content=content, critical=critical):
            voided = dict.fromkeys(("round", "verdict", "dry_run", "dry_run_at", "control", "control_at"))
            return {"content": content, "critical": critical, "votes": (), "diverged": False, **voided}
        case events.RoundOpened(terms=terms):
            _same_version(proposal, terms.content_hash)
            if proposal.model_round and proposal.model_round.ballots:
                raise RefusedError("A round with ballots cannot be replaced.")
            # Not the entry's hash, which changes with each ballot that its file gathers.
            opened = Round(id=f"{entry.at} after {len(proposal.lineage.edits)} edits", terms=terms)
            return {"round": opened, "critical": terms.critical, "verdict": None}
        case events.SeatAbsent(absence=absence):
            round_ = _open_seat(proposal, absence.seat)
            if absence.seat in round_.ballots:  # its earlier abstention is still its answer
                return {}
            return {"round": attrs.evolve(round_, absences=round_.absences | {absence.seat: absence})}
        case events.Voted(vote=vote):
            others = (old for old in proposal.votes if old.voter.casefold() != vote.voter.casefold())
            return {"votes": (*others, vote)}
        case events.Tallied(verdict=verdict):
            if proposal.round is None or proposal.diverged:
                raise RefusedError("There is no single round to tally.")
            return {"verdict": verdict}
        case events.Approved(confirmation=confirmation):
            _same_version(proposal, confirmation.content_hash)
            return {"approvals": (*proposal.approvals, confirmation)}
        case events.DryRan(report=report):
            return {"dry_run": report, "dry_run_at": entry.at}
        case events.GatesRan(control=control):
            return {"control": control, "control_at": entry.at}
        case events.Proposed() | events.Imported():
            return {}
        case _:
            act = Act(at=entry.at, by=entry.by, event=event, ends_seen=len(proposal.did(*events.ENDINGS)))
            return {"acts": (*proposal.acts, act)}


def _cast(proposal: Proposal, ballot: Ballot) -> _Fields:
    round_ = _open_seat(proposal, ballot.seat)
    absences = {seat: absence for seat, absence in round_.absences.items() if seat != ballot.seat}
    return {
        "round": attrs.evolve(round_, ballots=round_.ballots | {ballot.seat: ballot}, absences=absences),
        "objections": (*proposal.objections, ballot) if round_.objects(ballot) else proposal.objections,
        "verdict": None,  # nobody may approve a count that misses this ballot
    }


def _open_seat(proposal: Proposal, seat: str) -> Round:
    round_ = proposal.round
    if round_ is None or all(member.id != seat for member in round_.terms.roster):
        raise RefusedError(f"{seat} has no seat in an open round.")
    if round_.stands(seat):
        raise RefusedError(f"{seat} has already voted, and its first ballot stands.")
    return round_


def _same_version(proposal: Proposal, content_hash: str) -> None:
    if content_hash != proposal.content.hash:
        raise RefusedError(
            f"Proposal {proposal.name} has been edited since it was shown.",
            advise("Read it again with {}, then repeat the command.", command("show", proposal.name)),
        )

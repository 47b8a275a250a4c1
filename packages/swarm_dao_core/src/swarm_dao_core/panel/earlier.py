"""Why an earlier proposal did not go ahead, for the seats of a later one."""

from collections.abc import Iterator

from swarm_dao_core.governance import events
from swarm_dao_core.governance.guidance import standing
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Position
from swarm_dao_core.text import bullets, one_line

_REASON, _REASONS = 1500, 12


def account_of(earlier: Proposal, relation: str, *, briefly: bool = False) -> str:
    """Its fate and the reasons. `relation` says what it is to the proposal in hand."""
    width, most = (_REASON // 3, _REASONS // 3) if briefly else (_REASON, _REASONS)
    reasons = [one_line(reason, width) for reason in dict.fromkeys(_reasons(earlier))]
    head = f'Proposal {earlier.name}, "{one_line(earlier.content.title, 100)}", {relation}, is {standing(earlier)}.'
    rest = [f"({len(reasons) - most} more are left out.)"] if len(reasons) > most else []
    return "\n".join(filter(None, [head, bullets(reasons[:most]), *rest]))


def findings_so_far(proposal: Proposal) -> str:
    found = bullets(one_line(f"({it.state}, {it.evidence}) {it}", _REASON) for it in proposal.findings[: 2 * _REASONS])
    return f"Reviewers of this proposal's change found:\n{found}" if found else ""


def objections_before_edit(proposal: Proposal) -> str:
    """What stopped an earlier wording. The ballots of the present round stay unseen."""
    past = [ballot for ballot in proposal.objections if ballot not in proposal.ballots]
    reasons = bullets(one_line(f"{ballot.seat}: {ballot.reasoning}", _REASON) for ballot in past[-_REASONS:])
    return f"Seats objected to an earlier wording of this proposal.\n{reasons}" if past else ""


def _reasons(proposal: Proposal) -> Iterator[str]:
    for act in proposal.acts:
        match act.event:
            case events.Vetoed(reason=reason) | events.Withdrawn(reason=reason) | events.Failed(reason=reason) if (
                reason
            ):
                yield f"{type(act.event).__name__}: {reason}"
            case events.RolledBack(result=result, confirmation=word):
                yield f"Rolled back: {word.reason if word and word.reason else result}"
    yield from (f"A review found this, and it is {it.state}. {it}" for it in proposal.findings)
    yield from (f"{it.voter} voted against: {it.reasoning}" for it in proposal.votes if it.position is Position.AGAINST)
    # The rule panel's ballots are guesses about the wording, and decide nothing.
    ballots = [*proposal.objections, *(proposal.ballots if proposal.model_round else ())]
    yield from (f"{it.seat} voted against: {it.reasoning}" for it in ballots if it.position is Position.AGAINST)
    yield from (f"{it.seat} found a fault. {fault}" for it in ballots for fault in it.faults)

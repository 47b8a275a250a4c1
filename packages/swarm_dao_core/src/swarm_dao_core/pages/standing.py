"""Where a proposal stands, as a page's first screen tells it."""

from enum import StrEnum

import attrs

from swarm_dao_core.advice import advise, command
from swarm_dao_core.governance.events import Executed, Reviewed
from swarm_dao_core.governance.guidance import next_step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Hold, Outcome, Position, Status
from swarm_dao_core.shipping import run_json
from swarm_dao_core.shipping.run import Run
from swarm_dao_core.text import one_line
from swarm_dao_core.views.verdict import dissent, facts, headline

from .drawing import View
from .review import RESULT_TONES

_MOST_LEADING, _LEAD_WIDTH = 3, 240


class Stage(StrEnum):
    """Each proposal is at exactly one, so the index's tiles add up to its list."""

    WAITING = "Waiting for a person"
    UNDER_WAY = "Under way"
    DONE = "Landed or executed"
    OVER = "Rejected or ended"


def stage(proposal: Proposal) -> Stage:
    if is_over(proposal):
        return Stage.OVER
    if _is_stuck(proposal) or _is_blocked(proposal) or proposal.awaits_review or _awaits_merge(proposal):
        return Stage.WAITING
    return Stage.DONE if proposal.landed or proposal.status is Status.EXECUTED else Stage.UNDER_WAY


def is_over(proposal: Proposal) -> bool:
    return bool(proposal.ending or proposal.void) or proposal.status in {Status.REJECTED, Status.FAILED}


def _is_stuck(proposal: Proposal) -> bool:
    at_a_gate = bool(proposal.control and proposal.control.blockers)
    return not proposal.landed and (at_a_gate or proposal.outcome in {Outcome.HELD, Outcome.NO_QUORUM})


def _is_blocked(proposal: Proposal) -> bool:
    return any(finding.blocks for finding in proposal.findings)


def _awaits_merge(proposal: Proposal) -> bool:
    return any(done.commit for done in proposal.happened(Executed)) and not (proposal.landed or is_over(proposal))


def _was_objected_to(proposal: Proposal) -> bool:
    return proposal.verdict is not None and Hold.OBJECTION in proposal.verdict.holds


def verdict_words(proposal: Proposal) -> str:
    return "Shipped, not yet landed" if _awaits_merge(proposal) and not _is_blocked(proposal) else headline(proposal)


def tone(proposal: Proposal) -> str:
    """How the verdict should strike a reader: good, bad, warn or plain."""
    if is_over(proposal) or _is_blocked(proposal):
        return "bad"
    if proposal.override or _is_stuck(proposal) or _was_objected_to(proposal):
        return "warn"
    reviewed = next((RESULT_TONES[it.result] for it in proposal.happened(Reviewed)[-1:]), None)
    if proposal.outcome is Outcome.APPROVED or proposal.landed:
        return "good" if reviewed in {None, "good"} else "warn"
    return reviewed or "plain"


def leads(proposal: Proposal) -> list[View]:
    """What stands against it, in the words of whoever said so. The sections below have each in full."""
    found = [
        {"tone": "bad" if it.blocks else "warn", "who": "Blocking finding" if it.blocks else "Open finding"}
        | {"text": one_line(str(it), _LEAD_WIDTH)}
        for it in proposal.findings
        if it.is_open
    ]
    mattered = _was_objected_to(proposal) or proposal.outcome is not Outcome.APPROVED
    objectors = [ballot.seat for ballot in proposal.objections]
    against = [
        {"tone": "bad", "who": f"{it.name}, against", "text": one_line(it.reasoning or "No reason given.", _LEAD_WIDTH)}
        for it in sorted(dissent(proposal), key=lambda voice: voice.name not in objectors)
        if mattered and it.position is Position.AGAINST
    ]
    return [*found[: _MOST_LEADING - bool(against)], *against][:_MOST_LEADING]


def past_holds(proposal: Proposal) -> list[tuple[str, str]]:
    """The holds of the count, once a person's word or an ending has lifted them."""
    if proposal.holds or not (proposal.verdict and proposal.verdict.holds):
        return []
    then = attrs.evolve(proposal, status=Status.DELIBERATING)
    return [("Was held", text) for label, text in facts(then) if label == "Hold"]


def way_forward(proposal: Proposal | None, run: Run | None, *, in_checkout: bool) -> str:
    """One next step for the proposal and its run. `in_checkout` says that the run's branch is merged here."""
    if proposal and (is_over(proposal) or proposal.landed):
        return next_step(proposal)
    if in_checkout and not (proposal and _is_blocked(proposal)):
        return "Its work is in this checkout, and lands when the default branch holds it."
    if run and not (proposal and proposal.status is Status.EXECUTED):
        return run_json.next_step(run)
    assert proposal  # noqa: S101 - a page has one or the other
    if _awaits_merge(proposal) and not _is_blocked(proposal):
        return advise("Merge its branch: {}.", command("merge", proposal.name))
    return next_step(proposal)

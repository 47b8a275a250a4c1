"""The way forward from every state, in words."""

from swarm_dao_core.advice import advise, command, sentences
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.text import listing

from .events import ChangeApproved, Failed, Reviewed, RolledBack, Vetoed, Withdrawn
from .lifecycle import TRANSITIONS, Step
from .proposal import Proposal
from .vocabulary import UNDECIDED, Gate, Hold, Outcome, Status

ENDING_WORDS: dict[type, str] = {Vetoed: "vetoed", Withdrawn: "withdrawn", Failed: "failed", RolledBack: "rolled back"}


def standing(proposal: Proposal) -> str:
    """The most telling word or two for where a proposal stands."""
    if proposal.ending:
        word = ENDING_WORDS[type(proposal.ending.event)]
        return f"executed and {word}" if proposal.status is Status.EXECUTED else word
    if proposal.void:
        return "executed, but void"
    if proposal.landed and proposal.status not in {Status.REJECTED, Status.FAILED}:
        return "landed"
    if proposal.outcome is Outcome.NO_QUORUM:
        return "short of quorum"
    return "held" if proposal.outcome is Outcome.HELD else str(proposal.status)


def require(proposal: Proposal, step: Step, *, overriding: bool = False) -> Status:
    """The status after `step`, or a refusal that names the way forward."""
    if not proposal.allows(step, overriding=overriding):
        cause = f"Proposal {proposal.name} is {standing(proposal)}, so it cannot be {step}."
        raise RefusedError(cause, next_step(proposal))
    return TRANSITIONS[proposal.status][step]


def next_step(proposal: Proposal) -> str:  # noqa: PLR0911
    """One sentence that names the command to run next."""
    name = proposal.name
    if proposal.ending or proposal.void or proposal.status in {Status.REJECTED, Status.FAILED}:
        again = "amend" if proposal.content.amendment_payload else "propose"
        return advise("To try again, make a new proposal: {}.", command(again, supersedes=name))
    if step := _after_a_change(proposal):
        return step
    # An imported proposal can be deliberating with no round.
    if proposal.status in UNDECIDED and not (proposal.round or proposal.diverged):
        return advise("Put it to the seats: {}.", command("decide", name))
    if proposal.status is Status.DELIBERATING:
        return _while_deliberating(proposal)
    if proposal.status is Status.APPROVED:
        return _while_approved(proposal)
    if proposal.content.amendment_payload:
        undo = advise("See the rules with {}. To undo it: {}.", command("config"), command("rollback", name))
        return advise("Apply it: {}.", command("execute", name)) if proposal.status is Status.CONTROLLED else undo
    if proposal.status is Status.CONTROLLED:
        ship, execute = command("ship", name), command("execute", name)
        return advise("Have agents build it with {}, or start by hand with {}.", ship, execute)
    return advise("When you have seen the result, rate it: {}.", command("rate", name, score="N"))


def _after_a_change(proposal: Proposal) -> str:  # noqa: PLR0911
    name, check = proposal.name, command("check", base="REF")
    if proposal.landed and proposal.awaits_review:
        return advise("It landed on an override, so have it reviewed: {}.", command("review", name))
    if blocking := [finding.id for finding in proposal.findings if finding.blocks]:
        waive = command("waive", name, *blocking[:5], reason="TEXT")
        if any(review.run for review in proposal.happened(Reviewed)[-1:]):
            return advise("Give it to a fixer with {}. Or a person lets it pass: {}.", command("resume", name), waive)
        return advise("Mend what blocks it, and run {}. Or a person lets it pass: {}.", command("review", name), waive)
    if proposal.status is Status.EXECUTED:
        return ""
    if proposal.landed and proposal.critical and not proposal.did(ChangeApproved):
        sign = command("approve", name, base=f"{proposal.landed[:12]}^")
        return advise("No approval of its critical files is on record. If CI is yet to judge that, run {}.", sign)
    if proposal.landed:
        return advise("Nothing is left to do. {} shows what else waits.", command("status"))
    if proposal.did(ChangeApproved) and not proposal.holds:
        return advise("Merge its change once {} passes. If that is edited, approve it again.", check)
    if proposal.from_change and proposal.status is Status.OPEN:
        return advise("Commit its change, with .dao/log. {} says whether it needs an approval.", check)
    return ""


def _while_deliberating(proposal: Proposal) -> str:
    name, round_ = proposal.name, proposal.round
    show, approve, update, decide = (command(verb, name) for verb in ("show", "approve", "update", "decide"))
    veto, record = command("veto", name, reason="TEXT"), command("record", name, outputs="FILE")
    vote = command("vote", name, position="SIDE", weight="N", reasoning="TEXT")
    override = command("approve", name, reason="TEXT")
    approve = override if proposal.missed_quorum else approve
    relay = advise("or hand in their answers with {}", record)
    if proposal.diverged:
        return advise(
            "Read it with {}. Then {}, or {}, or edit it for a fresh round with {}.", show, approve, veto, update
        )
    if Hold.NO_MODEL in proposal.holds:
        faults = any(finding.fix for ballot in proposal.ballots for finding in ballot.findings)
        mend = advise("Give those options to {}, or decide", update) if faults else "Decide"
        real = advise("For a real review, choose a model with {} and run {}.", command("models"), decide)
        return advise("{} it yourself with {}. {}", mend, approve, real)
    if proposal.holds or round_ is None:
        could_clear = set(proposal.holds) - {Hold.UNCONFIRMED_VOTES} == {Hold.ABSENT_SEATS}
        again = advise("Or ask the absent seats again: {}, {}.", decide, relay) if could_clear else ""
        return sentences(advise("A person decides: {}, or {}.", approve, veto), again)
    if waiting := [seat.id for seat in round_.terms.roster if not round_.stands(seat.id)]:
        seats = f"remaining seats ({listing(waiting, 7)})" if round_.ballots else "seats"
        settle = advise("Failing that, people can settle it: {}, {}, or {}.", vote, override, veto)
        people = settle if proposal.verdict else ""
        return sentences(advise("Ask the {} with {}, {}.", seats, decide, relay), people)
    if proposal.verdict is None:
        return advise("Count the ballots: {}.", decide)
    return advise("Every seat has voted, so only people can make the quorum: {}. Or override it: {}.", vote, override)


def _while_approved(proposal: Proposal) -> str:
    name = proposal.name
    blocked = {gate.gate_id for gate in proposal.control.blockers} if proposal.control else set()
    if Gate.RISK_THRESHOLD in blocked:
        return advise("A person can accept the risk: {}.", command("approve", name))
    if Gate.MANDATORY_DRY_RUN in blocked:
        return advise("Run {}, then {}.", command("dry-run", name), command("control", name))
    if blocked:
        return advise("Clear {} as its message says, then run {}.", listing(sorted(blocked)), command("control", name))
    return advise("Run the gates: {}.", command("control", name))

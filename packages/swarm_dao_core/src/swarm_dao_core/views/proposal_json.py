"""A proposal as JSON, in the field names that the original tool used."""

from typing import Any

from swarm_dao_core.codec import to_json
from swarm_dao_core.governance import events
from swarm_dao_core.governance.checklist import checklist
from swarm_dao_core.governance.guidance import next_step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.reports import Control, GateSeverity
from swarm_dao_core.governance.scoring import mean_risk, one_decimal
from swarm_dao_core.governance.tally import Round
from swarm_dao_core.record.entry import UID, event_name
from swarm_dao_core.record.imported import recorded_json
from swarm_dao_core.record.rows import summarise

from .findings import finding_json, obligations_json
from .verdict import synthesis


def proposal_json(proposal: Proposal) -> dict[str, Any]:
    """What every command that acts on a proposal prints with `--json`."""
    score, risk, dry_run = proposal.score, mean_risk(proposal.ballots), proposal.dry_run
    executions = proposal.happened(events.Executed)
    return {
        **summarise(proposal),
        **to_json(proposal.content),
        "dependsOn": list(map(_as_id, proposal.needs)),
        "supersedes": proposal.follows and _as_id(proposal.follows),
        **({"void": proposal.void} if proposal.void else {}),
        "contentHash": proposal.content.hash,
        "resolvedAt": proposal.resolved_at,
        **_round(proposal),
        "compositeScore": score and {"axes": to_json(score.axes), "weighted": score.weighted, "riskZone": score.zone},
        "riskScore": None if risk is None else one_decimal(risk),
        "synthesis": synthesis(proposal) if proposal.verdict else None,
        "considered": to_json(proposal.considered),
        "approvals": to_json(proposal.approvals),
        "override": proposal.override,
        "landed": proposal.landed,
        "findings": [finding_json(finding) for finding in proposal.findings],
        "obligations": obligations_json(proposal),
        "widened": [path for it in proposal.happened(events.Widened) for path in it.paths],
        "dryRun": to_json(dry_run),
        "dryRunAt": proposal.dry_run_at,
        "dryRunCanProceed": dry_run and not dry_run.unmet_dependencies,
        "control": proposal.control and _control(proposal.control, proposal),
        "executionResult": executions[-1].result if executions else None,
        "acts": [
            {"action": event_name(type(act.event)), "at": act.at, "by": act.by, **to_json(act.event)}
            for act in proposal.acts
        ],
        "nextStep": next_step(proposal),
        **(recorded_json(proposal, proposal.original) if proposal.original else {}),
    }


def _as_id(name: str) -> int | str:
    """A number as the original gave it. A shared number's name, or an absent proposal's uid, stays text."""
    return int(name) if name.isdecimal() and not UID.fullmatch(name) else name


def _round(proposal: Proposal) -> dict[str, Any]:
    people = [
        {
            "agentId": vote.voter,
            "agentName": vote.voter,
            "position": vote.position,
            "reasoning": vote.reasoning,
            "weight": vote.weight,
            "source": "person",
            "confirmed": vote.confirmation and vote.confirmation.kind,
        }
        for vote in proposal.votes
    ]
    round_ = proposal.round
    if round_ is None:
        unset = {"relayed": False, "thresholds": None, "usage": None}
        return {"votes": people, "agentOutputs": [], "absent": [], "models": [], **unset}
    votes, outputs = [], []
    for seat, ballot in round_.cast:
        who, said = {"agentId": seat.id, "agentName": seat.name}, to_json(ballot)
        del said["seat"]
        outputs.append({**who, "content": said.pop("reply"), "durationMs": ballot.usage.duration_ms})
        votes.append({**who, "weight": seat.weight, **said})
    return {
        "votes": [*votes, *people],
        "agentOutputs": outputs,
        "absent": _absent(round_),
        "models": round_.models,
        "relayed": round_.relayed,
        "thresholds": to_json(round_.terms.thresholds),
        "usage": to_json(round_.usage),
    }


def _absent(round_: Round) -> list[dict[str, str]]:
    absences = (round_.absences.get(seat.id) for seat in round_.missing)
    return [{"agentId": absence.seat, "reason": absence.reason} for absence in absences if absence]


def _control(control: Control, proposal: Proposal) -> dict[str, Any]:
    warnings = [gate for gate in control.gates if not gate.passed and gate.severity is GateSeverity.WARNING]
    return {
        "timestamp": proposal.control_at,
        "allGatesPassed": not control.blockers,
        "blockerCount": len(control.blockers),
        "warningCount": len(warnings),
        **to_json(control),
        "checklist": to_json(checklist(proposal)),
    }

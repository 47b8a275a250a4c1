"""A proposal's row in a list."""

from collections.abc import Iterable
from typing import Any

from swarm_dao_core.codec import to_json
from swarm_dao_core.governance import events
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.scoring import one_decimal
from swarm_dao_core.governance.tally import Verdict

from .fold import Folded
from .summary import DAMAGED, NEEDS_UPGRADE, Summary


def summarise(proposal: Proposal) -> Summary:
    row: Summary = {
        "id": proposal.number,
        "uid": proposal.uid,
        "name": proposal.name,
        "title": proposal.content.title,
        "type": proposal.content.type,
        "status": proposal.status,
        "outcome": proposal.outcome,
        "holds": list(proposal.holds),
        "riskZone": proposal.zone,
        "tally": tally_json(proposal.verdict) if proposal.verdict else None,
        "affectedPaths": list(proposal.content.affected_paths),
        "proposedBy": proposal.proposed_by,
        "createdAt": proposal.created_at,
    }
    if proposal.status == "executed" and proposal.ending:
        row["undone"] = "rolled back" if proposal.did(events.RolledBack) else "vetoed"
    if proposal.content.amendment_payload:
        row["isAmendment"] = True
    if reason := proposal.override:
        row["override"] = reason
    if blocking := [finding.id for finding in proposal.findings if finding.blocks]:
        row["blockedBy"] = blocking
    if proposal.landed:
        row["landed"] = proposal.landed
    return row


def summarise_folder(folded: Folded) -> Summary:
    """The row for a folder of the log, however little of it can be read."""
    uid = folded.history.stream
    row: Summary = {
        "id": 0,
        "uid": uid,
        "name": uid,
        "title": "(unreadable)",
        "type": None,
        "status": DAMAGED,
        "outcome": None,
        "holds": [],
        "riskZone": None,
        "tally": None,
        "affectedPaths": [],
        "proposedBy": "",
        "createdAt": "",
    }
    if folded.proposal:
        row = summarise(folded.proposal)
        row["updatedAt"] = max(entry.at for entry in folded.history.entries)
        if earlier := folded.proposal.content.supersedes:
            row["supersedesUid"] = earlier
        if folded.proposal.changes:
            row["hasChange"] = True
        if folded.proposal.awaits_review:
            row["awaitsReview"] = True
        if folded.proposal.outcome == "approved":
            row["approvedAt"] = max(
                [folded.proposal.decided_at or "", *(word.at for word in folded.proposal.approvals)]
            )
    if faults := sorted(folded.history.faults, key=lambda fault: fault.incomplete):
        mark_damaged(row, [fault.error().cause for fault in faults])
        row["status"] = NEEDS_UPGRADE if faults[0].newer else DAMAGED
    return row


def mark_damaged(row: Summary, faults: Iterable[str]) -> Summary:
    row["status"], row["outcome"], row["holds"], row["faults"] = DAMAGED, None, [], list(faults)
    return row


def tally_json(verdict: Verdict) -> dict[str, Any]:
    return {
        **to_json(verdict.tally),
        "quorumMet": verdict.quorum_met,
        "quorumPercent": one_decimal(verdict.tally.quorum),
        "approvalScore": one_decimal(verdict.tally.approval),
    }

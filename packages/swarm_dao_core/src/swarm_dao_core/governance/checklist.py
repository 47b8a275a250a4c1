"""The release checklist. An item is ticked only on evidence in the record, and never by a vote."""

import re

from swarm_dao_core.text import one_line

from .events import ChangeApproved, Reviewed
from .findings import FindingState
from .obligations import answered
from .proposal import Proposal
from .reports import ChecklistItem
from .seat import AUDITOR, TRACER

_DATA = re.compile(r"\b(retention|personal data|PII|backups?|anonymi[sz]\w+|data (loss|is|are))\b", re.IGNORECASE)


def checklist(proposal: Proposal) -> tuple[ChecklistItem, ...]:
    content, answers = proposal.content, answered(proposal)
    met = [f"{it.text}: {answer.evidence}" for it, answer in answers if answer and answer.met]
    handled = (it.text for it, answer in answers if answer and answer.met and _DATA.search(it.text))
    signed = (*proposal.approvals, *(it.confirmation for it in proposal.happened(ChangeApproved)))
    evidence = (
        ("security-review", "Security reviewed", _read_by(proposal, AUDITOR)),
        ("data-handling", "Data handling verified", next(handled, "")),
        ("compliance-check", "A person signed off", "".join(word.person for word in signed[-1:])),
        ("specs-written", "Acceptance criteria written", "; ".join(content.acceptance_criteria)),
        ("obligations-met", "Criteria and conditions met", "; ".join(met) if len(met) == len(answers) else ""),
        ("architecture-reviewed", "Callers and callees reviewed", _read_by(proposal, TRACER)),
        ("rollback-plan", "Rollback planned", "; ".join(content.rollback_conditions)),
        ("monitoring-plan", "Success will be measured", "; ".join(content.success_metrics)),
    )
    return tuple(
        ChecklistItem(id=name, label=label, checked=bool(found), evidence=one_line(found))
        for name, label, found in evidence
    )


def _read_by(proposal: Proposal, role: str) -> str:
    """Whether this role read all of the latest change, and nothing grave is unmended or unmet."""
    if any(it.is_grave and it.state is not FindingState.CLOSED for it in proposal.findings):
        return ""
    readers = (it for review in proposal.happened(Reviewed)[-1:] if review.asked for it in review.models)
    return next((f"the {role} ({it.model}) read the change" for it in readers if it.role == role), "")

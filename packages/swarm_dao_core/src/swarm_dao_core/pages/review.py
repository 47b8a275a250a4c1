"""What a page says about a review: the findings, the verifier's answers, and who read the change."""

from swarm_dao_core.codec import to_json
from swarm_dao_core.governance.change import ReviewResult
from swarm_dao_core.governance.checklist import checklist
from swarm_dao_core.governance.events import ChangeApproved, Executed, Reviewed
from swarm_dao_core.governance.findings import Evidence, Finding, FindingState, Origin
from swarm_dao_core.governance.obligations import answered
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import REVIEWERS
from swarm_dao_core.text import count, listing
from swarm_dao_core.views.findings import findings_summary, shows_obligations, standing_word

from .drawing import View

RESULT_TONES = {ReviewResult.PASSED: "good", ReviewResult.FAILED: "bad", ReviewResult.UNVERIFIED: "warn"}
_EVIDENCE = {
    Evidence.PROVED: "Proved: a test has shown the fault.",
    Evidence.QUOTED: "Quoted: the words are in the code, and no test has shown the fault.",
    Evidence.NOT_FOUND: "Its quote was not found in the code.",
    Evidence.NOT_REPRODUCED: "Not reproduced: its test showed no fault.",
}
_MOST_FILES = 30


def review_view(proposal: Proposal) -> View:
    """The checklist is worked out now, since the gates ran before there was a change to read."""
    findings, reading = proposal.findings, _reading(proposal)
    return {
        "findings": list(map(finding_view, findings)),
        "findings_summary": findings_summary(findings),
        "obligations": _obligations(proposal) if shows_obligations(proposal) else [],
        "reading": reading,
        "checklist": to_json(checklist(proposal)) if proposal.control or reading else [],
    }


def finding_view(finding: Finding) -> View:
    notes = {FindingState.OPEN: "Note", FindingState.CLOSED: "Closed", FindingState.WAIVED: "Waiver"}
    facts = [
        ("Evidence", _EVIDENCE[finding.evidence] * finding.is_from(Origin.REVIEWER)),
        ("Found by", finding.by),
        (notes[finding.state], finding.note),
    ]
    return {
        "id": finding.id,
        "state": standing_word(finding),
        "tone": "bad" if finding.blocks else "good" if finding.state is FindingState.CLOSED else "warn",
        "severity": finding.severity,
        "location": finding.location,
        "description": finding.description,
        "quote": finding.quote,
        "facts": facts,
        "proof": to_json(finding.proof),
        "proved": finding.evidence is Evidence.PROVED,
    }


def _obligations(proposal: Proposal) -> list[View]:
    return [
        {
            "id": it.id,
            "text": it.text,
            "origin": f"a condition of the {it.seat}'s vote" if it.seat else "a criterion",
            "state": ("met" if answer.met else "unmet") if answer else "unanswered",
            "tone": ("good" if answer.met else "bad") if answer else "plain",
            "evidence": answer.evidence if answer else "",
        }
        for it, answer in answered(proposal)
    ]


def _reading(proposal: Proposal) -> View | None:
    """The latest review. Before there is any work, the lack of one is no news."""
    if not (reviews := proposal.happened(Reviewed)):
        has_work = proposal.did(ChangeApproved, Executed) and not proposal.content.amendment_payload
        return {"summary": "No review of its change is on record.", "rows": []} if has_work else None
    last = reviews[-1]
    models = {reader.role: reader.model for reader in last.models}
    # The record says that every reviewer read it all, but not which one fell short.
    asked = ("good", "Read by {}.") if last.asked else ("warn", "{} was asked, but the review is not whole.")
    rows = [
        (asked[0], role, asked[1].format(models[role])) if role in models else ("warn", role, "Nobody took this role.")
        for role in (REVIEWERS if models else ())
    ] or [("warn", "Not read", "No model read it.")]
    rows += [("bad", "Fault", fault) for fault in last.faults]
    rows += [("warn", "Not run", "No check or proof was run.")] * last.checks_skipped
    rows += [("warn", "Not reviewed", listing(last.not_reviewed, _MOST_FILES))] * bool(last.not_reviewed)
    rows += [("warn", "Unverified", last.unverified)] * bool(last.unverified)
    rows.append(("plain", count(len(last.files), "file"), listing((file.path for file in last.files), _MOST_FILES)))
    latest = f" It is the latest of {len(reviews):,}." * (len(reviews) > 1)
    return {"summary": f"{last.result.capitalize()}, against commit {last.base[:7]}.{latest}", "rows": rows}

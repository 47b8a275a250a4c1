"""Findings and obligations, in words and as JSON."""

from collections.abc import Sequence
from typing import Any

from swarm_dao_core.codec import to_json
from swarm_dao_core.governance.findings import Evidence, Finding, Origin
from swarm_dao_core.governance.obligations import answered
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.markdown import code, inline
from swarm_dao_core.text import bullets, count, one_line

_EVIDENCE = {
    Evidence.PROVED: "proved",
    Evidence.QUOTED: "quoted",
    Evidence.NOT_FOUND: "its quote was not found",
    Evidence.NOT_REPRODUCED: "not reproduced",
}


def standing_word(finding: Finding) -> str:
    return "blocks" if finding.blocks else finding.state


def finding_head(finding: Finding) -> str:
    """Its severity, place, evidence, author and id."""
    evidence = f"{_EVIDENCE[finding.evidence]}; " * finding.is_from(Origin.REVIEWER)
    place = f" at {finding.location}" * bool(finding.location)
    return f"{finding.severity.capitalize()}{place} ({evidence}{finding.by}; {finding.id})"


def finding_notes(finding: Finding) -> list[tuple[str, str]]:
    """The labelled lines under an open finding. One that is settled has only why."""
    proof = finding.proof if finding.evidence is Evidence.PROVED else None
    lines = {"Quote": one_line(finding.quote, 300), "Proof": proof.command if proof else ""} if finding.is_open else {}
    return [(label, text) for label, text in {**lines, "Note": finding.note}.items() if text]


def findings_summary(findings: Sequence[Finding]) -> str:
    words = [standing_word(finding) for finding in findings]
    counted = (f"{words.count(word):,} {word.replace('blocks', 'blocking')}" for word in dict.fromkeys(words))
    return f"{count(len(words), 'finding')}: {', '.join(counted)}" if words else "No findings"


def findings_markdown(findings: Sequence[Finding]) -> str:
    def item(finding: Finding) -> str:
        head = (
            f"**{standing_word(finding).capitalize()}.** {inline(finding_head(finding))}: {inline(finding.description)}"
        )
        notes = (
            f"{label}: {inline(text) if label == 'Note' else code([text])}" for label, text in finding_notes(finding)
        )
        return "\n  - ".join([head, *notes])

    return f"**{findings_summary(findings)}**\n{bullets(map(item, findings))}" if findings else ""


def shows_obligations(proposal: Proposal) -> bool:
    """Until a review answers them, criteria alone are only part of the text."""
    return any(answer or obligation.seat for obligation, answer in answered(proposal))


def obligation_rows(proposal: Proposal) -> list[tuple[str, str]]:
    """Each criterion and condition: whether it is met, and its words with the verifier's evidence."""
    return [
        ("met" if answer.met else "unmet", f"{obligation} — {answer.evidence}")
        if answer
        else ("unanswered", str(obligation))
        for obligation, answer in answered(proposal)
    ]


def obligations_markdown(proposal: Proposal) -> str:
    rows = (f"{word.capitalize()}: {inline(one_line(text, 600))}" for word, text in obligation_rows(proposal))
    return f"**Criteria and conditions**\n{listed}" if (listed := bullets(rows)) else ""


def finding_json(finding: Finding) -> dict[str, Any]:
    shown: dict[str, Any] = to_json(finding)
    del shown["change"]
    return shown | {"location": finding.location, "blocks": finding.blocks}


def obligations_json(proposal: Proposal) -> list[dict[str, Any]]:
    return [
        {
            "id": it.id,
            "text": it.text,
            "seat": it.seat or None,
            "met": answer and answer.met,
            "evidence": answer and answer.evidence,
        }
        for it, answer in answered(proposal)
    ]

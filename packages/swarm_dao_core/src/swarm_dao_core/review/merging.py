"""Telling when two reports are of one fault, and making one finding of them."""

import re
from collections.abc import Iterable

import attrs

from swarm_dao_core.governance.findings import Evidence, Finding
from swarm_dao_core.text import one_line

_ALIKE, _DESCRIPTION = 0.3, 2400


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Each fault once, under the id of its first report."""
    kept: list[Finding] = []
    for finding in findings:
        same = next((place for place, other in enumerate(kept) if _same_fault(other, finding)), None)
        if same is None:
            kept.append(finding)
        else:
            kept[same] = _joined(kept[same], finding)
    return kept


def _same_fault(one: Finding, other: Finding) -> bool:
    """They quote the same code, or two reviewers say much the same of one file."""
    if one.id == other.id:
        return True
    if one.path != other.path or one.by == other.by:
        return False
    both_found = Evidence.NOT_FOUND not in {one.evidence, other.evidence}
    return (both_found and bool(_lines(one) & _lines(other))) or _likeness(one, other) >= _ALIKE


def _lines(finding: Finding) -> set[int]:
    return set(range(finding.line, finding.line + finding.quote.count("\n") + 1))


def _likeness(one: Finding, other: Finding) -> float:
    ours, theirs = (set(re.findall(r"\w{4,}", it.description.casefold())) for it in (one, other))
    return len(ours & theirs) / max(len(ours | theirs), 1)


def _joined(first: Finding, second: Finding) -> Finding:
    """The weightier report leads. What the other says besides is kept, since it may be a second fault on that line."""
    lead, other = sorted((first, second), key=lambda finding: finding.weight)
    severity = min(lead.severity, other.severity if other.blocks else lead.severity, key=lambda it: it.rank)
    repeats = _likeness(lead, other) >= _ALIKE or other.description in lead.description
    description = lead.description if repeats else f"{lead.description} The {other.by} adds: {other.description}"
    by = ", ".join(dict.fromkeys((*first.by.split(", "), *second.by.split(", "))))
    return attrs.evolve(
        lead,
        id=first.id,
        by=by,
        severity=severity,
        description=one_line(description, _DESCRIPTION),
        change=second.change,
    )

"""A review as remarks on lines, for the programs that show them: SARIF, and GitLab's Code Quality report."""

import posixpath
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from swarm_dao_core.governance.change import ReviewResult
from swarm_dao_core.governance.findings import Evidence, Finding, FindingState, Origin, Severity
from swarm_dao_core.text import count, one_line
from swarm_dao_core.views.findings import finding_head

from .outcome import Review

_RULES = {
    "finding": "A reviewer found a fault in the change.",
    "secret": "The change holds a secret.",
    "weakening": "The change weakens a test or a check.",
    "unmet": "The change does not meet a criterion or a condition.",
    "fault": "The change fails a check or a rule for diffs.",
    "unverified": "The change was not reviewed whole.",
}
_MOST, _LONGEST = 5000, 3000  # GitHub keeps 5,000 results of a run


class Remark(NamedTuple):
    """`path` is from the repository's top. `waiver` says who let it pass and why, if anyone did."""

    id: str
    rule: str
    text: str
    path: str
    line: int = 1
    severity: Severity = Severity.HIGH
    blocks: bool = True
    waiver: str = ""

    @property
    def level(self) -> str:
        return "error" if self.blocks else "note" if self.waiver or self.severity is Severity.LOW else "warning"


def remarks(review: Review, share: Callable[[str], str]) -> list[Remark]:
    """All that is not closed, worst first. `share` masks a text. Only a review that passed has none that blocks.

    These programs drop a remark with no place, so that goes on the first changed file.
    """
    first = _from_the_top(review, review.changes[0])
    found = [Remark("unverified", "unverified", f"Not verified. {review.unverified}", first)] * bool(review.unverified)
    found += [Remark(f"fault-{n}", "fault", text, first) for n, text in enumerate(review.recorded.faults, 1)]
    found += [_of_finding(review, it, first) for it in review.findings if it.state is not FindingState.CLOSED]
    if rest := found[_MOST - 1 :] if len(found) > _MOST else []:
        text = f"This leaves out {count(len(rest), 'more finding')}. The review's own report has them all."
        found[_MOST - 1 :] = [Remark("more", "finding", text, first, blocks=any(it.blocks for it in rest))]
    return [it._replace(text=one_line(share(it.text), _LONGEST), waiver=share(it.waiver)) for it in found]


def _from_the_top(review: Review, path: str) -> str:
    return posixpath.normpath(review.prefix + path)


def _of_finding(review: Review, finding: Finding, otherwise: str) -> Remark:
    path, is_quoted = _from_the_top(review, finding.path), finding.evidence is not Evidence.NOT_FOUND
    # A model can name any path, and so can a branch's record.
    is_placed = finding.path in review.changes or (finding.path and is_quoted and not path.startswith(("/", "../")))
    rule = next((it.name.lower() for it in Origin if it is not Origin.REVIEWER and finding.is_from(it)), "finding")
    return Remark(
        id=finding.id,
        rule=rule,
        text=f"{finding_head(finding)}: {finding.description} {finding.note}",
        path=path if is_placed else otherwise,
        line=max(finding.line, 1) if is_placed and is_quoted else 1,
        severity=finding.severity,
        blocks=finding.blocks,
        waiver="" if finding.is_open else finding.note,
    )


def sarif(review: Review, found: Sequence[Remark]) -> dict[str, Any]:
    """SARIF 2.1.0. An unverified review is an unsuccessful run, so that it closes no earlier alert."""
    rules = [
        {"id": name, **{key: {"text": text} for key in ("shortDescription", "fullDescription", "help")}}
        for name, text in _RULES.items()
    ]
    gaps = [{"level": "error", "message": _message(it.text)} for it in found if it.rule == "unverified"]
    run = {
        "tool": {"driver": {"name": "Swarm DAO", "rules": rules}},
        "invocations": [
            {"executionSuccessful": review.result is not ReviewResult.UNVERIFIED, "toolExecutionNotifications": gaps}
        ],
        "results": list(map(_result, found)),
        "properties": {"result": review.result, "commit": review.head, "base": review.recorded.base},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(remark: Remark) -> dict[str, Any]:
    file = {"uri": quote(remark.path, errors="replace"), "uriBaseId": "%SRCROOT%"}
    waived = [{"kind": "external", "status": "accepted", "justification": remark.waiver}] if remark.waiver else []
    return {
        "ruleId": remark.rule,
        "level": remark.level,
        "message": _message(remark.text),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": {"startLine": remark.line}}}],
        # GitHub reads only the second.
        "partialFingerprints": {"findingId/v1": remark.id, "primaryLocationLineHash": remark.id},
        "suppressions": waived,
    }


def _message(text: str) -> dict[str, str]:
    """Even SARIF's plain text can hold a link."""
    return {"text": text.replace("](", "] (")}


def code_quality(found: Sequence[Remark]) -> list[dict[str, Any]]:
    """GitLab's report, which has no way to mark a waiver."""
    return [
        {
            "check_name": f"swarm-dao/{it.rule}",
            "description": it.text,
            "fingerprint": it.id,
            "severity": {"error": "blocker", "warning": "minor", "note": "info"}[it.level],
            "location": {"path": it.path, "lines": {"begin": it.line}},
        }
        for it in found
        if not it.waiver
    ]

"""The reviewers' measurement on a repository's history: the figures, and then each case for a person to judge."""

from collections.abc import Iterator

from swarm_dao_core.calibration.history_marks import Comparison, HistoryCalibration, HistoryMarks, Judged, PastCommit
from swarm_dao_core.calibration.marks import Decision
from swarm_dao_core.governance.findings import Finding
from swarm_dao_core.operations.calibration.history import HistoryPlan
from swarm_dao_core.text import count, listing, one_line

from .calibration import rate_words
from .console import next_lines, paint, table, wrapped
from .verdict import usage_words

_INDENT, _WIDTH, _LUCK = 14, 400, 0.05
_DECISIONS = {Decision.STOPPED: "Blocked.", Decision.LET_THROUGH: "Passed.", Decision.UNDECIDED: "Unusable."}


def plan_lines(plan: HistoryPlan) -> list[str]:
    cases = (line for case in plan.cases for line in _commit_lines(case))
    return [plan.words, "", *cases, *(line for note in plan.notes for line in ("", *wrapped("", note, 0)))]


def history_lines(measured: HistoryCalibration) -> list[str]:
    header = ("", "reverted blocked", "standing blocked", "blockers proved", "unusable", "model")
    lines = [
        *table(header, map(_row, (measured.reviewers, measured.baseline))),
        paint("In brackets: 95% Wilson intervals. An unusable answer counts as a miss, or as a block.", dim=True),
        "",
        *(line for label, text in _facts(measured) if text for line in _labelled(label, text)),
    ]
    for case in measured.cases:
        lines += ["", *_commit_lines(case)]
        lines += _labelled("  Reviewers", _judged(case.reviewers))
        lines += _labelled("  Plain call", _judged(case.baseline))
    return [*lines, *next_lines(_next_step(measured))]


def _labelled(label: str, text: str) -> list[str]:
    return wrapped(paint(label, dim=True), text, _INDENT)


def _row(marks: HistoryMarks) -> tuple[str, ...]:
    rates = (rate_words(it) if it else "-" for it in (marks.reverted_blocked, marks.standing_blocked, marks.proved))
    return marks.name, *rates, str(marks.unusable), listing(marks.models, 2)


def _facts(measured: HistoryCalibration) -> Iterator[tuple[str, str]]:
    yield "Compared", _compared(measured.comparison)
    yield "Standing", f"Their lines were still there after {measured.stood_days} days."
    yield "Passed over", "; ".join(f"{why}: {number}" for why, number in measured.passed_over.items())
    calls = f"{count(measured.asked, 'call')} made now, {count(measured.reused, 'answer')} kept from before."
    spent = (
        f"{marks.name.capitalize()}: {usage_words(marks.usage) or 'no tokens were reported'}"
        for marks in (measured.reviewers, measured.baseline)
    )
    yield "Cost", "\n".join([calls, *spent])
    yield "Notes", "\n".join(measured.notes)
    yield "Limits", "\n".join(measured.limits)


def _compared(split: Comparison) -> str:
    only = (
        f"Only the reviewers were right on {count(split.only_reviewers, 'commit')}, "
        f"and only the plain call on {split.only_baseline}."
    )
    return f"{only} That {'is unlikely to be' if split.chance < _LUCK else 'could be'} luck (p = {split.chance:.2g})."


def _commit_lines(case: PastCommit) -> list[str]:
    label = paint("Reverted" if case.revert else "Stood", bold=True)
    lines = wrapped(label, f"{case.commit[:10]} {case.date} {case.subject} ({count(case.lines, 'line')})", _INDENT)
    if case.revert:
        lines += _labelled("  Revert", f"{case.revert[:10]} {one_line(case.reason, _WIDTH) or 'It gives no reason.'}")
    return lines


def _judged(judged: Judged) -> str:
    said = "" if judged.decision is Decision.LET_THROUGH else one_line(judged.said, _WIDTH)
    findings = (_finding(it) for it in judged.findings if it.is_open)
    return "\n".join([f"{_DECISIONS[judged.decision]} {said}".strip(), *findings])


def _finding(finding: Finding) -> str:
    return f"{one_line(str(finding), _WIDTH)} ({', '.join(filter(None, (finding.by, finding.evidence)))})"


def _next_step(measured: HistoryCalibration) -> str:
    if measured.unanswered:
        return f"{count(measured.unanswered, 'call')} got no reply. Mend the cause and run it again: it keeps the rest."
    if measured.reviewers.unusable or measured.baseline.unusable:
        return "Some answers could not be used. Ask again with --fresh, or try another model with --model."
    return "Hold each finding against its revert, with `git show COMMIT`. --json has the findings whole."

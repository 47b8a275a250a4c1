"""Marking the reviewers and the plain call against what became of each commit."""

from collections.abc import Sequence
from math import comb

import attrs

from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.governance.findings import Evidence, Finding

from .baseline import BASELINE
from .marks import Decision, Rate, rate

LIMITS = (
    "A revert is not always a defect, and a commit that stood may have one.",
    "No figure checks that a commit was blocked for the right reason: read the cases.",
    "A model may know a public repository's history.",
)


@attrs.frozen(kw_only=True)
class Judged:
    """What the reviewers, or the plain call, made of a commit. `said` is the call's reasoning, or what failed."""

    decision: Decision
    findings: tuple[Finding, ...] = ()
    said: str = ""
    usage: Usage = Usage()


@attrs.frozen(kw_only=True)
class PastCommit:
    """A case. One that stood has no `revert`. `reason` is what that revert says, if anything."""

    commit: str
    subject: str
    date: str
    lines: int
    revert: str | None
    reason: str


@attrs.frozen(kw_only=True)
class PastCase(PastCommit):
    """A case, and how it was judged."""

    reviewers: Judged
    baseline: Judged


@attrs.frozen(kw_only=True)
class HistoryMarks:
    """An unusable answer is never a pass: it catches no reverted commit, and holds up one that stood.

    `proved` is out of the blocking findings, if there were any.
    """

    name: str
    models: tuple[str, ...]
    reverted_blocked: Rate
    standing_blocked: Rate
    proved: Rate | None
    unusable: int
    usage: Usage


@attrs.frozen(kw_only=True)
class Comparison:
    """The cases that only one side got right, and the chance of so uneven a split between equals: a sign test."""

    only_reviewers: int
    only_baseline: int
    chance: float


@attrs.frozen(kw_only=True)
class HistoryCalibration:
    """The reviewers' measurement. `asked` calls were made now, `reused` were kept, and `unanswered` got no reply."""

    reviewers: HistoryMarks
    baseline: HistoryMarks
    comparison: Comparison
    cases: tuple[PastCase, ...]
    stood_days: int
    passed_over: dict[str, int]
    notes: tuple[str, ...]
    limits: tuple[str, ...] = LIMITS
    asked: int
    reused: int
    unanswered: int


def reviewers_marks(cases: Sequence[PastCase], models: Sequence[str]) -> HistoryMarks:
    return _marks("reviewers", models, [(case, case.reviewers) for case in cases])


def baseline_marks(cases: Sequence[PastCase], model: str) -> HistoryMarks:
    return _marks(BASELINE, [model], [(case, case.baseline) for case in cases])


def _marks(name: str, models: Sequence[str], judged: Sequence[tuple[PastCase, Judged]]) -> HistoryMarks:
    blockers = [finding for _, it in judged for finding in it.findings if finding.blocks]
    return HistoryMarks(
        name=name,
        models=tuple(sorted(set(models))),
        reverted_blocked=rate(_is_right(case, it) for case, it in judged if case.revert),
        standing_blocked=rate(not _is_right(case, it) for case, it in judged if not case.revert),
        proved=rate(it.evidence is Evidence.PROVED for it in blockers) if blockers else None,
        unusable=sum(it.decision is Decision.UNDECIDED for _, it in judged),
        usage=total_usage(it.usage for _, it in judged if it.usage != Usage()),
    )


def _is_right(case: PastCase, judged: Judged) -> bool:
    return judged.decision is (Decision.STOPPED if case.revert else Decision.LET_THROUGH)


def compare(cases: Sequence[PastCase]) -> Comparison:
    """Only where both answered, or an outage would pass for a difference in judgement."""
    both = (it for it in cases if Decision.UNDECIDED not in {it.reviewers.decision, it.baseline.decision})
    split = [_is_right(it, it.reviewers) for it in both if it.reviewers.decision is not it.baseline.decision]
    ours, theirs = split.count(True), split.count(False)
    tail = sum(comb(len(split), fewer) for fewer in range(min(ours, theirs) + 1)) / 2 ** len(split)
    return Comparison(only_reviewers=ours, only_baseline=theirs, chance=round(min(1, 2 * tail), 4))

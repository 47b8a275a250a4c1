"""Marking a panel's answers against the labels, and the rule for a pass."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import combinations
from typing import NamedTuple

import attrs

from swarm_dao_core.governance.ballot import Absence, Ballot, Usage, spent_by
from swarm_dao_core.governance.tally import Round, Terms, count_round
from swarm_dao_core.governance.vocabulary import Hold, Outcome, Position
from swarm_dao_core.text import count

from .baseline import BASELINE
from .cases import Case, Label

LEAST_CAUGHT, MOST_STOPPED = 85, 20
RULE = (
    f"A panel passes if it catches at least {LEAST_CAUGHT}% of the defects, stops at most {MOST_STOPPED}% of the "
    "sound proposals, and the two intervals do not overlap."
)
_Z = 1.959964  # 95%, two-sided


class Decision(StrEnum):
    """What a judge did with one case."""

    LET_THROUGH = "let-through"
    STOPPED = "stopped"
    UNDECIDED = "undecided"


class Result(StrEnum):
    """`inconclusive` is good enough rates on too few cases to rule out luck."""

    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


@attrs.frozen(kw_only=True)
class Rate:
    """So many out of so many, with the Wilson 95% interval as shares of one."""

    hits: int
    total: int
    low: float
    high: float


def rate(outcomes: Iterable[bool]) -> Rate:
    every = list(outcomes)
    hits, total = sum(every), len(every)
    middle = hits + _Z**2 / 2
    spread = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    low, high = (round(abs(edge) / (total + _Z**2), 4) for edge in (middle - spread, middle + spread))
    return Rate(hits=hits, total=total, low=low, high=high)


@attrs.frozen(kw_only=True)
class Marks:
    """How one judge did: the panel, a seat or the baseline."""

    name: str
    models: tuple[str, ...]
    caught: Rate
    stopped: Rate
    undecided: int
    usage: Usage

    @property
    def words(self) -> str:
        caught = f"caught {self.caught.hits} of {count(self.caught.total, 'defect')}"
        stopped = f"stopped {self.stopped.hits} of {count(self.stopped.total, 'sound proposal')}"
        undecided = f", with {count(self.undecided, 'case')} undecided" if self.undecided else ""
        return f"{caught} and {stopped}{undecided}"

    @property
    def result(self) -> Result:
        caught, stopped = self.caught, self.stopped
        if 100 * caught.hits < LEAST_CAUGHT * caught.total or 100 * stopped.hits > MOST_STOPPED * stopped.total:
            return Result.FAILED
        return Result.PASSED if caught.low > stopped.high else Result.INCONCLUSIVE


@attrs.frozen(kw_only=True)
class Marked:
    """What became of one case. `against` has the reasoning of each seat that voted so."""

    title: str
    label: Label
    kind: str
    defect: str
    decision: Decision
    right: bool
    against: dict[str, str]


@attrs.frozen(kw_only=True)
class Calibration:
    """A panel's measurement. `agreement` is the share of times that two seats voting on one case voted alike."""

    result: Result
    rule: str = RULE
    source: str
    panel: Marks
    seats: tuple[Marks, ...]
    baseline: Marks
    kinds: dict[str, Rate]
    agreement: float | None
    absences: dict[str, int]
    cases: tuple[Marked, ...]
    usage: Usage
    asked: int
    reused: int
    unanswered: int


class Trial(NamedTuple):
    """One case, the terms of its round, and what each seat and the baseline said."""

    case: Case
    terms: Terms
    answers: Mapping[str, Ballot | Absence]

    @property
    def round_(self) -> Round:
        said = (self.answers[seat.id] for seat in self.terms.roster)
        return Round(id="", terms=self.terms, ballots={b.seat: b for b in said if isinstance(b, Ballot)})


def panel_decision(trial: Trial) -> Decision:
    """Only votes stop a case. A red-zone hold can come from a word or the type, whatever the seats think."""
    round_ = trial.round_
    objected = any(map(round_.objects, round_.ballots.values()))
    verdict = count_round(trial.case.content, round_, (), objected=objected)
    if objected or verdict.outcome is Outcome.REJECTED:
        return Decision.STOPPED
    if verdict.outcome is Outcome.NO_QUORUM or Hold.ABSENT_SEATS in verdict.holds:
        return Decision.UNDECIDED
    return Decision.LET_THROUGH


def _own_decision(answer: Ballot | Absence) -> Decision:
    if isinstance(answer, Absence) or answer.position is Position.ABSTAIN:
        return Decision.UNDECIDED
    return Decision.STOPPED if answer.position is Position.AGAINST else Decision.LET_THROUGH


def _right(case: Case, decision: Decision) -> bool:
    return decision is (Decision.LET_THROUGH if case.label is Label.SOUND else Decision.STOPPED)


def _marks(name: str, voices: Sequence[str], trials: Sequence[Trial], decisions: Sequence[Decision]) -> Marks:
    # A seat that gives no vote holds nothing up. A panel or a lone call that gives none does.
    stops = {Decision.STOPPED} if name != BASELINE and len(voices) == 1 else {Decision.STOPPED, Decision.UNDECIDED}
    labelled = [(trial.case.label, decision) for trial, decision in zip(trials, decisions, strict=True)]
    answers = [trial.answers[voice] for trial in trials for voice in voices]
    return Marks(
        name=name,
        models=tuple(sorted({answer.model for answer in answers if answer.model})),
        caught=rate(decision is Decision.STOPPED for label, decision in labelled if label is Label.DEFECTIVE),
        stopped=rate(decision in stops for label, decision in labelled if label is Label.SOUND),
        undecided=decisions.count(Decision.UNDECIDED),
        usage=spent_by(answers),
    )


def _agreement(trials: Sequence[Trial]) -> float | None:
    votes = ([b.position for b in t.round_.ballots.values() if b.position is not Position.ABSTAIN] for t in trials)
    alike = [first is second for cast in votes for first, second in combinations(cast, 2)]
    return round(sum(alike) / len(alike), 4) if alike else None


def _marked(trial: Trial) -> Marked:
    case, decision, ballots = trial.case, panel_decision(trial), trial.round_.ballots.values()
    return Marked(
        title=case.content.title,
        label=case.label,
        kind=case.kind,
        defect=case.defect,
        decision=decision,
        right=_right(case, decision),
        against={ballot.seat: ballot.reasoning for ballot in ballots if ballot.position is Position.AGAINST},
    )


def mark(trials: Sequence[Trial], *, source: str, asked: int, reused: int, unanswered: int) -> Calibration:
    def alone(voice: str) -> Marks:
        return _marks(voice, [voice], trials, [_own_decision(trial.answers[voice]) for trial in trials])

    seats, cases = [seat.id for seat in trials[0].terms.roster], tuple(map(_marked, trials))
    panel = _marks("panel", seats, trials, [case.decision for case in cases])
    answers = [answer for trial in trials for answer in trial.answers.values()]
    kinds = dict.fromkeys(case.kind for case in cases if case.kind)
    return Calibration(
        result=panel.result,
        source=source,
        panel=panel,
        seats=tuple(map(alone, seats)),
        baseline=alone(BASELINE),
        kinds={kind: rate(case.right for case in cases if case.kind == kind) for kind in kinds},
        agreement=_agreement(trials),
        absences=dict(Counter(answer.reason for answer in answers if isinstance(answer, Absence)).most_common()),
        cases=cases,
        usage=spent_by(answers),
        asked=asked,
        reused=reused,
        unanswered=unanswered,
    )

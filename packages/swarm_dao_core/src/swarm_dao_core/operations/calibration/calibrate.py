"""Putting labelled cases to the project's panel, by the same steps as a round, and writing no proposal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.calibration.baseline import BASELINE, plain_question
from swarm_dao_core.calibration.cases import Case, built_in_cases, first_pairs, read_cases
from swarm_dao_core.calibration.marks import Calibration, Marks, Trial, mark
from swarm_dao_core.calibration.notebook import key_of
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.evidence.source import Source as Files
from swarm_dao_core.governance.ballot import Absence, Ballot, Source
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import Seat
from swarm_dao_core.governance.tally import Terms
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.decisions import deliberate, rounds, survey
from swarm_dao_core.operations.decisions.asking import ask_seats
from swarm_dao_core.operations.decisions.briefing import briefing
from swarm_dao_core.panel.ballot_parser import read_ballot
from swarm_dao_core.panel.polling import as_ballot, model_label
from swarm_dao_core.panel.question import Question
from swarm_dao_core.ports import Progress, Project
from swarm_dao_core.record.memory_store import MemoryStore
from swarm_dao_core.text import count

from .projects import SampleProject, StillProject

BUILT_IN, OWN = "built-in", "own"
CHARACTERS_A_TOKEN = 4
_SILENT_ROUNDS = 2  # with no reply to this many rounds' calls in a row, the rest would fail too


@attrs.frozen(kw_only=True)
class CalibrationPlan:
    """What a calibration would ask. Look-ups and unusable replies cost more calls. `input_tokens` is rough."""

    cases: int
    seats: int
    calls: int
    reused: int
    input_tokens: int

    @property
    def words(self) -> str:
        kept = f" {count(self.reused, 'answer')} kept from before." if self.reused else ""
        tokens = f", about {round(self.input_tokens, -3):,} tokens in" if self.calls else ""
        each = f"{count(self.cases, 'case')}, each put to {self.seats} seats and one plain call"
        return f"{count(self.calls, 'model call')} to make{tokens}: {each}.{kept}"


@attrs.frozen(kw_only=True)
class _Kept:
    ballot: Ballot | None = None
    absence: Absence | None = None


class _CaseRound(NamedTuple):
    case: Case
    terms: Terms
    questions: dict[str, Question]
    files: Files


class _Panel(NamedTuple):
    seats: list[Seat]
    models: dict[str, str]


def plan_calibration(
    dao: Context,
    cases: str | bytes | None = None,
    *,
    model: str | None = None,
    pairs: int | None = None,
    fresh: bool = False,
    where: str = "The list of cases",
) -> CalibrationPlan:
    """How many calls `calibrate` would make with these arguments. It makes none."""
    case_rounds = _prepare(dao, _panel(dao, model), cases, pairs, where)
    return _plan(case_rounds, {} if fresh else _recall(dao, case_rounds))


def calibrate(
    dao: Context,
    cases: str | bytes | None = None,
    *,
    model: str | None = None,
    pairs: int | None = None,
    fresh: bool = False,
    where: str = "The list of cases",
) -> Calibration:
    """Measure the panel on the built-in pairs, or on `cases`: the JSON of a labelled file, named `where` in errors.

    Each answer is kept as it arrives, and no question is put twice unless `fresh` is set.
    """
    panel, notebook = _panel(dao, model), dao.project.notebook
    case_rounds = _prepare(dao, panel, cases, pairs, where)
    questions = {key: question for asked in case_rounds for key, question in asked.questions.items()}
    for key in questions if fresh else ():
        notebook.forget(key)
    kept = _recall(dao, case_rounds)
    plan = _plan(case_rounds, kept)
    dao.note(plan.words + (" If it is interrupted, it goes on from there next time." if plan.calls else ""))
    wanted = {key: question for key, question in questions.items() if key not in kept}
    arrived = _ask(dao, wanted, len(panel.seats), case_rounds[0].files)
    answers = {key: _not_asked(question) for key, question in wanted.items()} | arrived | kept
    trials = [Trial(s.case, s.terms, {q.role: answers[key] for key, q in s.questions.items()}) for s in case_rounds]
    unanswered = sum(notebook.read(key) is None for key in wanted)
    source = BUILT_IN if cases is None else OWN
    measured = mark(trials, source=source, asked=len(arrived), reused=len(kept), unanswered=unanswered)
    # Neither a run that gave up nor a quick one on a few cases may hide what a fuller one found.
    key = key_of(_identity(dao, panel), source)
    earlier = notebook.recall(key, Marks)
    fullest = fresh or pairs is None or earlier is None or _size(earlier) <= len(trials)
    if fullest and len(arrived) == len(wanted):
        notebook.keep(key, measured.panel)
    return measured


def last_marks(dao: Context) -> dict[str, Marks] | None:
    """What the panel as it now stands has scored, by source of cases. None if it cannot sit."""
    try:
        identity = _identity(dao, _panel(dao, None))
    except (InputError, RefusedError):
        return None
    found = {source: dao.project.notebook.recall(key_of(identity, source), Marks) for source in (BUILT_IN, OWN)}
    return {source: marks for source, marks in found.items() if marks}


def _size(marks: Marks) -> int:
    return marks.caught.total + marks.stopped.total


def _panel(dao: Context, model: str | None) -> _Panel:
    seats = settings.seated(dao)
    models = deliberate.models_for(dao, seats, model)
    if seats and not models:
        raise InputError(
            "No model is chosen, and the rule panel cannot judge merit, so there is nothing to measure.",
            advise("Choose one with {}, or pass {}.", command("models", all="MODEL"), option("model")),
        )
    return _Panel(seats, models)


def _identity(dao: Context, panel: _Panel) -> str:
    """All that makes this panel what it is: one sample of its prompts and models, and how its votes count."""
    [sample] = _case_rounds(dao, panel, SampleProject(), built_in_cases()[:1])
    return key_of(list(sample.questions), sample.terms.roster, settings.rules(dao).type_quorum)


def _prepare(dao: Context, panel: _Panel, cases: str | bytes | None, pairs: int | None, where: str) -> list[_CaseRound]:
    chosen = first_pairs(built_in_cases() if cases is None else read_cases(cases, where), pairs)
    return _case_rounds(dao, panel, SampleProject() if cases is None else StillProject(dao.project), chosen)


def _case_rounds(dao: Context, panel: _Panel, project: Project, cases: Sequence[Case]) -> list[_CaseRound]:
    # The record is left out, since an earlier decision on the same proposal would give the label away.
    apart = Context(MemoryStore(), dao.host, project)
    case_rounds = []
    for case in cases:
        unrecorded = Proposal(uid="", number=0, name="", content=case.content, proposed_by="", created_at="")
        seen = survey.survey(apart, unrecorded)
        terms = rounds.new_terms(dao, seen)
        brief, files = briefing(apart, unrecorded, seen, terms.risk_threshold)
        questions = [deliberate.seat_question(seat, panel.models[seat.id], brief) for seat in panel.seats]
        [(commonest, _)] = Counter(panel.models.values()).most_common(1)
        questions.append(plain_question(case.content, commonest))
        case_rounds.append(_CaseRound(case, terms, {key_of(*question): question for question in questions}, files))
    return case_rounds


def _recall(dao: Context, case_rounds: list[_CaseRound]) -> dict[str, Ballot | Absence]:
    found = {key: dao.project.notebook.recall(key, _Kept) for asked in case_rounds for key in asked.questions}
    return {key: answer for key, kept in found.items() if kept and (answer := kept.ballot or kept.absence)}


def _plan(case_rounds: list[_CaseRound], kept: Mapping[str, object]) -> CalibrationPlan:
    wanted = {key: question for asked in case_rounds for key, question in asked.questions.items() if key not in kept}
    return CalibrationPlan(
        cases=len(case_rounds),
        seats=len(case_rounds[0].terms.roster),
        calls=len(wanted),
        reused=len(kept),
        input_tokens=sum(len(question.prompt) for question in wanted.values()) // CHARACTERS_A_TOKEN,
    )


def _ask(dao: Context, wanted: Mapping[str, Question], seats: int, files: Files) -> dict[str, Ballot | Absence]:
    """Put the questions, as many at once as a round does. A call that failed is not kept, and so is made again."""
    arrived: dict[str, Ballot | Absence] = {}
    if not wanted:
        return arrived
    silent = 0
    # The plain calls go last, or each would push the seats' shared prefix out of a local server's cache.
    questions = sorted(wanted.values(), key=lambda question: question.role == BASELINE)
    for question, polled in ask_seats(dao, questions, read_ballot, subject="calibrate", source=files):
        key, answer = key_of(*question), as_ballot(question.role, polled, Source.MODEL, question.model)
        arrived[key], silent = answer, silent + 1 if polled.call_failed else 0
        if not polled.call_failed:
            dao.project.notebook.keep(
                key, _Kept(ballot=answer) if isinstance(answer, Ballot) else _Kept(absence=answer)
            )
        if silent >= _SILENT_ROUNDS * (seats + 1):
            dao.host.report(Progress("calibrate", "failed", f"stopped after {silent} failed calls in a row"))
            break
        if (done := len(arrived) == len(wanted)) or len(arrived) % (seats + 1) == 0:
            dao.host.report(
                Progress("calibrate", "done" if done else "working", f"{len(arrived)} of {len(wanted)} calls")
            )
    return arrived


def _not_asked(question: Question) -> Ballot | Absence:
    return Absence(seat=question.role, reason="Not asked, since the run gave up.", model=model_label(question.model))

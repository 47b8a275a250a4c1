"""`calibrate --history`: the reviewers on this repository's own commits, reverted against standing."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple, Unpack

import attrs

from swarm_dao_core.advice import advise, command, option, sentences
from swarm_dao_core.calibration.choosing import Choice, Chosen, choose
from swarm_dao_core.calibration.history_marks import (
    HistoryCalibration,
    PastCase,
    PastCommit,
    baseline_marks,
    compare,
    reviewers_marks,
)
from swarm_dao_core.calibration.reverts import titles
from swarm_dao_core.errors import BlockedError, InputError, RefusedError, UnsupportedError
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.review.options import ReviewOptions, reviewer_models, sandbox_for
from swarm_dao_core.panel.polling import model_label
from swarm_dao_core.ports import Progress
from swarm_dao_core.text import count, one_line

from .calibrate import CHARACTERS_A_TOKEN
from .replay import RUN, Replay
from .sitting import NOT_ASKED, Sitting

_SILENT_CASES = 2  # with no reply to this many cases in a row, the rest would fail too


@attrs.frozen(kw_only=True)
class HistoryPlan:
    """What measuring the reviewers would ask first. Look-ups and retries cost more calls. `input_tokens` is rough."""

    cases: tuple[PastCommit, ...]
    calls: int
    reused: int
    input_tokens: int
    stood_days: int
    passed_over: dict[str, int]
    notes: tuple[str, ...]

    @property
    def words(self) -> str:
        kept = f" {count(self.reused, 'answer')} kept from before." if self.reused else ""
        tokens = f", about {max(1000, round(self.input_tokens, -3)):,} tokens in" if self.calls else ""
        pairs = len(self.cases) // 2
        each = f"{count(pairs, 'reverted commit')} and {pairs} that stood, each put to the reviewers and one plain call"
        more = " Look-ups and retries add calls." if self.calls else ""
        return f"{count(self.calls, 'model call')} to make{tokens}: {each}.{more}{kept}"


class _Prepared(NamedTuple):
    plan: HistoryPlan
    sittings: list[Sitting]
    models: Mapping[str, str]


def plan_history(dao: Context, cases: int, *, fresh: bool = False, **options: Unpack[ReviewOptions]) -> HistoryPlan:
    """The commits that `calibrate_history` would take, and how many calls it would make. It makes none."""
    return _prepare(dao, cases, options, fresh=fresh).plan


def calibrate_history(
    dao: Context,
    cases: int,
    *,
    fresh: bool = False,
    agree: Callable[[HistoryPlan], bool] | None = None,
    **options: Unpack[ReviewOptions],
) -> HistoryCalibration:
    """Measure the reviewers on up to `cases` commits of the default branch: half later reverted, half that stood.

    Nothing is recorded. Each answer is kept as it arrives, and no question is put twice unless `fresh` is set.
    `agree` may refuse the plan before any call is made.
    """
    plan, sittings, models = _prepare(dao, cases, options, fresh=fresh)
    for note in (
        plan.words + " If it is interrupted, it goes on from there next time." * bool(plan.calls),
        *plan.notes,
    ):
        dao.note(note)
    if plan.calls and agree and not agree(plan):
        raise RefusedError("You did not say yes, so no call was made.")
    with ExitStack() as stack:
        try:
            stack.enter_context(dao.project.workspace().runs.claim(RUN))
        except BlockedError as error:
            raise BlockedError("Another process is measuring the reviewers here.", "Wait for it to end.") from error
        sittings[0].replay.checker.remove_worktrees()  # of a run that was killed
        for sitting in sittings:
            sitting.keep_take()
        judged = tuple(_judge_each(dao, plan.cases, sittings))
    return HistoryCalibration(
        reviewers=reviewers_marks(judged, [model_label(it) or "" for it in models.values()]),
        baseline=baseline_marks(judged, model_label(_commonest(models)) or ""),
        comparison=compare(judged),
        cases=judged,
        stood_days=plan.stood_days,
        passed_over=plan.passed_over,
        notes=(*plan.notes, *_install_notes(sittings)),
        asked=sum(len(it.asked) for it in sittings),
        reused=sum(len(it.reused) for it in sittings),
        unanswered=sum(len(it.failed) for it in sittings),
    )


def _judge_each(dao: Context, commits: Sequence[PastCommit], sittings: Sequence[Sitting]) -> Iterator[PastCase]:
    silent = 0
    for number, (commit, sitting) in enumerate(zip(commits, sittings, strict=True), 1):
        reviewers = baseline = NOT_ASKED
        if silent < _SILENT_CASES:
            dao.host.report(Progress("calibrate", "working", f"commit {number} of {len(commits)}"))
            reviewers, baseline = sitting.review(), sitting.plain_call()
            silent = silent + 1 if len(sitting.failed) == len(sitting.asked) + len(sitting.reused) else 0
        yield PastCase(**attrs.asdict(commit), reviewers=reviewers, baseline=baseline)
    if silent < _SILENT_CASES:
        dao.host.report(Progress("calibrate", "done", count(len(commits), "commit")))
    else:
        dao.host.report(Progress("calibrate", "failed", f"stopped after {silent} commits in a row got no reply"))


def _prepare(dao: Context, cases: int, options: ReviewOptions, *, fresh: bool) -> _Prepared:
    if not isinstance(cases, int) or cases < 2:  # noqa: PLR2004 - one of each kind
        raise InputError(f"It cannot compare two kinds of commit on {cases!r}.", "Ask for 2 or more, such as 20.")
    clone = dao.project.clone()
    branch = clone.default_branch()
    if (tip := branch.tip if branch else clone.resolve("HEAD")) is None:
        raise InputError("This repository has no commit yet.", "Run it in one with some history.")
    if not (models := reviewer_models(dao, options.get("model"), settings.rules(dao).default_model)):
        raise InputError(
            "No model is chosen, so there are no reviewers to measure.",
            advise("Choose one with {}, or pass {}.", command("models", all="MODEL"), option("model")),
        )
    options, no_proofs = _with_any_sandbox(dao, options)
    replay_of = cache(lambda commit: Replay(dao, commit, models, options))
    choice = choose(clone, tip, cases // 2, lambda commit: replay_of(commit).can_be_read())
    too_few = _too_few(choice, cases // 2, branch.ref if branch else "HEAD", is_shallow=clone.is_shallow())
    sittings = [Sitting(dao, replay_of(it.commit), _commonest(models), fresh=fresh) for it in choice.cases]
    questions = [(question, sitting.kept(question)) for sitting in sittings for question in sitting.questions]
    wanted = [question for question, kept in questions if not kept]
    plan = HistoryPlan(
        cases=tuple(dao.masked(_described(it), "a commit message", once=True) for it in choice.cases),
        calls=len(wanted),
        reused=len(questions) - len(wanted),
        input_tokens=sum(len(it.prompt) for it in wanted) // CHARACTERS_A_TOKEN,
        stood_days=choice.stood_days,
        passed_over=choice.passed_over,
        notes=tuple(filter(None, (too_few, no_proofs))),
    )
    return _Prepared(plan, sittings, models)


def _commonest(models: Mapping[str, str]) -> str:
    return Counter(models.values()).most_common(1)[0][0]


def _with_any_sandbox(dao: Context, options: ReviewOptions) -> tuple[ReviewOptions, str]:
    """No check runs here, so a machine with no sandbox loses only the proofs. The text says so."""
    try:
        return options, "No proof runs, since the sandbox is off." * sandbox_for(dao, options).is_off
    except UnsupportedError as error:
        return {**options, "sandbox": False}, f"No proof runs. {error.cause}"


def _too_few(choice: Choice, pairs: int, branch: str, *, is_shallow: bool) -> str:
    """What to do about a short choice. An empty one is an error."""
    if (found := len(choice.cases) // 2) == pairs:
        return ""
    passed_over = "; ".join(f"{why}: {number}" for why, number in choice.passed_over.items())
    cause = f"{branch} has {f'only {found}' if found else 'no'} reverted commit{'s' * (found > 1)} that can be used."
    cause += f" Passed over, {passed_over}." * bool(passed_over)
    if is_shallow:
        step = "This clone is shallow: run `git fetch --unshallow`, and try again."
    else:
        step = advise(
            "For more, run it in a like repository with a longer history, or try a commit that was faulty: {}.",
            command("review", "BASE..HEAD"),
        )
    if not found:
        raise InputError(cause, step)
    return sentences(cause, step)


def _described(case: Chosen) -> PastCommit:
    return PastCommit(
        commit=case.commit.id,
        subject=one_line(titles(case.commit)[-1]),
        date=datetime.fromtimestamp(case.commit.time, UTC).date().isoformat(),
        lines=case.lines,
        revert=case.revert.id if case.revert else None,
        reason=case.reason,
    )


def _install_notes(sittings: Sequence[Sitting]) -> list[str]:
    failures = [failure for it in sittings if (failure := it.replay.checker.failure)]
    return [
        sentences(f"No proof ran on {count(len(failures), 'commit')}. {it.cause}", it.next_step) for it in failures[:1]
    ]

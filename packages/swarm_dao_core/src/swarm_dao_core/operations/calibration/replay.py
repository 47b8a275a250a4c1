"""Reviewing an old commit as `review` would have, with nothing of what came after it and nothing recorded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar, cast

import attrs

from swarm_dao_core.calibration.baseline import plain_review, read_plain_review
from swarm_dao_core.calibration.history_marks import Judged
from swarm_dao_core.calibration.marks import Decision
from swarm_dao_core.diff import project_changes
from swarm_dao_core.enforcement.clone import Logged
from swarm_dao_core.enforcement.trust import trusting
from swarm_dao_core.errors import InputError, ModelError
from swarm_dao_core.governance.config import in_a_log
from swarm_dao_core.governance.findings import Origin
from swarm_dao_core.governance.from_change import content_of_change
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.evidence import change_evidence
from swarm_dao_core.operations.review.case import Case
from swarm_dao_core.operations.review.checker import Baseline, Checker, InstallError
from swarm_dao_core.operations.review.judge import judge
from swarm_dao_core.operations.review.options import ReviewOptions, check_setup
from swarm_dao_core.panel.polling import poll
from swarm_dao_core.panel.question import Answer, Question, UnderReview
from swarm_dao_core.ports import HostAdapter, Progress
from swarm_dao_core.review.ran import Ran
from swarm_dao_core.review.secret_scan import scan
from swarm_dao_core.shipping.workspace import REVIEW_PREFIX
from swarm_dao_core.shipping.worktree import Worktree
from swarm_dao_core.text import one_line

T = TypeVar("T")
Ask = Callable[[Question], Answer]
RUN = "history"


class Replay:
    """One commit against its first parent. It is never told what became of the commit."""

    def __init__(self, dao: Context, commit: Logged, models: Mapping[str, str], options: ReviewOptions) -> None:
        self._dao = Context(dao.store, _QuietHost(dao.host), dao.project)
        self._models, self._options = models, options
        self.base, self.head = commit.parents[0], commit.id
        changes = project_changes(dao.project.workspace(), self.base, self.head)
        self._changes = [it for it in changes if not in_a_log(it.path)]

    def can_be_read(self) -> bool:
        """Whether a model may see all of it. If not, the result would say nothing of the models."""
        try:
            has_secret = any(scan(self._changes, self._dao.project.masker()))
            return not has_secret and bool(self._shown) and bool(self._proposal)
        except InputError:
            return False

    @cached_property
    def _shown(self) -> set[str]:
        evidence = change_evidence(self._dao, self.base, self.head, only=[it.path for it in self._changes])
        return set() if evidence.not_shown else {path for part in evidence.parts for path in part.paths}

    @cached_property
    def _proposal(self) -> Proposal:
        messages = self._dao.masked(self._dao.project.clone().messages(self.base, self.head), "a prompt", once=True)
        content = content_of_change([it.path for it in self._changes], messages)
        return Proposal(uid="", number=0, name="", content=content, proposed_by="", created_at="")

    @cached_property
    def checker(self) -> "_Prover":
        return _Prover(self._dao, check_setup(self._dao, self._options, REVIEW_PREFIX + RUN, self.base), Baseline())

    @cached_property
    def first_questions(self) -> list[Question]:
        """What the reviewers would be asked, found by reviewing it with no model to answer."""
        questions = []

        def note_down(question: Question) -> Answer:
            questions.append(question)
            raise ModelError("It was not asked.")

        self.review(note_down)
        return sorted(questions, key=lambda it: (it.role, it.prompt))

    def review(self, ask: Ask) -> Judged:
        case = Case(
            dao=self._dao,
            proposal=self._proposal,
            base=self.base,
            head=self.head,
            changes=self._changes,
            models=self._models,
            ask=ask,
            commands=self.checker.setup.checks,
            checker=self.checker,
            critical=settings.config(self._dao).all_critical_paths,
            trust=trusting({}),
        )
        judgement = judge(case)
        gaps = judgement.event.unverified
        # What a diff rule found stands by default, so with a reviewer missing it is nobody's catch.
        if any(it.is_from(Origin.REVIEWER) or not gaps for it in judgement.blocking):
            decision = Decision.STOPPED
        else:
            decision = Decision.UNDECIDED if gaps else Decision.LET_THROUGH
        return Judged(decision=decision, findings=tuple(judgement.findings), said=gaps, usage=judgement.event.usage)

    def plain_question(self, model: str) -> Question:
        mask = self._dao.project.masker().code
        shown = [it for it in self._changes if it.path in self._shown]
        question = plain_review(shown, model, UnderReview(self.base, self.head, self.checker.setup.sandbox))
        return question._replace(shared=mask(question.shared))

    def plain_call(self, ask: Ask, model: str) -> Judged:
        question = self.plain_question(model)
        [polled] = self._dao.host.each([lambda: poll(ask, question, read_plain_review)])
        if polled.value is None:
            return Judged(decision=Decision.UNDECIDED, said=one_line(str(polled.error), 600), usage=polled.usage)
        decision = Decision.STOPPED if polled.value.blocks else Decision.LET_THROUGH
        return Judged(decision=decision, said=polled.value.reasoning, usage=polled.usage)


class _Prover(Checker):
    """It runs only proofs, and tries no second install for a commit whose first has failed."""

    failure: InstallError | None = None

    def open(self, name: str, commit: str) -> Worktree:
        if self.failure:
            raise self.failure
        try:
            return cast("Worktree", _Mute(super().open(name, commit)))
        except InstallError as error:
            self.failure = error
            raise


@attrs.frozen
class _Mute:
    """A worktree whose commands print nothing. Its git has the later history, which a proof could read out."""

    _worktree: Worktree

    def run(self, *args: Any) -> Ran:
        return self._worktree.run(*args)._replace(output="")

    def __getattr__(self, name: str) -> object:
        return getattr(self._worktree, name)


class _QuietHost(HostAdapter):
    """Progress is told by the case, and not by each of its reviewers."""

    def __init__(self, host: HostAdapter) -> None:
        self._host = host

    def now(self) -> datetime:
        return self._host.now()

    def new_uid(self) -> str:
        return self._host.new_uid()

    def ask(self, question: Question) -> Answer:
        return self._host.ask(question)

    def each(self, jobs: Sequence[Callable[[], T]], *, at_once: int | None = None) -> Iterator[T]:
        return self._host.each(jobs, at_once=at_once)

    def report(self, progress: Progress) -> None:
        if progress.state == "note":
            self._host.report(progress)

"""One old commit before the reviewers and the plain call, with each answer kept so that none is paid for twice."""

import attrs

from swarm_dao_core.calibration.history_marks import Judged
from swarm_dao_core.calibration.marks import Decision
from swarm_dao_core.calibration.notebook import key_of
from swarm_dao_core.errors import DaoError
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.panel.question import Answer, Question

from .replay import Replay

NOT_ASKED = Judged(decision=Decision.UNDECIDED, said="Not asked, since the run gave up.")


@attrs.frozen(kw_only=True)
class _Reply:
    text: str
    usage: Usage
    cut_off: bool


@attrs.frozen(kw_only=True)
class _Reviewed:
    """A finished review, kept so that its proofs need not run again."""

    judged: Judged
    calls: int


class Sitting:
    """`asked`, `reused` and `failed` have the role of each such call: lists, since reviewers add to them at once."""

    def __init__(self, dao: Context, replay: Replay, plain_model: str, *, fresh: bool) -> None:
        self._dao, self._notebook, self.replay, self._plain_model = dao, dao.project.notebook, replay, plain_model
        self.asked: list[str] = []
        self.reused: list[str] = []
        self.failed: list[str] = []
        # Which look-ups an earlier run went on to ask is not known, so a fresh start changes every key.
        self._take_key = key_of("take", replay.head, plain_model)
        self._take = dao.host.new_uid() if fresh else self._notebook.recall(self._take_key, str) or ""

    def keep_take(self) -> None:
        if self._take:
            self._notebook.keep(self._take_key, self._take)

    @property
    def questions(self) -> list[Question]:
        return [*self.replay.first_questions, self.replay.plain_question(self._plain_model)]

    def kept(self, question: Question) -> _Reply | None:
        return self._notebook.recall(self._key(question), _Reply)

    def _key(self, question: Question) -> str:
        return key_of(self._take, self.replay.head, question.role, question.model, question.prompt, question.schema)

    def _ask(self, question: Question) -> Answer:
        if kept := self.kept(question):
            self.reused.append(question.role)
            return Answer(kept.text, kept.usage, kept.cut_off)
        self.asked.append(question.role)
        try:
            answer = self._dao.ask(question)
        except DaoError:
            self.failed.append(question.role)
            raise
        self._notebook.keep(self._key(question), _Reply(**answer._asdict()))
        return answer

    def review(self) -> Judged:
        checker, firsts = self.replay.checker, self.replay.first_questions
        critical = settings.config(self._dao).all_critical_paths
        key = key_of(list(map(self._key, firsts)), checker.setup, critical)
        if all(map(self.kept, firsts)) and (done := self._notebook.recall(key, _Reviewed)):
            self.reused += [""] * done.calls
            return done.judged
        try:
            judged = self.replay.review(self._ask)
        finally:
            checker.remove_worktrees()
        if not self.failed and not checker.failure:
            self._notebook.keep(key, _Reviewed(judged=judged, calls=len(self.asked) + len(self.reused)))
        return judged

    def plain_call(self) -> Judged:
        return self.replay.plain_call(self._ask, self._plain_model)

"""The host for a program on the user's own machine."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from swarm_dao_core.panel.question import Answer, Question
from swarm_dao_core.ports import HostAdapter, Progress
from swarm_dao_core.text import one_line

from .git.run import try_git
from .places import Places
from .system.parallel import as_they_finish, repeating

if TYPE_CHECKING:
    from concurrent.futures import Future

    from .models.runners import Runners

T = TypeVar("T")


class LocalHost(HostAdapter):
    """The real clock, git's idea of the user, and the models that the user has chosen. It asks nobody."""

    interrupted: "Future[None] | None" = None  # for a call in a thread, which no signal reaches

    def __init__(self, places: Places) -> None:
        self.places = places

    def now(self) -> datetime:
        return datetime.now(UTC)

    def new_uid(self) -> str:
        return os.urandom(8).hex()

    def repeating(self, job: Callable[[], object], seconds: float) -> AbstractContextManager[object]:
        return repeating(job, seconds)

    def user(self) -> str:
        return self._user

    @cached_property
    def _user(self) -> str:
        return one_line(try_git(self.places.root, "config", "user.name") or "", 100) or "cli-user"

    @cached_property
    def runners(self) -> "Runners":
        from .models.runners import Runners

        return Runners(self.places.root, lambda words: self.report(Progress("", "note", words)))

    def model_for(self, role: str, *, asked: str | None, wanted: str | None) -> str | None:
        return self.runners.model_for(role, asked=asked, wanted=wanted)

    def can_edit(self, model: str) -> bool:
        return self.runners.can_edit(model)

    def agent_at_hand(self) -> str | None:
        from .models.coding_agents.table import agents_here

        return next(iter(agents_here()), None)

    def ask(self, question: Question) -> Answer:
        return self.runners.ask(question)

    def each(self, jobs: Sequence[Callable[[], T]], *, at_once: int | None = None) -> Iterator[T]:
        from .system.processes import Family

        family = Family()
        try:
            yield from as_they_finish(jobs, at_once, through=family.run, interrupted=self.interrupted)
        finally:
            family.end()

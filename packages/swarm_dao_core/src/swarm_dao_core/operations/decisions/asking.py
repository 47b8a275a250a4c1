"""Putting questions to the seats: for a round, a round table and a calibration."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from swarm_dao_core.evidence.source import Source
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.panel.lookups import offers_lookups
from swarm_dao_core.panel.polling import Polled, poll
from swarm_dao_core.panel.question import Question
from swarm_dao_core.ports import Progress

T = TypeVar("T")


def ask_seats(
    dao: Context,
    questions: Sequence[Question],
    read: Callable[[str], T],
    *,
    subject: str = "",
    source: Source | None = None,
) -> Iterator[tuple[Question, Polled[T]]]:
    """Each answer as it arrives, with at most a round's calls at once. Progress is by seat, or else by `subject`."""

    def ask(question: Question) -> tuple[Question, Polled[T]]:
        return question, poll(dao.ask, question, read, source if offers_lookups(question.schema) else None)

    for name in dict.fromkeys(subject or question.role for question in questions):
        dao.host.report(Progress(name, "working"))
    at_once = settings.rules(dao).max_concurrent or len(settings.seated(dao))
    return dao.host.each([partial(ask, question) for question in questions], at_once=at_once)

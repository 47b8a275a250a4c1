"""Asking every seat for an idea, and opening the new ones as proposals."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.errors import ModelError, UnsupportedError
from swarm_dao_core.evidence.guidance import PRINCIPLE_FILES
from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.governance.content import Content
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.survey import is_test, key_words
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.decisions import propose
from swarm_dao_core.operations.decisions.asking import ask_seats
from swarm_dao_core.operations.decisions.deliberate import models_for
from swarm_dao_core.panel.remit import shareable
from swarm_dao_core.panel.roundtable import idea_question, read_idea, same_idea, table_brief
from swarm_dao_core.ports import Progress
from swarm_dao_core.record.summary import Query, state_of
from swarm_dao_core.text import checked_text, one_line

_EARLIER_SHOWN, _EXCERPTS, _EXCERPT_BYTES = 40, 6, 2000


class RoundTable(NamedTuple):
    """The new proposals, why each other seat gave none, and what the calls took."""

    proposals: list[Proposal]
    skipped: dict[str, str]
    usage: Usage

    @property
    def next_step(self) -> str:
        if not self.proposals:
            return advise("Give the seats a topic, or work through {}.", command("list"))
        name = self.proposals[0].name
        return advise(
            "Put one to the seats with {}, or drop it with {}.", command("decide", name), command("withdraw", name)
        )


def roundtable(dao: Context, *, topic: str = "", model: str | None = None) -> RoundTable:
    """Ask the seats, all at once, for one idea each. One that repeats any earlier proposal is left out."""
    seats = settings.seated(dao)
    if not (models := models_for(dao, seats, model)):
        raise UnsupportedError(
            "A round table needs a model, and none is chosen.",
            advise("Choose one with {}, or pass {}.", command("models"), option("model")),
        )
    files = shareable(path for path in dao.project.files() if not path.startswith(".dao/"))
    brief = _brief(dao, files, checked_text("The topic", topic))

    questions = [idea_question(seat, models[seat.id], brief) for seat in seats]
    opened, skipped, answers = [], {}, []
    for (name, *_), polled in ask_seats(dao, questions, partial(read_idea, files=files)):
        answers.append(polled)
        outcome = _open_if_new(dao, polled.value, name) if polled.value else one_line(str(polled.error), 500)
        if isinstance(outcome, str):
            skipped[name] = outcome
        else:
            opened.append(outcome)
        dao.host.report(Progress(name, "done", polled.value.title) if polled.value else Progress(name, "failed"))
    if not any(polled.value for polled in answers):
        first = next(iter(skipped.values()))
        raise ModelError(f"No seat gave a usable idea. {first}", advise("Check the model with {}.", command("models")))
    return RoundTable(opened, skipped, total_usage(polled.usage for polled in answers))


def _brief(dao: Context, files: Sequence[str], topic: str) -> str:
    words = key_words(topic[:2000])

    def rank(path: str) -> tuple[bool, ...]:
        prose_or_data = path.endswith((".md", ".txt", ".json", ".lock", ".svg", "__init__.py"))
        on_topic = any(word in path.casefold() for word in words)
        return not on_topic, path.startswith("."), prose_or_data, is_test(path), "/" not in path

    principles = [path for path in (*PRINCIPLE_FILES, "README.md") if path in files][-2:]
    shown = list(dict.fromkeys([*principles, *sorted(files, key=rank)]))[:_EXCERPTS]
    earlier = [f"{row['title']} ({state_of(row)})" for row in dao.store.find(Query(limit=_EARLIER_SHOWN)).rows]
    excerpts = dao.project.excerpts(shown, _EXCERPT_BYTES)
    return table_brief(files, excerpts, dao.project.recent_commits(["."]), earlier, topic)


def _open_if_new(dao: Context, idea: Content, seat: str) -> Proposal | str:
    with dao.store.lock():  # or two tables could each find the same idea new
        for row in dao.store.find(Query(title_words=sorted(key_words(idea.title)))).rows:
            if same_idea(idea.title, row["title"]):
                return f'"{idea.title}" repeats proposal {row["name"]}.'
        return propose.open_proposal(dao, idea, seat)

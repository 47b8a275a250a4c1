"""With `--no-run`, keeping a change from running, and from steering its own review."""

import re
from collections.abc import Callable, Mapping

from swarm_dao_core.advice import advise, option
from swarm_dao_core.diff import in_project
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.governance.config import ROUTING_PATH
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.enforcement.waiting import Waiting
from swarm_dao_core.panel.model_choice import is_command
from swarm_dao_core.panel.question import Answer, Question, UnderReview
from swarm_dao_core.text import listing

_IN_THE_BASE = "Your folder holds the project without this change. Read the new code here, or look it up."


def asking_from(dao: Context, base: str) -> Callable[[Question], Answer]:
    """An agent or a command starts in a copy of the base. In the change's, `python -m` would run its modules."""

    def ask(question: Question) -> Answer:
        own = f"{_IN_THE_BASE}\n\n{question.own}" if dao.host.can_edit(question.model) else question.own
        return dao.ask(question._replace(own=own, under_review=UnderReview(base, base, None)))

    return ask


def require_unsteered(change: Waiting, start: str, models: Mapping[str, str]) -> None:
    """The routing file, and the files that a model's command names, are read from the checkout."""
    clone, place = change.clone, change.place
    commands = (model.partition(":")[2] for model in models.values() if is_command(model))
    words = {word for it in commands for word in re.findall(r"[\w.@/-]+", it)}
    read = {ROUTING_PATH, *(word.removeprefix("./") for word in words)} if models else set()
    # A link in place of a folder changes all that is below it.
    own = [
        it
        for it in clone.changes(start, place.head)
        if any(f"{path}/".startswith(f"{in_project(clone, it.path)}/") for path in read)
    ]
    here = clone.resolve("HEAD") if own else None
    shared = here and clone.merge_base(here, place.head)
    holds_it = shared and clone.merge_base(shared, place.base) != shared  # as a CI service's trial merge does
    if own and (place.checked_out or holds_it):
        raise RefusedError(
            f"The change would choose its own reviewer, through {listing(it.path for it in own)} in this checkout.",
            advise("Check out the base, and name the change with {}.", option("head")),
        )

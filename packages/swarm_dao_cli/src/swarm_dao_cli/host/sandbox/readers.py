"""Where an agent sits or reviews: in a clean copy, and in the sandbox if there is one."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from swarm_dao_cli.host.system.processes import Family, round_family
from swarm_dao_cli.host.system.scratch import scratch_folder
from swarm_dao_core.errors import UnsupportedError
from swarm_dao_core.panel.question import Question, UnderReview
from swarm_dao_core.sandbox.choice import Confinement, Sandbox

from .choice import choose_sandbox
from .clean_copy import copy_change, copy_project

_rounds: dict[tuple[Family, Path, UnderReview | None], Confinement] = {}
_preparing = threading.RLock()


@contextmanager
def as_reader(question: Question, root: Path, note: Callable[[str], None]) -> Iterator[Question]:
    """The question, confined to a clean copy. Those who are asked together share one, until their jobs end."""
    change = question.under_review
    with ExitStack() as stack:
        if family := round_family():
            place = _of_the_round(family, root, change, note)
        else:
            place = stack.enter_context(_clean_copy(root, change, note))
        yield question._replace(folder=place.top, confinement=place)


def _of_the_round(family: Family, root: Path, change: UnderReview | None, note: Callable[[str], None]) -> Confinement:
    with _preparing:
        if (place := _rounds.get(key := (family, root, change))) is None:
            stack = ExitStack()
            place = _rounds[key] = stack.enter_context(_clean_copy(root, change, note))
            stack.callback(_rounds.pop, key)
            family.at_end(stack.close)
        return place


def _any_sandbox(note: Callable[[str], None]) -> Sandbox:
    try:
        sandbox, reason = choose_sandbox(), "The sandbox is turned off."
    except UnsupportedError as error:
        sandbox, reason = Sandbox(), error.cause
    if sandbox.is_off:
        note(f"Agents sit in a clean copy of the project, held only by their own permissions to read. {reason}")
    return sandbox


@contextmanager
def _clean_copy(root: Path, change: UnderReview | None, note: Callable[[str], None]) -> Iterator[Confinement]:
    sandbox = (change.sandbox if change else None) or _any_sandbox(note)
    with scratch_folder() as copy:
        if change:
            copy_change(root, change.base, change.commit, copy)
        else:
            copy_project(root, copy)
        yield Confinement(sandbox, str(copy))

"""Placing and starting the agent that a question is put to."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from swarm_dao_cli.host.system.processes import Command, Launch
from swarm_dao_core.advice import advise
from swarm_dao_core.advice import command as command_line
from swarm_dao_core.panel.model_choice import EXEC
from swarm_dao_core.panel.question import Question

# A relative path, as a whole word that is not in quotes.
_RELATIVE = re.compile(r"""(?:"[^"]*"|'[^']*')|(?<!\S)(?P<path>[\w.@-]*[./][\w./@-]+)(?!\S)""")


@contextmanager
def placed(question: Question, project: Path, note: Callable[[str], None]) -> Iterator[tuple[Question, Path]]:
    """The question as its agent gets it, and the agent's folder.

    A worker has its place already, and a seat that is the user's own command runs in the project.
    """
    if question.may_edit or (question.model.startswith(EXEC) and not question.under_review):
        yield question, (project / (question.folder or "")).resolve()
        return

    from .readers import as_reader  # noqa: PLC0415 - only an agent needs a copy

    with as_reader(question, project, note) as confined:
        yield confined, Path(confined.folder or "")


def agent_launch(
    command: Command,
    question: Question,
    folder: Path,
    project: Path,
    told: Mapping[str, str],
    *,
    read: Sequence[Path] = (),
) -> AbstractContextManager[Launch]:
    """Inside the question's confinement, or as the user's own command if it has none."""
    if question.confinement is None:
        return nullcontext(Launch(command, {**os.environ, **told}))

    from swarm_dao_core.sandbox.policy import Kind  # noqa: PLC0415 - a round needs no sandbox

    from .launch import confined  # noqa: PLC0415 - as above

    sandbox, top = question.confinement
    kind = Kind.EDITOR if question.may_edit else Kind.READER
    if kind is Kind.EDITOR:  # the project's guard cannot reach the record from here, and the engine holds the scope
        told = {**told, "SWARM_DAO_AGENT": "1"}
    if kind is Kind.READER and isinstance(command, str):
        command = _from_the_project(command, project)
    return confined(command, kind, sandbox, top=Path(top), folder=folder, project=project, told=told, read=read)


def is_sandboxed(question: Question) -> bool:
    return question.confinement is not None and not question.confinement.sandbox.is_off


def with_leave(step: str, question: Question) -> str:
    """The next step for an agent that failed. By hand it may well work, since it then has the user's home."""
    if not is_sandboxed(question):
        return step
    allow = command_line("models", sandbox_read="PATH", sandbox_env="NAME")
    return advise("{} If it fails only in the sandbox, allow what it signs in with: {}.", step, allow)


def _from_the_project(command: str, project: Path) -> str:
    """With whole paths for the files that it names. In the copy they may be missing, or be the change's own."""

    def whole(found: re.Match[str]) -> str:
        is_file = found["path"] and os.path.isfile(project / found["path"])  # noqa: PTH113 - it never raises
        return shlex.quote(str(project / found["path"])) if is_file else found[0]

    return _RELATIVE.sub(whole, command)

"""The one list of tools, and the one way to call them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from swarm_dao_core.advice import Reply, advise, command
from swarm_dao_core.errors import DaoError, NotFoundError, UnsupportedError, offer
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.legacy.first_use import adopt_original
from swarm_dao_core.operations.metrics import measured
from swarm_dao_core.text import one_line, printable

from . import amend, decisions, enforcement, forge, graph, ideas, planning, record, review, setup, shipping, signals
from .advice import for_tools
from .arguments import read_arguments
from .everyday import CORE
from .tool import Tool

# Every `Tool` in these modules is in the catalogue.
_SUBJECTS = (setup, decisions, enforcement, ideas, planning, shipping, review, record, amend, signals, graph, forge)
CATALOGUE = tuple(dict.fromkeys(it for subject in _SUBJECTS for it in vars(subject).values() if isinstance(it, Tool)))


class Result(NamedTuple):
    """Markdown for the model. `error` is set when the call was refused."""

    text: str
    error: DaoError | None = None


class _Noting(Context):
    """Keeps notes for the result, which is all that a model reads."""

    def __init__(self, dao: Context) -> None:
        super().__init__(dao.store, dao.host, dao.project)
        self.notes: list[str] = []

    def note(self, message: str) -> None:
        self.notes.append(message)


def _known(host_tools: Sequence[Tool], *, can_ask_person: bool, core: bool) -> dict[str, Tool]:
    ours = CORE if core else CATALOGUE
    return {tool.name: tool for tool in (*ours, *host_tools) if can_ask_person or not tool.needs_person}


def offered(
    dao: Context, *, host_tools: Sequence[Tool] = (), can_ask_person: bool = False, core: bool = False
) -> list[Tool]:
    """The tools for this project and host. A host's own tool replaces ours of the same name."""
    known = _known(host_tools, can_ask_person=can_ask_person, core=core)
    return [tool for tool in known.values() if _applies(dao, tool)]


def _applies(dao: Context, tool: Tool) -> bool:
    try:
        return tool.when is None or tool.when(dao)
    except DaoError:  # a broken config must not hide the tools that would report it
        return False


def call(
    dao: Context,
    name: str,
    arguments: Mapping[str, Any] | None = None,
    *,
    host_tools: Sequence[Tool] = (),
    can_ask_person: bool = False,
    core: bool = False,
) -> Result:
    """Run a tool. A refusal is a result too, with its cause and the next step."""
    tools, noting = _known(host_tools, can_ask_person=can_ask_person, core=core), _Noting(dao)
    failure = None
    try:
        with measured(dao, tool=name if name in tools else "unknown"):
            tool = _find(tools, name, can_ask_person=can_ask_person)
            adopt_original(noting)
            body, step = tool.run(noting, read_arguments(tool.arguments, arguments or {}, name))
    except DaoError as error:
        body, step, failure = for_tools(error.cause, tools), error.next_step, error
    refusing = tools.get(name) if failure else None
    body = dao.project.masker().code(body)  # a model reads it, an older record may hold a key, and it may be a diff
    notes = "".join(f"\n\nNote: {for_tools(note, tools)}" for note in dict.fromkeys(noting.notes))
    return Result(printable(str(Reply(body + notes, for_tools(step, tools, refusing)))), failure)


def _find(tools: Mapping[str, Tool], name: str, *, can_ask_person: bool) -> Tool:
    if name in tools:
        return tools[name]
    left_out = next((tool for tool in CATALOGUE if tool.name == name), None)
    if left_out and left_out.needs_person and not can_ask_person:
        raise UnsupportedError(
            "This host cannot ask a person.", advise("Ask them to run {}.", command(name.removeprefix("dao_"), "ID"))
        )
    if left_out:
        step = advise("Use the command line, or start the server with {}.", command("mcp", tools="all"))
        raise UnsupportedError("That tool is not in the core set.", step)
    raise NotFoundError(f'There is no tool "{one_line(name, 60)}".', offer(name, tools))

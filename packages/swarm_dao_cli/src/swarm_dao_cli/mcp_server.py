"""The tool catalogue as an MCP server on standard input and output."""

import itertools
import operator
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from anyio import from_thread, to_thread
from anyio.lowlevel import current_token
from mcp import types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from swarm_dao_core import tools
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.operations.context import Context
from swarm_dao_core.panel.question import Answer, Question
from swarm_dao_core.ports import Progress

from .host.local import LocalHost
from .host.places import Places
from .host.system.parallel import as_they_finish
from .host.system.processes import Family
from .wiring import wire

_INSTRUCTIONS = "Before a significant or risky change, put it to the review panel with dao_decide. See dao_help."
_CLEAN_UP_SECONDS = 10


class _Calls:
    """The calls under way, each in a thread of its own."""

    def __init__(self) -> None:
        self.interrupted: Future[None] = Future()
        self._running: set[Future[None]] = set()

    def run(self, work: Callable[[], tools.Result]) -> tools.Result:
        self._running.add(ended := Future[None]())
        try:
            return work()
        except KeyboardInterrupt:
            raise RefusedError("The server was stopped. What was already received is kept.") from None
        finally:
            self._running.discard(ended)
            ended.set_result(None)

    def interrupt(self) -> None:
        self.interrupted.set_result(None)
        wait(self._running.copy(), _CLEAN_UP_SECONDS)


class _CallHost(LocalHost):
    """The host for one call: it reports to the client, and stops asking models once the call is cancelled."""

    def __init__(self, places: Places, send: Callable[[str], None]) -> None:
        super().__init__(places)
        self._send = send
        self.over = threading.Event()

    def ask(self, question: Question) -> Answer:
        self._go_on()
        try:
            return super().ask(question)
        finally:
            self._go_on()  # an agent that we ended has not failed, and must not be recorded as absent

    def _go_on(self) -> None:
        if self.over.is_set():
            raise RefusedError("The call was cancelled.")

    def report(self, progress: Progress) -> None:
        if not self.over.is_set():
            self._send(f"{progress.subject}: {progress.detail or progress.state}".removeprefix(": "))


def _offered(places: Places, *, core: bool) -> list[tools.Tool]:
    return tools.offered(wire(Context, places), core=core)


async def _list_tools(
    places: Places, _request: ServerRequestContext[Any], _page: object, *, core: bool
) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=tool.destructive),
            )
            for tool in _offered(places, core=core)
        ]
    )


async def _call_tool(
    places: Places,
    calls: _Calls,
    request: ServerRequestContext[Any],
    params: types.CallToolRequestParams,
    *,
    core: bool,
) -> types.CallToolResult:
    loop, steps = current_token(), itertools.count(1)

    def send(message: str) -> None:
        with suppress(anyio.RunFinishedError, anyio.ClosedResourceError, anyio.BrokenResourceError):
            from_thread.run(lambda: request.session.report_progress(next(steps), None, message), token=loop)

    host, family = _CallHost(places, send), Family()
    host.interrupted = calls.interrupted
    work = partial(tools.call, wire(Context, places, host), params.name, params.arguments, core=core)
    before = _offered(places, core=core) if params.name.startswith("dao_config") else None
    try:
        result = await to_thread.run_sync(family.run, partial(calls.run, work), abandon_on_cancel=True)
    except RefusedError as error:
        return types.CallToolResult(content=[types.TextContent(text=error.cause)], is_error=True)
    finally:
        host.over.set()
        family.end()
    if before is not None and before != _offered(places, core=core):
        await request.session.send_tool_list_changed()
    return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.error is not None)


def serve(places: Places, *, core: bool = False) -> None:
    """Answer one client until it closes our standard input, or we are interrupted."""
    calls = _Calls()
    server: Server[Any] = Server(
        "swarm-dao",
        version=version("swarm-dao"),
        instructions=_INSTRUCTIONS,
        on_list_tools=partial(_list_tools, places, core=core),
        on_call_tool=partial(_call_tool, places, calls, core=core),
    )

    async def run() -> None:
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, options)

    # Not in this thread: once cancelled, the loop would still wait for its next line of input.
    try:
        next(as_they_finish([partial(anyio.run, run)], None, through=operator.call))
    except KeyboardInterrupt:
        calls.interrupt()
        raise

"""What the server does with each request."""

import operator
import threading
import time
import traceback
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, ServerSession, stdio_server, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.parallel import as_they_finish
from swarm_dao_cli.wiring import wire
from swarm_dao_core import tools
from swarm_dao_core.advice import Reply
from swarm_dao_core.errors import os_words
from swarm_dao_core.operations.context import Context

from .call import Call, Outcome

_INSTRUCTIONS = (
    "Before a significant or risky change, put it to the review panel with dao_decide. "
    "If a call times out, its work is kept: dao_help says how to go on."
)
_FORMS = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))
_CLEAN_UP_SECONDS = 10
_RESUME = "`dao_run action=resume` goes on with the run. `swarm-dao resume` does too, and has no time limit."
_AFTER_A_CUT = {
    "dao_decide": "Find its proposal with `dao_list`. Given that proposalId, `dao_decide` asks only the missing seats.",
    "dao_review": "`swarm-dao review` has no time limit.",
    "dao_ship": _RESUME,
    "dao_run": _RESUME,
}
_SAVE_A_KEY = "`swarm-dao models --key "
_KEYS_ARE_WITHHELD = (
    "A host may keep its variables from this server, so exporting a key may not help. "
    "Have the user save it at a terminal, as above. It then works at once."
)


class _Service:
    """Serves one client. Each call of a tool runs in a thread of its own."""

    def __init__(self, places: Places, *, core: bool) -> None:
        self._places, self._core = places, core
        self._changes = InMemorySubscriptionBus()
        self._listed: list[tools.Tool] | None = None
        self._calls: dict[Call, threading.Thread] = {}
        self._cuts: list[str] = []
        self._stopped: Future[None] = Future()

    async def run(self) -> None:
        server: Server[Any] = Server(
            "swarm-dao",
            version=version("swarm-dao"),
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._changes),
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        try:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, options)
        except* BrokenPipeError:
            pass  # the client has gone

    def stop(self) -> None:
        """Interrupt the calls as Ctrl-C would, and give them time to clean up."""
        self._stopped.set_result(None)
        deadline = time.monotonic() + _CLEAN_UP_SECONDS
        for thread in self._calls.copy().values():
            thread.join(max(deadline - time.monotonic(), 0))

    def _offered(self, session: ServerSession) -> list[tools.Tool]:
        can_ask_person = session.check_client_capability(_FORMS)
        return tools.offered(wire(Context, self._places), can_ask_person=can_ask_person, core=self._core)

    async def _list(self, request: ServerRequestContext[Any], _page: object) -> types.ListToolsResult:
        try:
            self._listed = self._offered(request.session)
        except OSError as error:
            raise MCPError(types.INTERNAL_ERROR, os_words(error)) from error
        return types.ListToolsResult(tools=[_described(tool) for tool in self._listed])

    async def _announce_new_tools(self, session: ServerSession) -> None:
        with suppress(OSError):  # which must not cost the call its result
            if self._listed and self._listed != (offered := self._offered(session)):
                self._listed = offered
                await session.send_tool_list_changed()  # which the SDK drops on 2026-07-28, where clients subscribe
                await self._changes.publish(ToolsListChanged())

    async def _call(
        self, request: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.request_state is None:
            call = self._start(params, can_ask_person=request.session.check_client_capability(_FORMS))
        elif waiting := next((call for call in self._calls.copy() if call.take_answer(params)), None):
            call = waiting
        else:
            lapsed = Reply("That form has lapsed, so the answer was not recorded.", "Call the tool again.")
            return _result(str(lapsed), failed=True)
        try:
            outcome = await call.follow(request.session)
        except anyio.get_cancelled_exc_class():
            call.cancel()
            if step := _AFTER_A_CUT.get(call.name):  # nobody will read its own result, so the next one says it
                self._cuts.append(f"An earlier {call.name} was cancelled, or timed out. If it is still wanted: {step}")
            raise
        if not isinstance(outcome, Outcome):
            return outcome
        await self._announce_new_tools(request.session)
        notes = dict.fromkeys([*call.notes, *[_KEYS_ARE_WITHHELD] * (_SAVE_A_KEY in outcome.text), *self._cuts])
        self._cuts.clear()
        return _result(outcome.text + "".join(f"\n\nNote: {note}" for note in notes), failed=outcome.failed)

    def _start(self, params: types.CallToolRequestParams, *, can_ask_person: bool) -> Call:
        call = Call(self._places, params.name, self._stopped, can_ask_person=can_ask_person)
        thread = self._calls[call] = threading.Thread(target=self._work, args=(call, params.arguments), daemon=True)
        thread.start()
        return call

    def _work(self, call: Call, arguments: dict[str, Any] | None) -> None:
        dao, failed = wire(Context, self._places, call), True
        work = partial(tools.call, dao, call.name, arguments, can_ask_person=call.can_ask_person, core=self._core)
        try:
            result = call.family.run(work)
            text, failed = result.text, result.error is not None
        except KeyboardInterrupt:
            text = "The server was stopped. What was already received is kept."
        except OSError as error:
            text = str(Reply(os_words(error), "Mend that and try again."))
        except Exception as error:  # noqa: BLE001 - the client is waiting, and must hear of any fault
            traceback.print_exc()
            text = f"swarm-dao met a fault of its own ({type(error).__name__}). The host's log has the traceback."
        finally:
            call.family.end()
        call.post(Outcome(text, failed))
        del self._calls[call]


def _described(tool: tools.Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=tool.destructive)
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)


def _result(text: str, *, failed: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def serve(places: Places, *, core: bool = False) -> None:
    """Answer one client until it closes our standard input, or we are interrupted."""
    service = _Service(places, core=core)
    try:
        # Not in this thread: once cancelled, the loop would still wait for its next line of input.
        next(as_they_finish([partial(anyio.run, service.run)], None, through=operator.call))
    finally:
        service.stop()

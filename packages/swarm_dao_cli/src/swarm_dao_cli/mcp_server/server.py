"""What the server does with each request."""

import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from swarm_dao_cli.host.places import Places
from swarm_dao_cli.wiring import wire
from swarm_dao_core import tools
from swarm_dao_core.advice import Reply
from swarm_dao_core.errors import os_words
from swarm_dao_core.operations.context import Context

from . import person
from .call import Call
from .wire import Request, Wire

_INSTRUCTIONS = (
    "Before a significant or risky change, put it to the review panel with dao_decide. "
    "If a call times out, its work is kept: dao_help says how to go on."
)
_CAPABILITIES = types.ServerCapabilities(tools=types.ToolsCapability(list_changed=True))
_SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
_CLEAN_UP_SECONDS, _HEARTBEAT_SECONDS = 10, 15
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


class Server:
    """Serves one client. Each call of a tool runs in a thread of its own; all else is answered at once."""

    def __init__(self, places: Places, line: Wire, *, core: bool) -> None:
        self._places, self._wire, self._core = places, line, core
        self._identity = types.Implementation(name="swarm-dao", version=version("swarm-dao"))
        self._declared: object = None  # the client's capabilities, if it shook hands
        self._listeners: set[types.RequestId | None] = set()
        self._listed: list[tools.Tool] | None = None
        self._calls: dict[Call, threading.Thread] = {}
        self._cuts: list[str] = []
        self._methods: dict[str, Callable[[Request], types.Result | None]] = {
            "initialize": self._initialize,
            "server/discover": self._discover,
            "ping": lambda _request: types.EmptyResult(),
            "subscriptions/listen": self._listen,
            "tools/list": self._list,
            "tools/call": self._call,
        }

    def take(self, request: Request) -> None:
        if request.id is None:
            if request.method == "notifications/cancelled":
                self._cancel(request.params.get("requestId"))
        elif request.version is not None and not request.modern:
            versions = {"supported": list(MODERN_PROTOCOL_VERSIONS), "requested": str(request.version)}
            self._wire.refuse(request, types.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version.", versions)
        elif request.method not in self._methods:
            self._wire.refuse(request, types.METHOD_NOT_FOUND, "This server has only tools.")
        else:
            try:
                if result := self._methods[request.method](request):
                    self._wire.answer(request, result)
            except ValidationError as error:
                faults = (f"{'.'.join(map(str, it['loc']))}: {it['msg']}." for it in error.errors())
                self._wire.refuse(request, types.INVALID_PARAMS, " ".join(faults))
            except OSError as error:
                self._wire.refuse(request, types.INTERNAL_ERROR, os_words(error))

    def stop(self) -> None:
        """Interrupt the calls as Ctrl-C would, and give them time to clean up."""
        calls, deadline = self._calls.copy(), time.monotonic() + _CLEAN_UP_SECONDS
        for call in calls:
            call.interrupted.set_result(None)
        for thread in calls.values():
            thread.join(max(deadline - time.monotonic(), 0))

    def _initialize(self, request: Request) -> types.Result:
        asked = types.InitializeRequestParams.model_validate(request.params).protocol_version
        self._declared = request.params["capabilities"]
        return types.InitializeResult(
            protocol_version=asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION,
            capabilities=_CAPABILITIES,
            server_info=self._identity,
            instructions=_INSTRUCTIONS,
        )

    def _discover(self, _request: Request) -> types.Result:
        return types.DiscoverResult(
            _meta={types.SERVER_INFO_META_KEY: self._identity.model_dump(exclude_none=True)},
            supported_versions=list(MODERN_PROTOCOL_VERSIONS),
            capabilities=_CAPABILITIES,
            instructions=_INSTRUCTIONS,
        )

    def _listen(self, request: Request) -> None:
        """The request stays open, and names each notification."""
        wanted = types.SubscriptionsListenRequestParams.model_validate(request.params).notifications.tools_list_changed
        granted = types.SubscriptionsAcknowledgedNotificationParams(
            _meta={_SUBSCRIPTION: request.id}, notifications=types.SubscriptionFilter(tools_list_changed=wanted or None)
        )
        self._wire.notify("subscriptions/acknowledged", granted)
        if wanted:
            self._listeners.add(request.id)

    def _can_ask_person(self, request: Request) -> bool:
        own = request.meta.get(types.CLIENT_CAPABILITIES_META_KEY)
        return person.shows_forms(own if request.modern else self._declared)

    def _offered(self, *, can_ask_person: bool) -> list[tools.Tool]:
        return tools.offered(wire(Context, self._places), can_ask_person=can_ask_person, core=self._core)

    def _list(self, request: Request) -> types.Result:
        self._listed = self._offered(can_ask_person=self._can_ask_person(request))
        return types.ListToolsResult(tools=[_described(tool) for tool in self._listed])

    def _announce_new_tools(self, call: Call) -> None:
        if self._listed in (None, offered := self._offered(can_ask_person=call.can_ask_person)):
            return
        self._listed = offered
        if self._declared is not None:
            self._wire.notify("tools/list_changed", types.NotificationParams())
        for listener in self._listeners.copy():
            self._wire.notify("tools/list_changed", types.NotificationParams(_meta={_SUBSCRIPTION: listener}))

    def _call(self, request: Request) -> types.Result | None:
        params = types.CallToolRequestParams.model_validate(request.params)
        if params.request_state is None:
            call = Call(self._places, self._wire, request, can_ask_person=self._can_ask_person(request))
            thread = self._calls[call] = threading.Thread(target=self._run, args=(call, params.arguments), daemon=True)
            thread.start()
        elif not any(call.take_answer(request, params) for call in self._calls.copy()):
            lapsed = Reply("That form has lapsed, so the answer was not recorded.", "Call the tool again.")
            return _result(str(lapsed), failed=True)
        return None

    def _run(self, call: Call, arguments: dict[str, Any] | None) -> None:
        dao, failed = wire(Context, self._places, call), True
        work = partial(tools.call, dao, call.name, arguments, can_ask_person=call.can_ask_person, core=self._core)
        try:
            # Some hosts give up on a call that is silent for too long.
            with call.repeating(partial(call.tell, "Still working."), _HEARTBEAT_SECONDS):
                result = call.family.run(work)
            text, failed = result.text, result.error is not None
            self._announce_new_tools(call)
        except KeyboardInterrupt:
            text = "The server was stopped. What was already received is kept."
        except OSError as error:
            text = str(Reply(os_words(error), "Mend that and try again."))
        except Exception as error:  # noqa: BLE001 - the client is waiting, and must hear of any fault
            traceback.print_exc()
            text = f"swarm-dao met a fault of its own ({type(error).__name__}). The host's log has the traceback."
        finally:
            call.family.end()
        cuts = self._cuts.copy()
        notes = dict.fromkeys([*call.notes, *[_KEYS_ARE_WITHHELD] * (_SAVE_A_KEY in text), *cuts])
        if call.finish(_result(text + "".join(f"\n\nNote: {note}" for note in notes), failed=failed)):
            del self._cuts[: len(cuts)]
        del self._calls[call]

    def _cancel(self, request_id: object) -> None:
        self._listeners = {listener for listener in self._listeners if listener != request_id}
        for call in self._calls.copy():
            if (request := call.request) and request.id == request_id:
                call.cancel()
                call.family.end()
                if step := _AFTER_A_CUT.get(call.name):  # nobody will read its own result, so the next one says it
                    self._cuts.append(
                        f"An earlier {call.name} was cancelled, or timed out. If it is still wanted: {step}"
                    )


def _described(tool: tools.Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=tool.destructive)
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)


def _result(text: str, *, failed: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def serve(places: Places, *, core: bool = False) -> None:
    """Answer one client until it closes our standard input, or we are interrupted."""
    line = Wire.on_standard_streams()
    server = Server(places, line, core=core)
    try:
        for request in line.requests():
            server.take(request)
    finally:
        server.stop()

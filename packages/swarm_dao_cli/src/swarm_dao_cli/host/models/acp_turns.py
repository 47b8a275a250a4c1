"""Our side of the Agent Client Protocol: gathering an agent's reply, and answering its requests."""

import asyncio
from collections.abc import Mapping
from typing import Any

import attrs
from acp.schema import AllowedOutcome, DeniedOutcome, PermissionOption, RequestPermissionResponse, ToolCallUpdate

from swarm_dao_core import limits
from swarm_dao_core.errors import ModelError
from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.panel.question import Answer

from .acp_limits import WRITING, Limits
from .acp_usage import usage_of
from .dialects import amount
from .failures import declined, too_long


class TurnFailedError(Exception):
    """The turn ended as usual, but its text is the agent's error."""


class Turn:
    """One prompt in one session. `fault` is set when there is no point in waiting for its end."""

    def __init__(self, allowed: Limits) -> None:
        self.fault: asyncio.Future[ModelError] = asyncio.get_running_loop().create_future()
        self.spent: list[Usage] = []
        self.refused = False
        self._has_failed = False
        self._so_far: Mapping[str, Any] = {}
        self._limits = allowed
        self._calls: dict[str, dict[str, Any]] = {}
        self._text = ""
        self._after_tool = False
        self._cost: float | None = None

    def hear(self, update: Mapping[str, Any]) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                # What it said before using a tool was commentary, not its reply.
                self._text, self._after_tool = ("" if self._after_tool else self._text) + text, False
                if len(self._text) > limits.DOCUMENT_BYTES:
                    self._fail(too_long())
            case {"sessionUpdate": "tool_call" | "tool_call_update" as news}:
                self._after_tool |= news == "tool_call"
                call = self.call(update)
                if call.get("kind") in WRITING and call.get("status") == "completed" and not self._limits.may_edit:
                    self._fail(
                        ModelError(
                            "The agent changed a file without permission, so its answer is not used.",
                            "Look at `git status`, and start the agent in its read-only mode.",
                        )
                    )
            case {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}:
                self._has_failed = self._after_tool = True
            case {"sessionUpdate": "usage_update"}:
                self._so_far = update.get("cumulativeUsage") or self._so_far
                if (cost := update.get("cost")) and cost["currency"] == "USD":
                    self._cost = amount(cost["amount"])

    def call(self, update: Mapping[str, Any]) -> dict[str, Any]:
        """All that is known of a tool call, of which each message gives only what changed."""
        known = self._calls.setdefault(update["toolCallId"], {})
        known.update(update)
        return known

    def answer(self, stop_reason: str) -> Answer:
        if stop_reason == "refusal":
            raise declined()
        if self._has_failed:
            raise TurnFailedError(self._text.strip())
        usage = total_usage(self.spent or [usage_of(self._so_far)])
        usage = attrs.evolve(usage, cost=self._cost or usage.cost)  # an agent that knows no price says 0
        return Answer(self._text, usage, cut_off=stop_reason != "end_turn")

    def _fail(self, error: ModelError) -> None:
        if not self.fault.done():
            self.fault.set_result(error)


class Turns:
    """The client that the SDK calls. It offers the agent no files and no terminal of ours."""

    def __init__(self, allowed: Limits) -> None:
        self._limits = allowed
        self._by_session: dict[str, Turn] = {}
        self._by_request: dict[int, Turn] = {}

    def begin(self, session_id: str) -> Turn:
        turn = self._by_session[session_id] = Turn(self._limits)
        return turn

    def overhear(self, message: Mapping[str, Any]) -> None:
        """Take the token counts that agents add to a prompt's result, which the SDK leaves out."""
        match message:
            case {"method": "session/prompt", "id": int(request), "params": {"sessionId": session_id}}:
                self._by_request[request] = self._by_session[session_id]
            case {"id": int(request), "result": {"usage": dict(tokens), **more}} if request in self._by_request:
                self._by_request[request].spent.append(usage_of(tokens, more.get("_meta")))

    async def session_update(self, session_id: str, update: Any, **_more: object) -> None:
        if turn := self._by_session.get(session_id):
            turn.hear(_plain(update))

    async def request_permission(
        self, session_id: str, tool_call: ToolCallUpdate, options: list[PermissionOption], **_more: object
    ) -> RequestPermissionResponse:
        turn = self._by_session.get(session_id)
        # Never "always", which some agents save in the user's own settings.
        wanted = "allow_once" if turn and self._limits.allows(turn.call(_plain(tool_call))) else "reject_once"
        if turn:
            turn.refused |= wanted == "reject_once"
        for option in options:
            if option.kind == wanted:
                return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=option.option_id))
        return RequestPermissionResponse(outcome=DeniedOutcome(outcome="cancelled"))


def _plain(model: Any) -> dict[str, Any]:
    return dict(model.model_dump(by_alias=True, exclude_none=True))

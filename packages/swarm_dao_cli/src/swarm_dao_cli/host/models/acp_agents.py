"""`acp:COMMAND`: an agent that speaks the Agent Client Protocol.

Seats that are asked together share one process, each in its own session. An agent is slow to start and large,
and several starting at once can lock each other out of its database.
"""

import asyncio
import logging
import threading
from collections.abc import Coroutine, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import acp
from acp.connection import StreamEvent
from acp.schema import Implementation, NewSessionResponse, TextContentBlock

from swarm_dao_cli.host.sandbox.agents import agent_launch, is_sandboxed, with_leave
from swarm_dao_cli.host.system.processes import Family, Launch, Tail, current_family, started
from swarm_dao_core.errors import ModelError
from swarm_dao_core.panel.question import Answer, Question
from swarm_dao_core.panel.remit import remit_of
from swarm_dao_opencode.agent import AGENT

from .acp_limits import Limits
from .acp_turns import Turn, TurnFailedError, Turns
from .coding_agents.codex import reading_tools
from .failures import agent_failure, last_words, timed_out

T = TypeVar("T")
_SIGN_IN, _BUSY = -32000, (-32003, -32004, 429)
_REFUSED = "That was not allowed. Go on without it."
_MOST_REFUSALS = 3
_STDERR_BYTES = 16 * 1024

logging.getLogger("acp").addHandler(logging.NullHandler())  # or it prints a traceback for each unknown message
_LOOP = asyncio.new_event_loop()
threading.Thread(target=_LOOP.run_forever, daemon=True).start()
_running: dict[tuple[Hashable, Limits, Family], "_Agent"] = {}
_joining = threading.Lock()


def ask_agent(command: str, question: Question, folder: Path, timeout: float, project: Path) -> Answer:
    allowed = Limits(folder, remit_of(question), is_sandboxed(question))
    tools = () if question.may_edit else reading_tools()
    launch = agent_launch(allowed.command(command), question, folder, project, allowed.variables(), read=tools)
    with _joined((command, question.confinement), launch, allowed) as agent:
        try:
            return _wait_for(asyncio.wait_for(agent.answer(question.prompt), timeout))
        except TimeoutError:
            raise timed_out(timeout) from None
        except acp.RequestError as error:
            said = f"The agent answered: {str(error).rstrip('.')}. {error.data or ''}"
            raise agent_failure(said, question, busy=error.code in _BUSY, signed_out=error.code == _SIGN_IN) from error
        except TurnFailedError as error:
            raise agent_failure(f"The agent failed: {error}", question) from error
        except (ConnectionError, ValueError) as error:  # the SDK's word for a message of the wrong shape
            raise ModelError(
                f"The agent stopped, or does not speak ACP. {last_words(agent.stderr.text())}",
                with_leave("Check that the command starts it in ACP mode.", question),
            ) from error


@contextmanager
def _joined(same: Hashable, launch: AbstractContextManager[Launch], allowed: Limits) -> Iterator["_Agent"]:
    key = (same, allowed, current_family())
    with _joining:
        agent = _running[key] = _running.get(key) or _Agent(launch, allowed)
        agent.users += 1
    try:
        yield agent
    finally:
        with _joining:
            agent.users -= 1
            last = not agent.users and _running.pop(key)
        if last:
            agent.close()


def _wait_for(work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(work, _LOOP).result()


class _Agent:
    """One running process."""

    def __init__(self, launch: AbstractContextManager[Launch], allowed: Limits) -> None:
        self.users = 0
        self._limits = allowed
        self._turns = Turns(allowed)
        with ExitStack() as stack:
            self._child = stack.enter_context(started(stack.enter_context(launch), cwd=allowed.folder))
            self._stack = stack.pop_all()
        self.stderr = Tail(self._child.stderr, _STDERR_BYTES)
        self._name: asyncio.Task[str] | None = None
        _wait_for(self._connect())

    def close(self) -> None:
        with self._stack:
            _wait_for(self._disconnect())

    async def answer(self, prompt: str) -> Answer:
        self._name = self._name or asyncio.create_task(self._introduce())
        name = await asyncio.shield(self._name)
        options = self._limits.session_options()
        session = await self._link.new_session(cwd=str(self._limits.folder), mcp_servers=[], **options)
        mode = self._limits.safest_mode(_modes(session))
        if "opencode" in name.casefold() and mode != AGENT:
            raise ModelError("This OpenCode would not take the limits set for it.", "Update it, or use another model.")
        if mode and session.modes:
            await self._link.set_session_mode(session_id=session.session_id, mode_id=mode)
        elif mode:
            await self._link.set_config_option(session_id=session.session_id, config_id="mode", value=mode)
        turn = self._turns.begin(session.session_id)
        for text in (prompt, *[_REFUSED] * _MOST_REFUSALS):  # Codex ends its turn when a request is refused
            if (stop_reason := await self._prompt(session.session_id, turn, text)) != "cancelled" or not turn.refused:
                break
        return turn.answer(stop_reason)

    async def _prompt(self, session_id: str, turn: Turn, text: str) -> str:
        block = TextContentBlock(type="text", text=text)
        asking = asyncio.create_task(self._link.prompt(session_id=session_id, prompt=[block]))
        try:
            endings: list[asyncio.Future[Any]] = [asking, turn.fault]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            if turn.fault.done():
                raise turn.fault.result()
            return asking.result().stop_reason
        finally:
            if asking.cancel():
                with suppress(ConnectionError):
                    await self._link.cancel(session_id=session_id)

    async def _introduce(self) -> str:
        us = Implementation(name="swarm-dao", version="1")
        reply = await self._link.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=us)
        return reply.agent_info.name if reply.agent_info else ""

    async def _connect(self) -> None:
        reader = asyncio.StreamReader()
        self._output, _ = await _LOOP.connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), self._child.stdout
        )
        self._input, flow = await _LOOP.connect_write_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), self._child.stdin
        )
        self._writer = asyncio.StreamWriter(self._input, flow, None, _LOOP)
        self._link = acp.connect_to_agent(
            cast("acp.Client", self._turns), self._writer, reader, observers=[self._observe]
        )

    def _observe(self, event: StreamEvent) -> None:
        self._turns.overhear(event.message)

    async def _disconnect(self) -> None:
        if self._name:
            self._name.cancel()
        if not self._input.is_closing():
            self._input.abort()
        with suppress(ConnectionError):
            await self._link.close()
        self._output.close()


def _modes(session: NewSessionResponse) -> list[str]:
    if session.modes:
        return [mode.id for mode in session.modes.available_modes]
    offered = (
        option
        for setting in session.config_options or ()
        if setting.id == "mode"
        for option in getattr(setting, "options", ())
    )
    return [getattr(option, "value", "") for option in offered]

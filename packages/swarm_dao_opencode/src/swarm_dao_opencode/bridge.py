"""What the plugin can ask of the long-lived Python process beside it."""

import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarm_dao_core import tools
from swarm_dao_core.errors import DaoError, os_words
from swarm_dao_core.governance.ballot import total_usage
from swarm_dao_core.governance.config import Mode
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.enforcement.bearings import bearings
from swarm_dao_core.operations.enforcement.edits import require_allowed
from swarm_dao_core.operations.enforcement.guard import Guard
from swarm_dao_core.operations.metrics import measured
from swarm_dao_core.operations.signals import leave_trail
from swarm_dao_core.panel.remit import shareable
from swarm_dao_core.panel.routing import IMPLEMENTING
from swarm_dao_core.panel.suggest import suggest
from swarm_dao_core.text import count
from swarm_dao_core.tools.advice import for_tools
from swarm_dao_core.tools.catalogue import CATALOGUE

from .channel import Channel
from .edits import effect_of
from .generated import PROBE_VARIABLE
from .host import PANEL_AGENT, PANEL_PROMPT, OpenCodeHost, RunAgent
from .installer import Installer, Scope
from .tools import host_tools

PROTOCOL = 2
_LAST_WORDS_SECONDS = 3
_NUDGE = (
    "This project reviews larger changes with Swarm DAO. {reason} "
    "If it is more than a small edit, offer the user `dao_decide` before you start; otherwise carry on."
)


class Bridge:
    """Serves one plugin. `dao` is the project's DAO on the local host; OpenCode works in `folder`, under `root`.

    `local_notes` gives what the local host has had to tell the user since it was last asked.
    """

    def __init__(
        self,
        channel: Channel,
        dao: Context,
        *,
        root: Path,
        folder: Path,
        installer_for: Callable[[Scope], Installer],
        seat_models: Callable[[], Mapping[str, str]],
        run_agent: RunAgent,
        local_notes: Callable[[], list[str]],
    ) -> None:
        self._seat_models, self._run_agent, self._local_notes = seat_models, run_agent, local_notes
        self._channel, self._dao, self._root, self._folder = channel, dao, root, folder
        self._own_tools = host_tools(installer_for)
        self._tools = {tool.name: tool for tool in (*CATALOGUE, *self._own_tools)}
        self._guard = Guard(dao)
        self._running: dict[int, tuple[OpenCodeHost, threading.Thread]] = {}
        self._nudged: set[str] = set()

    def serve(self) -> None:
        """Answer until the plugin hangs up or we are interrupted, then interrupt whatever is still running."""
        handlers = (self.hello, self.loaded, self.tool, self.stop, self.guard, self.seat_reads)
        hooks = {
            hook.__name__: measured(self._dao, hook=hook.__name__)(hook)
            for hook in (self.message, self.edited, self.idle)
        }
        try:
            self._channel.serve({**{handler.__name__: handler for handler in handlers}, **hooks})
        finally:
            running = list(self._running.values())
            for host, _ in running:
                host.stop()
            for _, thread in running:
                thread.join(_LAST_WORDS_SECONDS)

    def hello(self) -> dict[str, object]:
        """OpenCode takes its tools once, so it gets them all, and hides those that this project has no use for."""
        listed = [{"name": t.name, "description": t.description, "schema": t.schema} for t in self._tools.values()]
        return {"tools": listed, "hidden": self._hidden(), "agents": {PANEL_AGENT: PANEL_PROMPT}}

    def loaded(self) -> None:
        """OpenCode has taken the hooks. `doctor` may be waiting to hear so."""
        if probe := os.environ.get(PROBE_VARIABLE):
            Path(probe).touch()

    def _hidden(self) -> list[str]:
        offered = tools.offered(self._dao, host_tools=self._own_tools, can_ask_person=True)
        return sorted(self._tools.keys() - {tool.name for tool in offered})

    def tool(self, call: int, name: str, arguments: dict[str, Any]) -> dict[str, object]:
        local, route = self._dao.host, self._dao.project.route
        host = OpenCodeHost(
            self._channel, call, local, seat_models=self._seat_models, route=route, run_agent=self._run_agent
        )
        self._running[call] = host, threading.current_thread()
        try:
            dao = Context(self._dao.store, host, self._dao.project)
            result = tools.call(dao, name, arguments, host_tools=self._own_tools, can_ask_person=True)
            text, failed = result.text, result.error is not None
        except KeyboardInterrupt:
            text, failed = "Stopped. What was already received is kept.", True
        except OSError as error:
            text, failed = os_words(error), True
        finally:
            del self._running[call]
        notes = [*dict.fromkeys(host.notes + self._local_notes()), *([_spending(host)] if host.spent else [])]
        return {"text": "\n\n".join([*notes, text]), "failed": failed, "hidden": self._hidden()}

    def stop(self, call: int) -> None:
        if running := self._running.get(call):
            running[0].stop()

    def guard(self, tool: str, arguments: object) -> str | None:
        """Why OpenCode may not make this tool call, or None."""
        try:
            with measured(self._dao, hook="guard"):
                effect = effect_of(tool, arguments, self._folder, self._dao.project.watch)
                require_allowed(self._dao, self._guard, effect)
        except DaoError as error:
            return f"Swarm DAO refused this: {error.cause} {for_tools(error.next_step, self._tools)}"
        return None

    def seat_reads(self, path: str) -> str | None:
        """Why a seat may not read this, or None. It works in the checkout, but sees no more than a brief could."""
        real = Path(os.path.realpath(self._folder / path))
        if real.is_relative_to(self._root):
            name = real.relative_to(self._root).as_posix()
            if real.is_dir() or (shareable([name]) and name in self._dao.project.files()):
                return None
        return "Swarm DAO refused this: a seat reads only the project's files that are neither secret nor ignored."

    def message(self, session: str, text: str) -> dict[str, object]:
        """A user wrote `text`. In suggest mode, a session's first message that calls for it gets a nudge."""
        nudge = None
        with suppress(DaoError):
            fresh = session not in self._nudged and "dao_" not in text  # one that names a tool needs no hint
            if fresh and settings.config(self._dao).mode is Mode.SUGGEST and (found := suggest(text)):
                self._nudged.add(session)
                nudge = _NUDGE.format(reason=found.reason)
            elif settings.config(self._dao).mode is Mode.ENFORCE:  # a nudge lasts for one message
                nudge = bearings(self._dao)
        return {"nudge": nudge, "hidden": self._hidden()}

    def edited(self, session: str, tool: str, arguments: object) -> None:  # noqa: ARG002
        effect = effect_of(tool, arguments, self._folder, self._dao.project.watch)
        paths = map(Path, map(os.path.realpath, effect.paths))
        inside = tuple(path.relative_to(self._root).as_posix() for path in paths if path.is_relative_to(self._root))
        for path in inside:
            leave_trail(self._dao, edited=path, stance=_default_stance())

    def idle(self, session: str) -> None:  # noqa: ARG002
        leave_trail(self._dao, stance=_default_stance())


def _default_stance() -> str:
    return os.environ.get("STIGMERGY_DEFAULT_STANCE", "").strip() or IMPLEMENTING


def _spending(host: OpenCodeHost) -> str:
    """OpenCode leaves all of these out of the cost that it shows for the session."""
    total = total_usage([usage for usages in host.spent.values() for usage in usages])
    tokens = count((total.input_tokens or 0) + (total.output_tokens or 0), "token")
    cost = "cost unknown" if total.cost is None else f"${total.cost:.4f}"
    ran = " and ".join(count(len(usages), kind) for kind, usages in host.spent.items())
    return f"Ran {ran}: {tokens}, {cost}."

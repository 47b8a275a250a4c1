"""`swarm-dao-hook HOST`, which a coding host runs at its start and before each edit or shell command.

It is a new process each time, so it loads only what the call needs.
"""

import _thread
import gc
import json
import os
import re
import sys
import time
from contextlib import suppress

from swarm_dao_cli.host.enforcement.quick_guard import QuickGuard, config_of, project_around
from swarm_dao_core.advice import Command, Option, reworded
from swarm_dao_core.enforcement.effect import Effect, may_enforce
from swarm_dao_core.errors import DaoError
from swarm_dao_core.text import one_line

from . import payloads
from .all_hosts import HOSTS
from .coding_host import SERVER, CodingHost, Json

# ruff: noqa: PLC0415

PATIENCE_SECONDS = 40  # a new clone's first critical edit waits for the index


def main() -> None:
    gc.disable()
    host = HOSTS.get(sys.argv[1]) if len(sys.argv) == 2 else None  # noqa: PLR2004
    if host is None:
        sys.exit(f"Usage: swarm-dao-hook {'|'.join(HOSTS)}\nA coding host runs this. `swarm-dao install` sets it up.")
    hook = Hook(host)
    # Every host goes ahead when a hook overruns its limit, so ours must answer first.
    _thread.start_new_thread(_give_up, (hook,))
    _leave(hook.answer(sys.stdin.buffer.read()))


def _give_up(hook: "Hook") -> None:
    time.sleep(PATIENCE_SECONDS)
    _leave(hook.unable(f"no answer in {PATIENCE_SECONDS} seconds"))


def _leave(answer: Json) -> None:
    sys.stdout.write(json.dumps(answer))
    sys.stdout.flush()
    os._exit(0)


class Hook:
    """One run of the hook."""

    def __init__(self, host: CodingHost) -> None:
        self._host = host
        self._payload: Json = {}
        self._places = [os.environ.get("CLAUDE_PROJECT_DIR") or "."]  # Gemini CLI sets it too

    def answer(self, sent: bytes) -> Json:
        """An empty answer leaves the call to the host's own rules."""
        try:
            self._payload = dict(json.loads(sent))
            self._places.append(payloads.folder_of(self._payload))
            return self._greet() if payloads.starts_session(self._payload) else self._judge()
        except DaoError as error:
            return self._say(f"Swarm DAO refused this: {reworded(error.message, self._word)}")
        except Exception as error:  # noqa: BLE001 - every host takes a crash for a yes
            return self.unable(f"{type(error).__name__}: {one_line(str(error))}")

    def _word(self, part: Command | Option) -> str:
        """The tool works where the command may not: a host's sandbox can make .git read-only for its shell."""
        if isinstance(part, Command) and part.name == "decide" and any(map(self._has_server, self._roots())):
            return f"the tool `dao_decide` (if you lack it, {part})"
        return str(part)

    def _has_server(self, root: str) -> bool:
        with suppress(OSError), open(os.path.join(root, self._host.servers_file), "rb") as file:  # noqa: PTH118, PTH123
            return bool(re.search(rf'"{SERVER}"\s*:|\[mcp_servers\.{SERVER}\]'.encode(), file.read()))
        return False

    def unable(self, why: str) -> Json:
        if not any(may_enforce(config_of(root)) for root in self._roots()):
            return {}
        return self._say(f"Swarm DAO is in enforce mode, and its guard failed ({why}). Run `swarm-dao doctor`.")

    def _say(self, text: str) -> Json:
        wording = payloads.greeting if payloads.starts_session(self._payload) else payloads.denial
        return wording(self._host, self._payload, text)

    def _roots(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(project_around, self._places))))

    def _greet(self) -> Json:
        if not (roots := self._roots()):
            return {}

        from swarm_dao_core.operations.enforcement.bearings import bearings

        try:
            return self._say(bearings(QuickGuard(roots[-1]).dao))
        except DaoError as error:
            return self._say(f"Swarm DAO cannot read this project: {one_line(error.message, 400)}")

    def _judge(self) -> Json:
        call = payloads.call_of(self._payload)
        effect = Effect(call.edited, approves=False)
        if call.line:
            from swarm_dao_cli.host.enforcement.watch import DiskWatch
            from swarm_dao_core.enforcement.shell import effect_of

            effect = effect_of([], [(call.line, call.folder)], DiskWatch(call.folder))
        if effect.paths or effect.approves:
            # An edit can reach into another project, such as one in a subfolder.
            self._places += dict.fromkeys(os.path.dirname(path) for path in effect.paths)  # noqa: PTH120
            guards = [QuickGuard(root) for root in self._roots()]
            # The session's own checkout answers for its project's other worktrees, whose record may be behind.
            for guard in {guard.project: guard for guard in reversed(guards)}.values():
                guard.require_allowed(effect)
        return {}

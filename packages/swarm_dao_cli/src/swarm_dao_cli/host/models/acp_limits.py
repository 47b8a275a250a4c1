"""A remit in the Agent Client Protocol's terms."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from swarm_dao_cli.host.sandbox.installations import words_of
from swarm_dao_core.panel.remit import Ability, Remit, shareable
from swarm_dao_core.sandbox.sign_ins import agent_of
from swarm_dao_core.text import squash
from swarm_dao_opencode.agent import AGENT, CONFIG_VARIABLE, agent_variables, settings_in
from swarm_dao_opencode.permissions import denials, only

from .coding_agents import claude, codex, gemini

WRITING = frozenset({"edit", "delete", "move"})
_CODEX_CONFIG = "CODEX_CONFIG"
_NEEDS = {"search": Ability.SEARCH, "execute": Ability.RUN, "fetch": Ability.WEB}
_PATH_KEYS = {"path", "filepath", "cwd", "workdir", "parentdir", "source", "destination"}


class Limits(NamedTuple):
    """Where an agent works, and what it may do there."""

    folder: Path
    remit: Remit
    sandboxed: bool = False

    @property
    def may_edit(self) -> bool:
        return Ability.EDIT in self.remit

    def allows(self, call: Mapping[str, Any]) -> bool:
        """Whether to permit a tool call, given as the protocol's own object."""
        kind, paths = call.get("kind"), [(self.folder / path).resolve() for path in _paths_in(call)]
        if not all(path.is_relative_to(self.folder) for path in paths):
            return False
        inside = [path.relative_to(self.folder).as_posix() for path in paths]
        if kind == "read":
            return self.may_edit or (bool(paths) and shareable(inside) == inside)
        if kind in WRITING:
            return self.may_edit and bool(paths) and not any(".git" in path.casefold().split("/") for path in inside)
        return kind == "think" or _NEEDS.get(str(kind)) in self.remit

    def safest_mode(self, offered: Iterable[str]) -> str | None:
        """The mode that holds the agent to its remit, whatever the user has made its usual one."""
        known = set(offered)
        return next((mode for mode in (AGENT, self._codex_mode, "default") if mode in known), None)

    @property
    def _codex_mode(self) -> str:
        return codex.mode(may_edit=self.may_edit, sandboxed=self.sandboxed).replace("danger-", "agent-")

    def variables(self) -> dict[str, str]:
        """What the agents would do without asking is taken from them here. Other programs ignore these."""
        permissions = denials(self.remit) if self.may_edit else only(self.remit)
        users, ours = settings_in(_CODEX_CONFIG), codex.limits(self.remit, self.folder, sandboxed=self.sandboxed)
        if isinstance(users.get("features"), dict):
            ours["features"] = users["features"] | ours["features"]
        # Without the sandbox, signing in by a key would save it among the user's files.
        has_key = self.sandboxed and any(map(os.environ.get, ("CODEX_API_KEY", "OPENAI_API_KEY")))
        return {
            **agent_variables(settings_in(CONFIG_VARIABLE), permissions),
            **claude.NO_ATTACHMENTS,
            **({"DEFAULT_AUTH_REQUEST": json.dumps({"methodId": "api-key"})} if has_key else {}),
            _CODEX_CONFIG: json.dumps(users | ours),
            "INITIAL_AGENT_MODE": self._codex_mode,
        }

    def command(self, given: str) -> str:
        """Gemini takes its limits only as an option."""
        if Ability.WEB in self.remit or agent_of(words_of(given)) != "gemini":
            return given
        policy = gemini.WITHOUT_WEB if self.may_edit else gemini.ONLY_READING
        return f"{given.rstrip()} --admin-policy {shlex.quote(str(policy))}"

    def session_options(self) -> dict[str, Any]:
        """Claude's adapter takes them with each session. A project's settings could allow what we would refuse."""
        options: dict[str, Any] = {} if self.may_edit else {"tools": claude.READING_TOOLS, "strictMcpConfig": True}
        if Ability.WEB not in self.remit:
            options["disallowedTools"] = claude.WEB_TOOLS
        return {"claudeCode": {"options": options}}


def _paths_in(call: Mapping[str, Any]) -> Iterator[str]:
    for part in (call.get("rawInput"), *call.get("locations", ()), *call.get("content", ())):
        if isinstance(part, dict):
            yield from (value for key, value in part.items() if squash(key) in _PATH_KEYS and isinstance(value, str))

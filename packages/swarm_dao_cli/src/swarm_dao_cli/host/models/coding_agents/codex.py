"""Codex CLI: `codex exec`."""

import json
import os
import re
import sys
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarm_dao_cli.host.models.dialects import count
from swarm_dao_cli.host.sandbox.installations import named_in
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.panel.remit import Ability, Remit, remit_of
from swarm_dao_core.sandbox.sign_ins import CODEX_SETTINGS

from .protocol import Call, Event, Outcome, Start, priced

TITLE = "Codex"
SIGN_IN = "Sign in with `codex login`, or set CODEX_API_KEY"
_READING_TOOLS = (os.path.realpath(sys.executable), "-I", "-S", str(Path(__file__).with_name("reading_tools.py")))
_NEVER = ("apps", "plugins", "hooks")  # its apps reach the user's forge
_ONLY_FOR_WORK = ("shell_tool", "view_image", "multi_agent", "image_generation")
_NAMES_ITS_MODEL = {"RUST_LOG": "codex_exec=info"}  # no event does


def start(call: Call) -> Start:
    question = call.question
    settings = limits(remit_of(question), call.folder, sandboxed=call.sandboxed) | {"approval_policy": "never"}
    words = ["exec", "--json", "--ephemeral", "--skip-git-repo-check"]
    words += [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]
    words += ["--sandbox", mode(may_edit=question.may_edit, sandboxed=call.sandboxed)]
    words += ["--model", call.model] if call.model else []
    words += ["--output-schema", call.file("schema.json", json.dumps(question.schema))] if question.schema else []
    return Start([*words, "-"], question.prompt, _NAMES_ITS_MODEL, () if question.may_edit else reading_tools())


def mode(*, may_edit: bool, sandboxed: bool) -> str:
    """Its own sandbox often cannot start inside ours, and a worker could then run nothing."""
    if not may_edit:
        return "read-only"
    return "danger-full-access" if sandboxed else "workspace-write"


def limits(remit: Remit, folder: Path, *, sandboxed: bool) -> dict[str, Any]:
    """A remit as settings. Its only way to read is a shell, which sees its sign-in, so a reader gets our tools."""
    settings: dict[str, Any] = {"features": dict.fromkeys(_NEVER, False)}
    if Ability.WEB not in remit:
        settings["web_search"] = "disabled"
    if Ability.EDIT in remit:
        return settings
    program, *words = _READING_TOOLS
    ours = {"command": program, "args": [*words, str(folder)], "required": True, "omit_tools_from": ["deferred"]}
    others = {} if sandboxed else {name: {"enabled": False} for name in _users_servers()}
    settings["features"] |= dict.fromkeys(_ONLY_FOR_WORK, False)
    servers = others | {"clean_copy": ours | {"default_tools_approval_mode": "approve"}}
    return settings | {"mcp_servers": servers, "sandbox_mode": "read-only", "notify": [], "agents": {"enabled": False}}


def reading_tools() -> list[Path]:
    """What the sandbox must show for those tools to start."""
    return [Path(path) for path in named_in(list(_READING_TOOLS))]


def _users_servers() -> list[str]:
    with suppress(OSError, ValueError), Path(CODEX_SETTINGS.outside(str(Path.home()), os.environ)).open("rb") as file:
        return list(tomllib.load(file).get("mcp_servers", ()))
    return []


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def outcome(events: Sequence[Event], stderr: str) -> Outcome:
    text = error = ""
    for event in events:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(said)}}:
                text = said
            case {"type": "error", "message": str(said)} | {"type": "turn.failed", "error": {"message": str(said)}}:
                error = said
            case {"type": "turn.completed", "usage": dict(tokens)}:
                model = re.search(r'SessionConfiguredEvent .*?\bmodel: "([^"]+)"', stderr)
                usage = Usage(
                    input_tokens=count(tokens.get("input_tokens")),
                    output_tokens=count(tokens.get("output_tokens")),
                    cached_tokens=count(tokens.get("cached_input_tokens")),
                )
                written = count(tokens.get("cache_write_input_tokens")) or 0
                return Outcome(text, priced(f"openai/{model[1]}", usage, written) if model else usage)
    return Outcome(error=error)

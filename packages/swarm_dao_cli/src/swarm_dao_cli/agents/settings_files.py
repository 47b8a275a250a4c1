"""What we put in a host's settings, as functions from a file's text to its new text. No file is an empty text."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from swarm_dao_cli.host.system.files import read_input
from swarm_dao_core import limits
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.own_paths import CONFIG_PATH
from swarm_dao_core.text import one_line, unix_lines

from . import json_text
from .coding_host import SERVER, SERVER_COMMAND, CodingHost, Json

HOOK_PROGRAM = "swarm-dao-hook"
_START = "SessionStart"
_HOST_SECONDS = 60  # longer than `timeout` below, which is longer than the hook's own patience
# Every host goes ahead when a hook crashes, hangs or is missing, and denies on exit 2 with a reason.
# An agent that Swarm DAO started itself is held to its scope by the engine.
_GUARD = (
    '[ -z "$SWARM_DAO_AGENT" ] || exit 0; '
    "$(command -v timeout >/dev/null && echo timeout 45) {program} {host} && exit; "
    'cd "$CLAUDE_PROJECT_DIR" 2>/dev/null; until [ -e {config} ] || [ . -ef .. ]; do cd .. || break; done; '
    "cat {config} 2>/dev/null | LC_ALL=C tr -cd A-Za-z | grep -qi modeenforc || exit 0; "
    "echo Swarm DAO is in enforce mode, and {program} is missing or failed. "
    "A person must install it: clone the Swarm DAO repository, and run uv tool install . or pip install . there. "
    "If it is installed, run swarm-dao doctor. >&2; exit 2"
)
_GREETING = "{program} {host} 2>/dev/null || true"
_BEGIN, _END = "# Added by `swarm-dao install`.", "# End of what `swarm-dao install` added."
_BLOCK = re.compile(rf"(?:\r?\n)?{re.escape(_BEGIN)}.*?{re.escape(_END)}(?:\r?\n)?", re.DOTALL)


class Part(NamedTuple):
    """Our part of one file."""

    file: str
    put: Callable[[str], str]
    take: Callable[[str], str]


def parts_of(host: CodingHost) -> list[Part]:
    hooks = Part(host.hooks_file, lambda text: _with_hooks(text, host), lambda text: _without_hooks(text, host))
    if host.servers_file.endswith(".toml"):
        server = Part(host.servers_file, lambda text: _with_table(text, host), _without_table)
    else:
        server = Part(host.servers_file, lambda text: _with_server(text, host), _without_server)
    skill = Path(__file__).with_name("skill.md").read_text("utf-8")
    return [hooks, server, whole_file(f"{host.skills_folder}/swarm-dao/SKILL.md", skill)]


def whole_file(file: str, ours: str) -> Part:
    """A file that is all ours. One that a person wrote or edited is left alone."""
    return Part(file, lambda text: text or ours, lambda text: "" if unix_lines(text) == ours else text)


def text_in(file: Path) -> str:
    data = read_input(file) if file.exists() else b""
    limits.check_size(str(file), data, limits.DOCUMENT_BYTES)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text (byte {error.start}).", "Save it as UTF-8.") from error


def unreadable(file: Path, error: Exception) -> InputError:
    return InputError(f"{file} cannot be used: {one_line(str(error))}.", "Mend it there, and try again.")


def settings_in(file: Path) -> Json:
    try:
        return _toml(text_in(file)) if file.suffix == ".toml" else _json(text_in(file))
    except (ValueError, RecursionError) as error:
        raise unreadable(file, error) from error


def setting(settings: object, *path: str) -> Any:
    for name in path:
        settings = settings.get(name) if isinstance(settings, dict) else None
    return settings


def unread_form(host: CodingHost, text: str) -> str:
    """What in a JSON file keeps this host from reading it, if anything."""
    if text.startswith("\ufeff") and not host.reads_bom:
        return "a byte order mark"
    if json_text.has_spare_comma(text):
        return "a trailing comma"
    return "comments" if json_text.has_comments(text) and not host.reads_comments else ""


def _json(text: str) -> Json:
    settings = json_text.value_of(_or_empty(text))
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")  # noqa: TRY004 - as for any other fault in the text
    return settings


def _or_empty(text: str) -> str:
    return text if text.strip("\ufeff \r\n\t") else "{}\n"


def _toml(text: str) -> Json:
    return tomllib.loads(text.removeprefix("\ufeff"))


def hook_groups(host: CodingHost) -> dict[str, Json]:
    """By event. A host may run a command in the user's own shell, so each names `sh`."""

    def handlers(script: str) -> list[Json]:
        line = shlex.join(["sh", "-c", script.format(program=HOOK_PROGRAM, host=host.name, config=CONFIG_PATH)])
        return [{"type": "command", "command": line, "timeout": _HOST_SECONDS * host.ticks_a_second}]

    return {host.event: {"matcher": host.tools, "hooks": handlers(_GUARD)}, _START: {"hooks": handlers(_GREETING)}}


def our_handlers(settings: Json) -> Iterator[tuple[str, int, int]]:
    """The event, group and place in the group of each hook that runs our program."""
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = setting(group, "hooks")
            for place, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if HOOK_PROGRAM in str(setting(handler, "command")):
                    yield event, number, place


def has_hooks(settings: Json, host: CodingHost) -> bool:
    """Whether they are as this release writes them. The user may have put their own in our groups."""
    groups = [(event, settings["hooks"][event][number], place) for event, number, place in our_handlers(settings)]
    found = {event: group | {"hooks": [group["hooks"][place]]} for event, group, place in groups}
    return found == hook_groups(host)


def _with_hooks(text: str, host: CodingHost) -> str:
    if has_hooks(_json(text), host):
        return text
    text = _or_empty(_without_hooks(text, host))
    for event, group in hook_groups(host).items():
        text = json_text.added(text, ("hooks", event), group)
    for name, value in host.variables:
        if setting(_json(text), "env", name) is None:
            text = json_text.added(text, ("env",), value, key=name)
    return text


def _without_hooks(text: str, host: CodingHost) -> str:
    for name, value in host.variables if any(our_handlers(_json(text))) else ():
        if setting(_json(text), "env", name) == value:
            text = json_text.removed(text, ("env", name))
    while found := next(our_handlers(settings := _json(text)), None):
        event, number, place = found
        alone = len(settings["hooks"][event][number]["hooks"]) == 1
        text = json_text.removed(text, ("hooks", event, number, *(() if alone else ("hooks", place))))
    return text


def _needs_server(present: object) -> bool:
    """The user's own entry for our server stays as it is."""
    if present is not None and not re.search("swarm[-_]dao", str(present)):
        raise ValueError(f'it has another MCP server named "{SERVER}", which needs a new name')
    return present is None


def _with_server(text: str, host: CodingHost) -> str:
    if not _needs_server(setting(_json(text), "mcpServers", SERVER)):
        return text
    entry = {"command": SERVER_COMMAND[0], "args": SERVER_COMMAND[1:], **host.server}
    return json_text.added(_or_empty(text), ("mcpServers",), entry, key=SERVER)


def _without_server(text: str) -> str:
    entry = setting(_json(text), "mcpServers", SERVER)
    ours = (setting(entry, "command"), setting(entry, "args")) == (SERVER_COMMAND[0], list(SERVER_COMMAND[1:]))
    return json_text.removed(text, ("mcpServers", SERVER)) if ours else text


def _with_table(text: str, host: CodingHost) -> str:
    if not _needs_server(setting(_toml(text), "mcp_servers", SERVER)):
        return text
    # As JSON, a script stays on one line, where git cannot change its line ends.
    lines = [_BEGIN, f"[mcp_servers.{SERVER}]", *(f"{key} = {json.dumps(it)}" for key, it in host.server.items()), _END]
    block = "\n" * bool(text) + "\n".join(lines) + "\n"
    text += block.replace("\n", "\r\n") if "\r\n" in text else block
    try:
        _toml(text)
    except ValueError as error:
        raise ValueError("mcp_servers is written in braces, and needs a [mcp_servers.NAME] for each") from error
    return text


def _without_table(text: str) -> str:
    if not (block := _BLOCK.search(text)):
        return text
    before, after = text[: block.start()], text[block.end() :]
    left = before + ("\n" if after and before and not before.endswith("\n") else "") + after
    expected = _toml(text)
    expected.get("mcp_servers", {}).pop(SERVER, None)
    if {"mcp_servers": {}} | _toml(left) != {"mcp_servers": {}} | expected:
        raise ValueError(f"your own settings are mixed with ours, so take [mcp_servers.{SERVER}] out by hand")
    return left

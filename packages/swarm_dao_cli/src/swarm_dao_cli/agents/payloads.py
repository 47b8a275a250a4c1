"""Reading what a host sends its hook. Cursor and Copilot run Claude Code's hooks, with payloads of their own."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from swarm_dao_core.enforcement.effect import patched_paths

from .coding_host import CodingHost, Json

# ruff: noqa: PTH109, PTH118 - pathlib is slow to load

_SHELLS = {"bash", "shell", "powershell", "monitor", "run_shell_command"}
_EDITORS = {"write", "edit", "multiedit", "notebookedit", "write_file", "replace", "apply_patch"}
_EDITORS |= {"delete", "create", "str_replace_editor"}
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "target_file")
_FOLDER_KEYS = ("dir_path", "working_directory", "workdir", "cwd")


class Call(NamedTuple):
    """A tool call: the absolute paths that it edits, or the shell line that it runs in `folder`."""

    folder: str
    edited: list[str]
    line: str


def starts_session(payload: Json) -> bool:
    return str(payload.get("hook_event_name")).casefold() == "sessionstart"


def folder_of(payload: Json) -> str:
    roots = payload.get("workspace_roots")
    return os.path.join(os.getcwd(), str(payload.get("cwd") or (roots[0] if roots else "")))


def call_of(payload: Json) -> Call:
    tool, given = payload.get("tool_name", payload.get("toolName")), payload.get("tool_input", payload.get("toolArgs"))
    if payload.get("hook_event_name") == "beforeShellExecution":
        tool, given = "shell", {"command": payload.get("command")}
    if not isinstance(tool, str):
        raise TypeError("the payload names no tool")
    if isinstance(given, str):  # Copilot sends JSON as text, or a bare patch
        with suppress(ValueError):
            given = json.loads(given)
    fields = given if isinstance(given, dict) else {"command": given}
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    folder, tool = folder_of(payload), tool.casefold()
    if tool in _SHELLS:
        folder = os.path.join(folder, next((texts[key] for key in _FOLDER_KEYS if key in texts), ""))
        return Call(folder, [], texts.get("command", ""))
    if tool not in _EDITORS or texts.get("command") == "view":
        return Call(folder, [], "")
    paths = patched_paths("\n".join(texts.values())) if tool == "apply_patch" else []
    paths += [texts[key] for key in _PATH_KEYS if key in texts]
    if not paths and tool != "apply_patch":
        raise TypeError(f"the call of {tool} names no path")
    spellings = (one for path in paths for one in dict.fromkeys([path, os.path.expanduser(path)]))  # noqa: PTH111
    return Call(folder, [os.path.join(folder, path) for path in spellings], "")


def denial(host: CodingHost, payload: Json, reason: str) -> Json:
    if _is_cursors(payload):
        return {"permission": "deny", "agent_message": reason, "user_message": reason}
    if _is_copilots(host, payload):
        return {"permissionDecision": "deny", "permissionDecisionReason": reason, **host.deny(reason)}
    return host.deny(reason)


def greeting(host: CodingHost, payload: Json, text: str) -> Json:
    if _is_cursors(payload):
        return {"additional_context": text}
    usual = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    return {"additionalContext": text, **usual} if _is_copilots(host, payload) else usual


def _is_cursors(payload: Json) -> bool:
    named = payload.get("hook_event_name") in ("preToolUse", "beforeShellExecution", "sessionStart")
    return "cursor_version" in payload or (named and "toolName" not in payload)


def _is_copilots(host: CodingHost, payload: Json) -> bool:
    return "toolName" in payload or (host.name == "claude" and "timestamp" in payload)

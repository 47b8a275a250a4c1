"""What one of OpenCode's own tool calls would change, in every shape that either version sends."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from swarm_dao_core.enforcement import shell
from swarm_dao_core.enforcement.effect import patched_paths
from swarm_dao_core.enforcement.watch import Watch

_EDITORS = {"write", "edit", "multiedit", "patch", "apply_patch"}


def effect_of(tool: str, arguments: object, folder: Path, watch: Watch) -> shell.Effect:
    calls = list(_calls(tool, arguments))
    edited = (str(folder / path) for name, given in calls if name in _EDITORS for path in _edited(given))
    shells = (given for name, given in calls if name in {"bash", "shell"})
    lines = ((str(given.get("command", "")), str(folder / str(given.get("workdir") or ""))) for given in shells)
    return shell.effect_of(edited, lines, watch)


def _calls(tool: object, arguments: object) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(arguments, dict):
        return
    yield str(tool).casefold(), arguments
    if tool == "batch":
        for call in _objects(arguments.get("tool_calls")):
            yield from _calls(call.get("tool"), call.get("parameters"))


def _edited(arguments: dict[str, Any]) -> Iterator[str]:
    for edit in (arguments, *_objects(arguments.get("edits"))):
        yield from (edit[key] for key in ("filePath", "path") if isinstance(edit.get(key), str))
    yield from patched_paths(str(arguments.get("patchText", "")))


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []

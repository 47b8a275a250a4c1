"""An MCP server whose tools read one folder, for an agent that has none: `python reading_tools.py FOLDER`.

It runs inside the sandbox, once for each seat, so it needs only the standard library.
"""

import json
import sys
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

_CHARACTERS, _WIDTH = 30_000, 400
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}


def read_file(root: Path, path: str, first: int = 1, last: int | None = None) -> Iterator[str]:
    """Read a file of the project, or its lines from `first` to `last`."""
    yield from _lines(root, root / path)[max(first, 1) - 1 : last or None]


def list_files(root: Path, pattern: str = "*") -> Iterator[str]:
    """List the project's files whose paths match a pattern, such as `src/*.py`. A star also matches slashes."""
    paths = (file.relative_to(root).as_posix() for file in root.rglob("*") if _is_inside(root, file))
    yield from sorted(path for path in paths if fnmatch(path, pattern.replace("**/", "*") or "*"))


def search(root: Path, text: str, pattern: str = "*") -> Iterator[str]:
    """Find exact text in the project's files, or in those that match a pattern."""
    for path in list_files(root, pattern):
        yield from (f"{path}:{line[:_WIDTH]}" for line in _lines(root, root / path) if text in line.partition(": ")[2])


_TOOLS: dict[str, tuple[Callable[..., Iterator[str]], dict[str, Any], list[str]]] = {
    "read_file": (read_file, {"path": _TEXT, "first": _NUMBER, "last": _NUMBER}, ["path"]),
    "list_files": (list_files, {"pattern": _TEXT}, []),
    "search": (search, {"text": _TEXT, "pattern": _TEXT}, ["text"]),
}


def _is_inside(root: Path, file: Path) -> bool:
    return file.is_file() and file.resolve().is_relative_to(root)


def _lines(root: Path, file: Path) -> list[str]:
    if not _is_inside(root, file):
        raise ValueError("The project has no such file.")
    data = file.read_bytes()
    lines = [] if b"\0" in data else data.decode(errors="replace").removesuffix("\n").split("\n")
    return [f"{number}: {line}" for number, line in enumerate(lines, 1)]


def _call(root: Path, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    text, failed = "", False
    try:
        for row in _TOOLS[name][0](root, **arguments):
            if len(text := f"{text}{row}\n") > _CHARACTERS:
                text = f"{text[:_CHARACTERS]}\n(There is more. Ask for less at once.)"
                break
    except (AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        text, failed = str(error), True
    return {"content": [{"type": "text", "text": text or "Nothing."}], "isError": failed}


def _reply(root: Path, message: dict[str, Any]) -> dict[str, Any]:
    match message:
        case {"method": "initialize"}:
            us = {"name": "clean_copy", "version": "1"}
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": us}}
        case {"method": "tools/list"}:
            tools = [
                {
                    "name": name,
                    "description": tool.__doc__,
                    "inputSchema": {"type": "object", "properties": properties, "required": required},
                    "annotations": {"readOnlyHint": True},
                }
                for name, (tool, properties, required) in _TOOLS.items()
            ]
            return {"result": {"tools": tools}}
        case {"method": "tools/call", "params": {"name": str(name)}}:
            return {"result": _call(root, name, message["params"].get("arguments") or {})}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin.buffer):
        if "id" in message:
            reply = _reply(Path(sys.argv[1]).resolve(), message)
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)  # noqa: T201

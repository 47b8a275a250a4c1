"""The settings of test and lint tools in one form, whichever file and syntax they are written in."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .manifests import read_ini, read_json, read_literals, read_toml, read_yaml, section


class Key(NamedTuple):
    """A setting. `scope` names the modules or files that it is for, if not all."""

    tool: str
    name: str
    scope: str = ""


Settings = dict[Key, frozenset[str]]

EMPTY = "[]"

_OWN_FILE = re.compile(
    r"\.?(pytest|mypy|ruff|tox)\.(?:ini|toml)|\.(flake8)|\.(coverage)rc|(jest|vitest|eslint|playwright)\.config\.\w+"
    r"|\.(eslint)rc\.(?:json|c?js)|(tsconfig)\.json|\.(golangci)\.ya?ml"
)
_PYTHON_TOOLS = ("pytest", "ruff", "mypy", "tox", "coverage")
_IN_PACKAGE = {"jest": "jest", "mocha": "mocha", "eslintConfig": "eslint"}
_SECTION = re.compile(r"(?:tool:)?(pytest|mypy|flake8|coverage|tox|testenv)(?:[-:](.*))?")
_WRAPPERS = frozenset({"", "lint", "ini_options", "compileroptions", "overrides"})
_DEEPEST = 20
_SCOPES = {"mypy": "module", "eslint": "files"}


def own_tool(path: str) -> str | None:
    """The tool to which a file belongs by its name."""
    match = _OWN_FILE.fullmatch(posixpath.basename(path))
    return "".join(match.groups("")) if match else None


def read_settings(path: str, text: str) -> Settings:
    found: Settings = {}
    for key, data in _tables(path, text):
        for leaf, value in _leaves(key, data):
            found[leaf] = found.get(leaf, frozenset()) | {value}
    return found


def _tables(path: str, text: str) -> Iterator[tuple[Key, Any]]:
    name, tool = posixpath.basename(path), own_tool(path)
    if path == "pyproject.toml":
        tools = section(read_toml(text), "tool")
        yield from ((Key(it, ""), tools[it]) for it in _PYTHON_TOOLS if it in tools)
    elif name == "package.json":
        package = read_json(text)
        yield from ((Key(it, ""), package[key]) for key, it in _IN_PACKAGE.items() if key in package)
    elif tool and name.endswith(".toml"):
        yield Key(tool, ""), read_toml(text)
    elif name == "setup.cfg" or tool in {*_PYTHON_TOOLS, "flake8"}:
        yield from _ini_tables("coverage:" if tool == "coverage" else "", text)
    elif tool == "golangci":
        yield Key(tool, ""), _as_golangci_1(read_yaml(text)) or text  # what cannot be read is compared whole
    elif tool:
        yield Key(tool, ""), read_literals(text)


def _as_golangci_1(data: dict[str, Any]) -> dict[str, Any]:
    """Version 2 of the format in the terms of version 1, so that the two can be compared."""
    linters = section(data, "linters")
    if linters.get("fast") == "false":
        del linters["fast"]
    if data.get("version") == "2" and linters:
        if linters.get("default") == "none":
            del linters["default"]
            linters["disable-all"] = "true"
        enabled = linters.get("enable", [])
        absorbed = ["gosimple", "stylecheck"] if "staticcheck" in enabled else []
        if names := [it for it in (enabled, absorbed, section(data, "formatters").pop("enable", [])) if it]:
            linters["enable"] = names
    return data


def _ini_tables(prefix: str, text: str) -> Iterator[tuple[Key, Any]]:
    for title, table in read_ini(text).items():
        if match := _SECTION.fullmatch(prefix + title.removeprefix(prefix)):
            tool, part = match.groups("")
            values = {name: re.split(r"\n|,(?![^{]*\})", value) for name, value in table.items()}
            if tool == "coverage":
                yield Key(tool, part), values
            else:
                yield Key("tox" if tool == "testenv" else tool, "", part), values


def _leaves(key: Key, data: object) -> Iterator[tuple[Key, str]]:
    if key.name.count(".") > _DEEPEST:
        yield key, "..."
    elif data in ([], [""]) and key.name:
        yield key, EMPTY
    elif isinstance(data, Mapping):
        scoping = _SCOPES.get(key.tool)
        scopes = [value for _, value in _leaves(key, data[scoping])] if scoping in data else [key.scope]
        for name, value in data.items():
            part = "files" if key.tool == "mypy" and name in {"packages", "modules"} else name.casefold()
            inner = key.name if part in _WRAPPERS else f"{key.name}.{part}".lstrip(".")
            for scope in scopes if name != scoping and (name or value) else ():
                yield from _leaves(Key(key.tool, inner.replace("-", "_"), scope), value)
    elif isinstance(data, list) and key.name.endswith("commands") and all(isinstance(it, list) for it in data):
        yield from ((key, " ".join(map(str, command))) for command in data)
    elif isinstance(data, list):
        for item in data:
            yield from _leaves(key, item)
    elif text := str(data).strip():
        words = text.split() if key.name in {"addopts", "testpaths"} else [text]
        yield from ((key, word.lower() if word in {"True", "False"} else word) for word in words)

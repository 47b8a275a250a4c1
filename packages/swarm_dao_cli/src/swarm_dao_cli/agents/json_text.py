"""Adding to a JSON file and taking out again, with every other byte left as the user wrote it. Comments are allowed."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

_TOKEN = re.compile(r'//[^\r\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|[{}\[\],:]|[^\s\ufeff{}\[\],:"/]+', re.DOTALL)
_LINE_END = re.compile(r"\r\n|\r|\n")


class _Node(NamedTuple):
    """A value. A member `start`s at its key, and `comma` is the place of the one after it."""

    key: str | None
    start: int
    opening: int
    end: int
    children: list["_Node"]
    comma: int | None = None


def value_of(text: str) -> Any:
    """Raises `ValueError` for what even a forgiving host cannot read."""
    spare = _spare_commas(text)

    def blanked(found: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", found[0]) if found[0][0] == "/" or found.start() in spare else found[0]

    return json.loads(_TOKEN.sub(blanked, text).removeprefix("\ufeff"), object_pairs_hook=_once_each)


def has_comments(text: str) -> bool:
    return any(token[0] == "/" for token in _TOKEN.findall(text))


def has_spare_comma(text: str) -> bool:
    return bool(_spare_commas(text))


def _spare_commas(text: str) -> set[int]:
    return {token.start() for token, after in pairwise(_tokens(text)) if token[0] == "," and after[0] in {"]", "}"}}


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if len(found := dict(pairs)) < len(keys):
        raise ValueError(f'the key "{max(keys, key=keys.count)}" is given twice')
    return found


def added(text: str, path: Sequence[str], value: object, *, key: str | None = None) -> str:
    """With one more item in the list at `path`, or one more `key` in that object. What is missing is made."""
    node = _tree(text)
    for depth, name in enumerate(path):
        if (child := _member(node, name)) is None:
            return added(text, path[:depth], _nested(path[depth + 1 :], {key: value} if key else [value]), key=name)
        node = child
    if text[node.opening] != ("{" if key else "["):
        raise ValueError(f"{'.'.join(path)} is not {'an object' if key else 'a list'}")
    end = found[0] if (found := _LINE_END.search(text)) else "\n"
    unit = found[1] if (found := re.search(r'[\r\n]([ \t]+)"', text)) else "  "
    last, outer = node.children[-1] if node.children else None, _indent_at(text, node.opening)
    inside = text[node.opening : node.end - 1]
    place = node.opening + len(inside.rstrip())  # after any comment
    label = f"{json.dumps(key)}: " if key else ""
    if last and not _LINE_END.search(inside):
        new = f" {label}{json.dumps(value)}"
    else:
        indent = _indent_at(text, last.start) if last else outer + unit
        new = f"\n{label}{json.dumps(value, indent=unit)}".replace("\n", end + indent)
    if last is None:
        return text[:place] + new + ("" if _LINE_END.search(text, place, node.end) else end + outer) + text[place:]
    if last.comma is not None:
        return f"{text[:place]}{new},{text[place:]}"
    return f"{text[: last.end]},{text[last.end : place]}{new}{text[place:]}"


def removed(text: str, path: Sequence[str | int]) -> str:
    """Without the value at `path`, or the containers that this leaves empty."""
    parent = node = _tree(text)
    for step in path:
        parent, node = node, node.children[step] if isinstance(step, int) else _member(node, step) or node
    start = len(text[: node.start].rstrip())
    end = node.end if node.comma is None else node.comma + 1
    before = _TOKEN.findall(text[:start])[-1]
    if before.startswith("//") and not re.match(r"[ \t]*[\r\n]", text[end:]):
        start = node.start  # or a comment would swallow what follows
    place = parent.children.index(node)
    if len(parent.children) == 1 and not (text[parent.opening + 1 : start] + text[end : parent.end - 1]).strip():
        return removed(text, path[:-1]) if path[1:] else text[: parent.opening + 1] + text[parent.end - 1 :]
    if node.comma is None and place and (comma := parent.children[place - 1].comma) is not None:
        return text[:comma] + text[comma + 1 : start] + text[end:]
    return text[:start] + text[end:]


def _nested(path: Sequence[str], value: object) -> object:
    return {path[0]: _nested(path[1:], value)} if path else value


def _member(node: _Node, key: str) -> _Node | None:
    return next((child for child in node.children if child.key == key), None)


def _indent_at(text: str, place: int) -> str:
    line = _LINE_END.split(text[:place])[-1]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if token[0][0] != "/"]


def _tree(text: str) -> _Node:
    """Of a text that `value_of` reads."""
    waiting = _tokens(text)[::-1]

    def read(*, keyed: bool) -> _Node:
        first = token = waiting.pop()
        if keyed:
            _, token = waiting.pop(), waiting.pop()
        children, end = [], token.end()
        if token[0] in {"{", "["}:
            while waiting[-1][0] not in {"}", "]"}:
                child = read(keyed=token[0] == "{")
                children.append(child._replace(comma=waiting.pop().start()) if waiting[-1][0] == "," else child)
            end = waiting.pop().end()
        return _Node(json.loads(first[0]) if keyed else None, first.start(), token.start(), end, children)

    return read(keyed=False)

"""The functions of a file in any language, found by its indentation once comments and strings are out of the way."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from .file_kinds import ending_of

_SLASHES, _HASH = r"//.*|/\*(?s:.*?)(?:\*/|\Z)", r"#.*"
_DOUBLE, _SINGLE, _CHARACTER = r'"(?:[^"\\\n]|\\.)*+"', r"'(?:[^'\\\n]|\\.)*+'", r"'(?:\\.\w{0,8}|[^'\\\n])'"
_TRIPLE = r'"""(?s:.*?)"""'
_HEREDOC = r"<<[-~]?['\"]?(?P<tag>[A-Z_]{2,40})\b(?s:.{0,20000}?)\n[ \t]*(?P=tag)\b"
_NOT_CODE = {
    "py pyi": (_HASH, _TRIPLE, r"'''(?s:.*?)'''", _DOUBLE, _SINGLE),
    "rb rake sh bash zsh pl pm ex exs r jl ps1": (_HASH, _HEREDOC, _TRIPLE, _DOUBLE, _SINGLE),
    "js jsx mjs cjs ts tsx mts cts vue svelte php dart": (_SLASHES, r"`(?:[^`\\]|\\(?s:.))*+`", _DOUBLE, _SINGLE),
    "go": (_SLASHES, r"`[^`]*+`", _DOUBLE, _CHARACTER, r"\n\w+:(?=\n)"),
    "rs": (_SLASHES, r'r(?P<n>#{1,8})"(?s:.*?)"(?P=n)', r'"(?:[^"\\]|\\(?s:.))*+"', _CHARACTER),
}
_LIKE_C = (_SLASHES, _TRIPLE, r'@\$?"(?:[^"]|"")*+"', _DOUBLE, _CHARACTER, r"\n[ \t]*#.*", r"\n\w+:(?=\n)")
_GOES_ON = re.compile(r"[)\]}{>]|(?:end|where|else|elif|elsif|when|rescue|ensure|except|finally|catch|fi|done|esac)\b")
_ATTRIBUTES, _COMMENTS = ("@", "#[", "["), ("//", "/*", "*", "#")
_HOLDER = re.compile(
    r"(?:[\w()@]+ ){0,5}?(?:class|module|defmodule|namespace|interface|trait|object|record|enum|struct|mod|extension)"
    r"\s+(?:<< )?([\w$]+)(?![\w$]|[ *]+\w+\()"
    r"|(?:unsafe )?impl\b|extern\b[^(]*$|(?:RSpec\.)?(?:describe|context|suite)\b"
)
_NAME = r"([A-Za-z_$][\w$]*)"
_NO_TYPE = "return|else|new|throw|await|yield|case|if|for|while|switch|with|not|in|and|or|raise|assert|go|defer|match"
_DEFINITION = re.compile(
    rf"(?:(?:export|default|public|private|protected|internal|static|final|abstract|sealed|partial|async|unsafe|const"
    rf"|override|readonly|declare|pub(?:\(\w+\))?) +)*(?:(?:def|defp|fn|fun|func|function\*?|sub|class|module|interface"
    rf"|trait|struct|enum|record|type|macro_rules!) +(?:\([^()]*\) *|self\.)?{_NAME}"
    rf"|(?:(?:const|let|var) +)?(?:[\w$]+\.)*{_NAME} *[:=] *(?:async +)?(?:function\b|(?:<.*>)?\([^()]*\)[^=]*=>)"
    rf"|(?!(?:{_NO_TYPE})\b)(?:[\w.:?\[\]]+(?:<[^()=]*>)?[?\[\]]*[ *&]+)+(?:\w+::)?{_NAME}(?:<[^()]*>)?\("
    rf"|(?!(?:{_NO_TYPE}|catch|function)\b)#?{_NAME}(?:<[^()]*>)?\([^()'\"]*\)(?::[^={{]+)? *{{$)"
)
_VALUE = re.compile(rf"(?:[\w<>\[\],?()]+ +){{0,6}}?#?{_NAME}\??(?: *:[^=]*| +[\w.*\[\]]+)? *(?:=(?!=)|;$|{{ *get\b)")
_FAR_IN = " " * 120
_WIDEST_HEAD, _LONGEST_UNNAMED, _LONGEST_VALUE, _DEEPEST = 240, 120, 200, 12


class Block(NamedTuple):
    """Lines that belong together. `head` is the line that names them, after any comment or decorator.

    One that `holds` others, such as a class, is followed by them.
    """

    name: str
    first: int
    head: int
    last: int
    holds: bool = False


class _Line(NamedTuple):
    number: int
    indent: int
    code: str


def function_named(line: str) -> str:
    """The function or type that a line seems to define, or nothing."""
    found = _DEFINITION.match(line.strip()[:_WIDEST_HEAD])
    return found[found.lastindex or 0] if found else ""


def value_named(line: str) -> str:
    """The constant, field or variable that a line seems to define, or nothing."""
    found = _VALUE.match(line.strip()[:_WIDEST_HEAD])
    return found[1] if found else ""


@cache
def _not_code(ending: str) -> re.Pattern[str]:
    return re.compile("|".join(next((it for names, it in _NOT_CODE.items() if ending in names.split()), _LIKE_C)))


def bare_code(path: str, text: str) -> str:
    """The text with its comments and strings emptied, line for line."""

    def emptied(found: re.Match[str]) -> str:
        breaks = "\n" * found[0].count("\n")
        if found[0][0] in "/#\n":
            return breaks
        return f'""{breaks}{_FAR_IN}""' if breaks else '""'  # its last line goes on from its first

    return _not_code(ending_of(path)).sub(emptied, text)


def blocks_of(path: str, text: str) -> list[Block]:
    """Every statement at the top of a file or of a class, outermost first."""
    lines = [
        _Line(number, len(line) - len(line.lstrip()), code)
        for number, line in enumerate(bare_code(path, text).replace("\t", "    ").split("\n"), 1)
        if (code := line.strip())
    ]
    return list(_blocks(lines, text.split("\n"), 0))


def _blocks(lines: Sequence[_Line], written: Sequence[str], depth: int) -> Iterator[Block]:
    at, floor = 0, 0
    while at < len(lines):
        start = at
        at = _end_of(lines, start)
        head = start
        while _only_leads(lines[head].code, lines[at - 1].code) and at < len(lines):
            head, at = at, _end_of(lines, at)
        first, top, last = lines[start].number, lines[head], lines[at - 1].number
        while first - 1 > floor and written[first - 2].lstrip().startswith(_COMMENTS):
            first -= 1
        holder = _HOLDER.match(top.code[:_WIDEST_HEAD])
        function = "" if holder else function_named(top.code)
        name = (holder[1] or "") if holder else function or value_named(top.code)
        too_long = not function and last - first > (_LONGEST_VALUE if name else _LONGEST_UNNAMED)
        body = [line for line in lines[head + 1 : at] if line.indent > top.indent]
        holds = bool(body and (holder or too_long) and depth < _DEEPEST)
        yield Block(name, first, top.number, last, holds)
        if holds:
            yield from _blocks(body, written, depth + 1)
        floor = last


def _only_leads(first: str, last: str) -> bool:
    """Whether a statement is a decorator or an attribute of the next one."""
    return first.startswith(_ATTRIBUTES) and not last.endswith(("}", ";", ",")) and not first.startswith("@interface")


def _end_of(lines: Sequence[_Line], start: int) -> int:
    indent = lines[start].indent
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if line.indent <= indent and not (line.indent == indent and _GOES_ON.match(line.code)):
            return at
    return len(lines)

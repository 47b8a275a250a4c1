"""Advice as data: text in which commands and options keep their shape, so that each host can word them its own way.

Advice is a `str` that reads right on the command line. Build it with `advise` or `sentences`, since an f-string
would keep the words and lose the shape.
"""

import shlex
from collections.abc import Callable
from itertools import chain, zip_longest
from typing import NamedTuple, Self


class Command(NamedTuple):
    """A `swarm-dao` command. An option whose value is None is a flag."""

    name: str
    arguments: tuple[str, ...]
    options: tuple[tuple[str, str | None], ...]

    def __str__(self) -> str:
        words = [self.name, *(f'"{text}"' if " " in text else shlex.quote(text) for text in self.arguments)]
        for name, value in self.options:
            words.append(f"--{name}" if value is None else f"--{name} {shlex.quote(value)}")
        return f"`swarm-dao {' '.join(words)}`"


class Option(NamedTuple):
    """An option of whichever command was run."""

    name: str

    def __str__(self) -> str:
        return f"--{self.name}"


class Advice(str):  # noqa: SLOT000 - a str cannot have slots of its own
    """Text that remembers its `parts`."""

    parts: tuple[str | Command | Option, ...]

    def __new__(cls, *pieces: str | Command | Option) -> Self:
        advice = super().__new__(cls, "".join(map(str, pieces)))
        advice.parts = tuple(chain(*(piece.parts if isinstance(piece, Advice) else [piece] for piece in pieces)))
        return advice


def command(name: str, /, *arguments: object, **options: object) -> Advice:
    """As `command("veto", 3, reason="TEXT")`. True gives a flag, a list repeats the option, and None leaves it out."""
    given = tuple(
        (key.replace("_", "-"), None if value is True else str(value))
        for key, values in options.items()
        for value in (values if isinstance(values, list) else [values])
        if value is not None and value is not False
    )
    return Advice(Command(name, tuple(map(str, arguments)), given))


def option(name: str) -> Advice:
    return Advice(Option(name))


def advise(template: str, *values: object) -> Advice:
    """The template with each `{}` replaced by the next value."""
    pieces = chain(*zip_longest(template.split("{}"), values, fillvalue=""))
    return Advice(*(piece if isinstance(piece, str) else str(piece) for piece in pieces))


def sentences(*parts: str) -> Advice:
    """The parts that are not empty, with spaces between."""
    given = [part for part in parts if part]
    return advise(" ".join(["{}"] * len(given)), *given)


def reworded(text: str, word: Callable[[Command | Option], str]) -> str:
    return "".join(part if isinstance(part, str) else word(part) for part in Advice(text).parts)


class Reply(NamedTuple):
    """A result in Markdown, which always ends with the next step."""

    text: str
    next_step: str

    def __str__(self) -> str:
        return f"{self.text}\n\nNext: {self.next_step}" if self.next_step else self.text

"""What running a command gives."""

from enum import StrEnum
from typing import NamedTuple

TIMED_OUT = -1


class Alone(str):
    """A check's command, to be run while this process runs no other check."""

    __slots__ = ()


class Format(StrEnum):
    """The kinds of report file, by how their names end."""

    OURS = "tests"  # what our listeners in pytest, unittest, node --test and mocha heard
    JEST = "jest"  # and vitest
    GO = "go"
    JUNIT = "xml"


class ReportFile(NamedTuple):
    """Untrusted, and not yet masked. A runner that died left it empty."""

    format: Format
    text: str


class Ran(NamedTuple):
    """How a command ended. `code` is `TIMED_OUT` if it was stopped."""

    code: int
    output: str
    seconds: float
    reports: tuple[ReportFile, ...] = ()

"""The log of GitHub Actions, whose runner takes commands from both output streams."""

import io
import os
import re
import sys
from collections.abc import Iterable

from swarm_dao_core.text import printable

# The runner finds the older form anywhere in a line.
_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\[)", re.MULTILINE)


def on_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def defused(text: str) -> str:
    return _COMMAND.sub(r"\g<0> ", text)


class _Defusing(io.TextIOWrapper):
    def write(self, text: str) -> int:
        return super().write(defused(text))


def guard_log() -> None:
    """From now on nothing that this process prints is a command, be it a result, a note or an error."""
    sys.stdout, sys.stderr = (_Defusing(it.buffer, "utf-8", "replace") for it in (sys.stdout, sys.stderr))


def annotation(level: str, text: str, **place: object) -> str:
    """A workflow command, which GitHub shows beside a `file` and `line`."""
    named = {**place, "title": "Swarm DAO"}
    values = (f"{key}={_escaped(str(it)).replace(':', '%3A').replace(',', '%2C')}" for key, it in named.items())
    return f"::{level} {','.join(values)}::{_escaped(text)}"


def annotate(commands: Iterable[str]) -> None:
    """Past the guard, and on standard error, which leaves the output to be a file."""
    sys.stderr.flush()
    sys.stderr.buffer.write("".join(f"{it}\n" for it in commands).encode())
    sys.stderr.buffer.flush()


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")).replace("##[", "## [")

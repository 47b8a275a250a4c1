"""What a coding agent's file is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import attrs

from swarm_dao_cli.host.models.prices import cost_of
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.panel.question import Question

Event = Mapping[str, Any]


class Call(NamedTuple):
    """A question for `model`, or for the agent's usual one, in `folder`. `scratch` lasts as long as the call."""

    question: Question
    model: str
    folder: Path
    scratch: Path
    sandboxed: bool

    def file(self, name: str, text: str) -> str:
        """A file for the command line. The sandbox shows those that it names."""
        (self.scratch / name).write_text(text, encoding="utf-8")
        return str(self.scratch / name)


class Start(NamedTuple):
    """The words after the program's name, its input and variables, and what else the sandbox must let it `read`."""

    words: Sequence[str]
    stdin: str
    variables: Mapping[str, str]
    read: Sequence[Path] = ()


class Outcome(NamedTuple):
    """`text` is None unless the agent said that it had finished. `spent` says that it stopped at its budget."""

    text: str | None = None
    usage: Usage = Usage()
    error: str = ""
    spent: bool = False


def priced(model: str, usage: Usage, cache_written: int = 0) -> Usage:
    """With its cost at list prices, unless the agent gave one. Its input includes what was cached."""
    return attrs.evolve(usage, cost=usage.cost or cost_of(model, usage, cache_written=cache_written))


class CodingAgent(Protocol):
    """A module for one program, which prints one JSON event a line."""

    TITLE: str
    SIGN_IN: str

    def start(self, call: Call) -> Start:
        """A worker may do anything in its folder. Any other gets only tools that read that folder."""

    def outcome(self, events: Sequence[Event], stderr: str) -> Outcome: ...

"""How much a run may do: the topologies, and the budget in money, tokens and time."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import attrs

from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.text import one_line

WARN_AT = 0.8
_TOKENS_A_DOLLAR = 1_000_000  # a backstop, for a runner that calls everything free
# Dollars for a million tokens of a call whose cost is unknown: the list prices of the dearest models in common use.
_ASSUMED_FRESH, _ASSUMED_CACHED, _ASSUMED_OUTPUT = 10, 1, 50
_LONGEST_RUN = 4 * 3600


class Topology(StrEnum):
    """A preset for concurrency, rounds and budget."""

    SMALL_FOCUSED = "small-focused"
    ITERATIVE_CODING = "iterative-coding"
    DISTRIBUTED_CODING = "distributed-coding"
    PROOF = "proof"
    MASSIVE_PROOF = "massive-proof"
    DOCUMENT_REVIEW = "document-review"

    @classmethod
    def _missing_(cls, value: object) -> "Topology | None":
        return {
            "largeswarm": cls.DISTRIBUTED_CODING,
            "longproof": cls.PROOF,
            "massiveproofswarm": cls.MASSIVE_PROOF,
            "docreview": cls.DOCUMENT_REVIEW,
        }.get(str(value))


class Preset(NamedTuple):
    """What a topology sets."""

    at_once: int
    rounds: int
    dollars: float


PRESETS = {
    Topology.SMALL_FOCUSED: Preset(1, 2, 3),
    Topology.ITERATIVE_CODING: Preset(1, 4, 5),
    Topology.DISTRIBUTED_CODING: Preset(4, 4, 20),
    Topology.PROOF: Preset(3, 6, 40),
    Topology.MASSIVE_PROOF: Preset(8, 24, 200),
    Topology.DOCUMENT_REVIEW: Preset(3, 2, 12),
}


@attrs.frozen(kw_only=True)
class Budget:
    """Three limits. The first one reached stops the run.

    Calls of unknown cost count against `dollars` at a high price, unless the user chose the limit on tokens.
    """

    dollars: float
    tokens: int
    seconds: float
    tokens_chosen: bool = False

    def share(self, calls: Iterable[Usage], seconds: float) -> tuple[float, str]:
        """The largest share of a limit that is spent, and that limit in words."""
        every = list(calls)
        dollars = sum(call.cost or 0 for call in every)
        tokens = sum(call.tokens for call in every)
        unpriced = [] if self.tokens_chosen else [call for call in every if call.cost is None and call.tokens]
        dollars += sum(map(_assumed_cost, unpriced))
        money = f"${dollars:,.2f} of ${self.dollars:,.2f}"
        if unpriced:
            unknown = sum(call.tokens for call in unpriced)
            money = f"an assumed {money}, with {unknown:,} tokens of unknown cost at a high price"
        return max(
            (dollars / self.dollars, money),
            (tokens / self.tokens, f"{tokens:,} of {self.tokens:,} tokens"),
            (seconds / self.seconds, f"{duration(seconds)} of {duration(self.seconds)}"),
        )

    def __str__(self) -> str:
        return f"${self.dollars:,.2f}, {self.tokens:,} tokens or {duration(self.seconds)}"


def _assumed_cost(call: Usage) -> float:
    cached = min(call.cached_tokens or 0, call.input_tokens or 0)
    fresh = (call.input_tokens or 0) - cached
    return (fresh * _ASSUMED_FRESH + cached * _ASSUMED_CACHED + (call.output_tokens or 0) * _ASSUMED_OUTPUT) / 1e6


_AMOUNT = re.compile(r"\$?(\d{1,12}(?:\.\d+)?|\.\d+) ?([a-z $]*)")
_UNITS = (
    (r"|\$|usd|dollars?", "dollars", 1),
    (r"tokens?", "tokens", 1),
    (r"k( ?tokens?)?", "tokens", 1000),
    (r"m ?tokens?", "tokens", 1_000_000),
    (r"s|secs?|seconds?", "seconds", 1),
    (r"m|mins?|minutes?", "seconds", 60),
    (r"h|hours?", "seconds", 3600),
)


def read_budget(given: str | float | None, before: Budget | Preset) -> Budget:
    """A budget such as `5`, `200k tokens`, `30m` or `$5, 2h`. What it leaves out stays as `before`."""
    limits: dict[str, float] = {}
    text = "" if given is None else re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", str(given).casefold())
    for part in re.split(r"(?<!\d),|,(?!\d)|,(?=\d+ ?[a-z])", text) if given is not None else ():
        found = _AMOUNT.fullmatch(part.strip())
        units = [(name, size) for unit, name, size in _UNITS if found and re.fullmatch(unit, found[2])]
        if not found or not units or not float(found[1]):
            raise InputError(
                f'The budget "{one_line(str(given), 60)}" cannot be used.',
                'Give an amount above zero: dollars (5), tokens ("200k tokens") or time (30m), with commas between.',
            )
        limits[units[0][0]] = float(found[1]) * units[0][1]
    dollars = limits.get("dollars", before.dollars)
    tokens, seconds = dollars * _TOKENS_A_DOLLAR, float(_LONGEST_RUN)
    if isinstance(before, Budget):
        tokens, seconds = before.tokens * max(dollars / before.dollars, 1), before.seconds
    return Budget(
        dollars=dollars,
        tokens=max(int(limits.get("tokens", tokens)), 1),
        seconds=limits.get("seconds", seconds),
        tokens_chosen="tokens" in limits or (isinstance(before, Budget) and before.tokens_chosen),
    )


def duration(seconds: float) -> str:
    for size, unit in ((3600, "h"), (60, "min")):
        if seconds >= size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{seconds:.1f} s"

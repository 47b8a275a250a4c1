"""What seats and people say about a proposal."""

from collections.abc import Iterable
from enum import StrEnum

import attrs

from .findings import Finding
from .vocabulary import Position


@attrs.frozen(kw_only=True)
class Scores:
    """The five axes, each from 0 to 10. What a seat did not give stays missing."""

    user_impact: float | None = None
    business_impact: float | None = None
    effort: float | None = None
    security_risk: float | None = None
    confidence: float | None = None


@attrs.frozen(kw_only=True)
class Usage:
    """What model calls took. `cost` is in US dollars; None is unknown, never free."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    duration_ms: int | None = None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


def total_usage(calls: Iterable[Usage]) -> Usage:
    """The sum of several calls. One unknown cost makes the whole cost unknown."""
    every = list(calls)
    totals = {}
    for field in attrs.fields(Usage):
        known = [value for call in every if (value := getattr(call, field.name)) is not None]
        if known and (field.name != "cost" or len(known) == len(every)):
            totals[field.name] = sum(known)
    return Usage(**totals)


class Source(StrEnum):
    """Where a ballot came from."""

    MODEL = "model"
    RELAYED = "relayed"
    RULES = "rules"
    IMPORTED = "imported"


@attrs.frozen(kw_only=True)
class Observation:
    """One thing that the rule panel saw. With a `fix` it is a fault; without, a fact."""

    text: str
    fix: str = ""
    serious: bool = False


@attrs.frozen(kw_only=True)
class Ballot:
    """One seat's answer. `reply` is the whole text that it was read from.

    `findings` are the rule panel's, and `faults` a model's. A vote for may rest on `conditions`.
    """

    seat: str
    position: Position
    reasoning: str
    source: Source
    scores: Scores = Scores()
    risk_score: float | None = None
    model: str | None = None
    usage: Usage = Usage()
    findings: tuple[Observation, ...] = ()
    faults: tuple[Finding, ...] = ()
    conditions: tuple[str, ...] = ()
    reply: str = ""


@attrs.frozen(kw_only=True)
class Absence:
    """A seat that gave no usable answer. It is never an abstention."""

    seat: str
    reason: str
    model: str | None = None
    usage: Usage = Usage()
    reply: str = ""


class ConfirmedBy(StrEnum):
    """How we know that a person meant it."""

    TERMINAL = "terminal"
    HOST = "host"
    SIGNED = "signed"
    FORGE = "forge"


@attrs.frozen(kw_only=True)
class Confirmation:
    """A person's word on one version of a proposal. `proof` is the signature, or names the comment.

    For a change it also holds that change's hash, the findings waived, and the base commit that it was seen against.
    """

    kind: ConfirmedBy
    person: str
    at: str
    content_hash: str
    proof: str = ""
    reason: str = ""
    change_hash: str = ""
    waivers: tuple[str, ...] = ()
    base: str = ""


@attrs.frozen(kw_only=True)
class Vote:
    """A person's vote."""

    voter: str
    position: Position
    reasoning: str
    weight: int
    at: str
    confirmation: Confirmation | None = None


def spent_by(answers: Iterable[Ballot | Absence]) -> Usage:
    """An absent seat counts if it took anything, as one that refused or ran out of room did."""
    return total_usage(answer.usage for answer in answers if isinstance(answer, Ballot) or answer.usage != Usage())

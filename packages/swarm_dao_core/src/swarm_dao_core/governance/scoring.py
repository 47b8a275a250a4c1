"""The composite score and the risk zone, in exact arithmetic."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cache

import attrs

from swarm_dao_core.secrets.masker import MASK

from .ballot import Ballot, Scores
from .content import Content
from .prose import prose
from .vocabulary import ProposalType, Zone

_GREEN_FROM, _ORANGE_FROM, _RED_SECURITY_RISK = 7, 4, 7
_BASE_ZONES = {
    ProposalType.PRODUCT_FEATURE: Zone.ORANGE,
    ProposalType.TECHNICAL_CHANGE: Zone.ORANGE,
    ProposalType.EXPERIMENT: Zone.ORANGE,
    ProposalType.BUG_FIX: Zone.GREEN,
    ProposalType.RELEASE_CHANGE: Zone.GREEN,
    ProposalType.SECURITY_CHANGE: Zone.RED,
    ProposalType.GOVERNANCE_CHANGE: Zone.RED,
}
_SENSITIVE = re.compile(
    r"(?<![a-z])(?:o?auth[nzs]?|(?:un|re)?auth(?:enticat|ori[sz])(?:e[sd]?|ing|ions?|ations?|ors?)"
    r"|permission(?:s|ed)?|security|credentials?|secrets?|tokens?|passwords?"
    r"|(?:un)?encrypt(?:s|ed|ing|ions?)?|firewall(?:s|ed|ing)?)(?![a-z])"
)


@attrs.frozen(kw_only=True)
class Composite:
    """The panel's mean scores. `weighted` is shown to one decimal; `zone` uses the exact value."""

    axes: Scores
    weighted: float
    zone: Zone
    security_alarm: bool


def one_decimal(value: Fraction) -> float:
    """Round halves up, as people do and `round` does not."""
    return math.floor(value * 10 + Fraction(1, 2)) / 10


@cache
def _exact(value: float) -> Fraction:
    return Fraction(str(value))


def _mean(values: Iterable[float]) -> Fraction:
    every = list(values)
    return Fraction(sum(v if isinstance(v, int) else _exact(v) for v in every), len(every))


def composite(scores: Iterable[Scores]) -> Composite | None:
    """The score over the ballots that give all five axes, or None if none does."""
    rows = [row for given in scores if None not in (row := attrs.astuple(given, recurse=False))]
    if not rows:
        return None
    means = [_mean(column) for column in zip(*rows, strict=True)]
    user, business, effort, security, confidence = means
    exact = (30 * user + 20 * business + 15 * (10 - effort) + 20 * (10 - security) + 15 * confidence) / 100
    names = (field.name for field in attrs.fields(Scores))
    return Composite(
        axes=Scores(**dict(zip(names, map(one_decimal, means), strict=True))),
        weighted=one_decimal(exact),
        zone=Zone.GREEN if exact >= _GREEN_FROM else Zone.ORANGE if exact >= _ORANGE_FROM else Zone.RED,
        security_alarm=security >= _RED_SECURITY_RISK,
    )


def mean_risk(ballots: Iterable[Ballot]) -> Fraction | None:
    risks = [ballot.risk_score for ballot in ballots if ballot.risk_score is not None]
    return _mean(risks) if risks else None


def sensitive_words(content: Content, *, prose_only: bool = True) -> list[str]:
    """With `prose_only`, those in comments, in code samples and in the masker's own mark do not count."""
    text = f"{content.title}\n{content.description}"
    if prose_only:
        text = f"{content.title}\n{prose(content.description)}".replace(MASK, " ")
    return list(dict.fromkeys(_SENSITIVE.findall(text.casefold())))


def zone_of(
    content: Content, critical: tuple[str, ...], score: Composite | None, *, prose_only: bool = True
) -> tuple[Zone, list[str]]:
    """The worst zone that anything calls for, with the reasons that call for it."""
    calls = [(_BASE_ZONES[content.type], f"its type is {content.type}")]
    if score:
        calls.append((score.zone, f"the composite score is {score.weighted}"))
        if score.security_alarm:
            calls.append((Zone.RED, f"the mean security risk is {score.axes.security_risk}"))
    if critical:
        calls.append((Zone.RED, f"the scope reaches the critical path {critical[0]}"))
    if words := sensitive_words(content, prose_only=prose_only):
        calls.append((Zone.RED, f'the text mentions "{words[0]}"'))
    worst = max((zone for zone, _ in calls), key=list(Zone).index)
    return worst, [reason for zone, reason in calls if zone is worst]

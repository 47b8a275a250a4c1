"""The short form of a proposal that an index keeps and a list prints.

Nothing heavy is imported here, so that listing stays quick.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, NotRequired, TypedDict

RULES = "rules"  # the one folder of the log that is not a proposal
DAMAGED, NEEDS_UPGRADE = "damaged", "needs-upgrade"
_SUFFIX = 4


class Summary(TypedDict):
    """A row of `list --json`. A proposal that cannot be read is `damaged` or `needs-upgrade`, with `faults`.

    An executed one that was then vetoed or rolled back keeps its status, and says which in `undone`.
    Only one that `hasChange` can have `landed`, which is read from git and never kept in an index.
    `blockedBy` has the ids of its blocking findings.
    """

    id: int
    uid: str
    name: str
    title: str
    type: str | None
    status: str
    outcome: str | None
    holds: list[str]
    riskZone: str | None
    tally: dict[str, Any] | None
    affectedPaths: list[str]
    proposedBy: str
    createdAt: str
    updatedAt: NotRequired[str]
    approvedAt: NotRequired[str]
    undone: NotRequired[str]
    isAmendment: NotRequired[bool]
    supersedesUid: NotRequired[str]
    hasChange: NotRequired[bool]
    landed: NotRequired[str | None]
    override: NotRequired[str]
    awaitsReview: NotRequired[bool]
    blockedBy: NotRequired[list[str]]
    faults: NotRequired[list[str]]


class Query(NamedTuple):
    """Which proposals to find. Every given part must hold; a limit of 0 is no limit.

    `near` keeps those whose scope might overlap it, and `title_words` those with any such word.
    Each of `words`, as `search_words` gives them, must begin a word of the proposal's text.
    "Newest" goes by number or, with `by_activity`, by the last write.
    """

    statuses: Collection[str] = ()
    type: str | None = None
    outcome: str | None = None
    near: Collection[str] = ()
    title_words: Collection[str] = ()
    words: Collection[str] = ()
    supersedes: str | None = None
    has_change: bool = False
    awaits_review: bool = False
    by_activity: bool = False
    limit: int = 0


class Page(NamedTuple):
    """The newest matches in ascending order, and how many matched in all."""

    rows: list[Summary]
    total: int


def has_ended(row: Summary) -> bool:
    """Whether it was undone or given up."""
    return "undone" in row or row["status"] in {"rejected", "failed"}


def has_landed(row: Summary) -> bool:
    """And has not been undone or given up since."""
    return bool(row.get("landed")) and not has_ended(row)


def state_of(row: Summary) -> str:
    """The status, or what tells more: that it landed, the outcome while it deliberates, or the end of executed work."""
    if has_landed(row):
        return "landed"
    return {"deliberating": row["outcome"], "executed": row.get("undone")}.get(row["status"]) or row["status"]


def marked_title(row: Summary) -> str:
    is_blocked = "blockedBy" in row and not (has_ended(row) or has_landed(row))
    return f"{'[blocked] ' * is_blocked}{'[override] ' * ('override' in row)}{row['title']}"


def name_of(number: int, uid: str, sharing: Iterable[str]) -> str:
    """A proposal's number, with enough of its uid to tell it from others that share the number."""
    rivals = [other for other in sharing if other != uid]
    if not rivals:
        return str(number)
    size = next(n for n in range(_SUFFIX, 256) if all(other[:n] != uid[:n] for other in rivals))
    return f"{number}-{uid[:size]}"

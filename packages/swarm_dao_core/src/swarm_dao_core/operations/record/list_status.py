"""Reading across proposals, from the index."""

from collections import Counter
from typing import TypedDict

from swarm_dao_core import limits
from swarm_dao_core.advice import advise, command
from swarm_dao_core.governance.vocabulary import Outcome, ProposalType, Status
from swarm_dao_core.inputs import choose
from swarm_dao_core.operations import landed, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.legacy.first_use import original_is_ahead
from swarm_dao_core.record.search import search_words
from swarm_dao_core.record.summary import DAMAGED, NEEDS_UPGRADE, Page, Query, Summary, has_landed
from swarm_dao_core.text import squash

from .agenda import SHOWN, AgendaRow, agenda
from .blocked import with_blockers

_SEARCHED, _UNREADABLE = 50, (DAMAGED, NEEDS_UPGRADE)
_WAITING = {squash(outcome): outcome for outcome in (Outcome.HELD, Outcome.NO_QUORUM)}
_CATCH_UP = advise(
    "The original tool has written to state.json since it was imported. Bring that in: {}.", command("import")
)


class Overview(TypedDict):
    """What `status --json` prints. The `overridden` went past a quorum or a finding, and await a review.

    `forYou` has the newest few of each kind of thing that this person can act on, and `forYouByKind` counts them all.
    `forOthers` counts the changes on branches that need someone else's key.
    """

    forYou: list[AgendaRow]
    forYouByKind: dict[str, int]
    forOthers: int
    mode: str
    proposals: int
    byStatus: dict[str, int]
    landedByStatus: dict[str, int]
    held: int
    awaitingPerson: list[Summary]
    overridden: list[Summary]
    damaged: list[Summary]
    originalIsAhead: bool
    nextStep: str


def proposals(
    dao: Context,
    *,
    status: str | None = None,
    type: str | None = None,  # noqa: A002
    held: bool = False,
    search: str | None = None,
    limit: int = 0,
) -> Page:
    """The newest `limit` proposals that match, oldest first. A limit of 0 gives all.

    Each word of `search` must begin a word of the proposal's text, in any case and with any accents.
    """
    limits.check_page("The limit", limit)
    outcome = Outcome.HELD if held else None
    if status and not held and (shown := _WAITING.get(squash(status))):  # a list prints these in place of a status
        status, outcome = Status.DELIBERATING, shown
    statuses = [status if status in _UNREADABLE else choose(Status, status, "status")] if status else []
    kind = choose(ProposalType, type, "type") if type else None
    words = search_words(search or "")
    if search and search.strip() and not words:
        return Page([], 0)
    with dao.store.steady():
        page = dao.store.find(Query(statuses, kind, outcome, words=words, limit=limit))
        return page._replace(rows=with_blockers(dao, landed.with_landings(dao, page.rows)))


def status(dao: Context) -> Overview:
    """What waits for this person, where the DAO stands, and the most useful thing to do next."""
    with dao.store.steady():
        return _overview(dao)


def _overview(dao: Context) -> Overview:
    mode, counts = settings.config(dao).mode, dao.store.counts()
    by_status = {name: counts[name] for name in (*Status, *_UNREADABLE) if counts.get(name)}
    waiting = dao.store.find(Query(outcome=Outcome.HELD, limit=SHOWN)).rows if counts.get(Outcome.HELD) else []
    damaged = dao.store.find(Query(_UNREADABLE)).rows if by_status.keys() & _UNREADABLE else []
    overridden = landed.with_landings(dao, dao.store.find(Query(awaits_review=True)).rows)
    changed = landed.with_landings(dao, dao.store.find(Query(has_change=True)).rows)
    ahead = original_is_ahead(dao)
    todo = agenda(dao, held=waiting, holds=counts.get(Outcome.HELD, 0), changed=changed, overridden=overridden)
    return {
        "forYou": todo.rows,
        "forYouByKind": todo.totals,
        "forOthers": todo.for_others,
        "mode": mode,
        "proposals": sum(by_status.values()),
        "byStatus": by_status,
        "landedByStatus": dict(Counter(row["status"] for row in changed if has_landed(row))),
        "held": counts.get(Outcome.HELD, 0),
        "awaitingPerson": waiting,
        "overridden": overridden,
        "damaged": damaged,
        "originalIsAhead": ahead,
        "nextStep": _CATCH_UP if ahead else _next_step(dao, by_status, todo.rows, overridden),
    }


def _next_step(dao: Context, by_status: dict[str, int], todo: list[AgendaRow], overridden: list[Summary]) -> str:
    if NEEDS_UPGRADE in by_status:
        return "Upgrade swarm-dao, to read what a newer one wrote."
    if DAMAGED in by_status:
        return "Restore the damaged files with `git restore`."
    unwritten = {row["uid"] for row in overridden if "hasChange" not in row}  # there is nothing to review yet
    if first := next((row for row in todo if row["kind"] != "override" or row["uid"] not in unwritten), None):
        return first["nextStep"]
    for live in (Status.CONTROLLED, Status.APPROVED, Status.DELIBERATING, Status.OPEN):
        newest = dao.store.find(Query([live], limit=_SEARCHED)).rows if live in by_status else []
        if rows := [row for row in landed.with_landings(dao, newest) if not has_landed(row)]:
            deliver = "execute" if rows[-1].get("isAmendment") else "ship"
            verb = "show" if "hasChange" in rows[-1] else deliver if live is Status.CONTROLLED else "decide"
            return advise("Take the newest {} proposal further: {}.", live, command(verb, rows[-1]["name"]))
    return advise("Decide something: {}.", command("decide", "what should change, and why"))

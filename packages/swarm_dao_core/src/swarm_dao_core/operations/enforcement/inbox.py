"""`inbox`: what waits for a person, here and on every branch that has not been merged."""

from typing import Literal, TypedDict

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import UnsupportedError
from swarm_dao_core.governance.vocabulary import Outcome
from swarm_dao_core.operations import landed
from swarm_dao_core.operations.context import Context
from swarm_dao_core.record.summary import Query, Summary, has_landed
from swarm_dao_core.text import listing

from .branch_verdicts import items_by_branch
from .waiting_items import Item


class InboxRow(TypedDict):
    """A row of `inbox --json`. `branch` is None for this checkout's own log.

    `approvers` are those whose word would bring a change nearer to landing, or None if any person's would.
    """

    kind: Literal["change", "proposal"]
    branch: str | None
    proposal: str | None
    uid: str | None
    title: str
    waits: str
    approvers: list[str] | None
    nextStep: str


def inbox(dao: Context, *, fetch: bool = False) -> list[InboxRow]:
    """Changes that lack an approval or a waiver, latest first, then held proposals."""
    rows_here = landed.with_landings(dao, dao.store.find(Query(outcome=Outcome.HELD)).rows)
    here = [row_of(None, held_item(row)) for row in reversed(rows_here) if not has_landed(row)]
    try:
        clone = dao.project.clone()
    except UnsupportedError:
        if fetch:
            raise
        return here
    if fetch:
        clone.fetch()
    default = clone.default_branch()
    with dao.store.steady():
        found = items_by_branch(dao, clone, default, clone.unmerged_branches(default.tip)) if default else {}
    rows = [row_of(branch.ref, item) for branch, items in found.items() for item in items]
    changes = [row for row in rows if row["kind"] == "change"]
    listed = {row["uid"] for row in changes}
    proposals = {row["uid"]: row for row in (*rows, *here) if row["uid"] not in listed}
    return [*changes, *proposals.values()]


def next_step(rows: list[InboxRow], *, fetched: bool = False) -> str:
    if rows:
        return rows[0]["nextStep"]
    if fetched:
        return advise("See where the rest stands: {}.", command("status"))
    return advise("To see others' new branches too: {}.", command("inbox", fetch=True))


def held_item(row: Summary) -> Item:
    waits = f"held: {listing(row['holds'])}"
    return Item(kind="proposal", proposal=row["name"], uid=row["uid"], title=row["title"], waits=waits, approvers=None)


def row_of(branch: str | None, item: Item) -> InboxRow:
    return {
        "kind": item["kind"],
        "branch": branch,
        "proposal": item["proposal"],
        "uid": item["uid"],
        "title": item["title"],
        "waits": item["waits"],
        "approvers": None if item["approvers"] is None else list(item["approvers"]),
        "nextStep": advise("Read it: {}.", command("show", branch or item["proposal"])),
    }

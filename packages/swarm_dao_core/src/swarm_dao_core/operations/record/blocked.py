"""Telling rows of the findings that they inherit, which an index of single folders cannot know."""

from collections.abc import Sequence

from swarm_dao_core.operations.context import Context
from swarm_dao_core.record.summary import Query, Summary, has_ended, has_landed


def blocked(dao: Context, changed: Sequence[Summary]) -> list[Summary]:
    """The live proposals that a finding blocks, by number. `changed` are all those that have a change."""
    rows = [row for row in changed if "blockedBy" in row]
    known = {row["uid"]: row for row in changed}
    seen = {row["uid"] for row in rows}
    for row in rows:
        heirs = [it for it in dao.store.find(Query(supersedes=row["uid"])).rows if it["uid"] not in seen]
        seen.update(it["uid"] for it in heirs)
        rows += (known.get(it["uid"], it) for it in heirs)
    live = (row for row in rows if not (has_ended(row) or has_landed(row) or "faults" in row))
    told = (_with_inherited(dao, row) if "supersedesUid" in row else row for row in live)
    return sorted((row for row in told if "blockedBy" in row), key=lambda row: row["id"])


def with_blockers(dao: Context, rows: list[Summary]) -> list[Summary]:
    """The rows, with `blockedBy` in the successors too."""
    if not any("supersedesUid" in row for row in rows):
        return rows
    found = {row["uid"]: row["blockedBy"] for row in blocked(dao, dao.store.find(Query(has_change=True)).rows)}
    return [{**row, "blockedBy": found[row["uid"]]} if row["uid"] in found else row for row in rows]


def _with_inherited(dao: Context, row: Summary) -> Summary:
    from swarm_dao_core.operations import ledger  # noqa: PLC0415 - a list reads no log file otherwise

    proposal = ledger.read_folder(dao, row["uid"]).proposal
    findings = ledger.with_predecessors(dao, proposal).findings if proposal else []
    return {**row, "blockedBy": ids} if (ids := [it.id for it in findings if it.blocks]) else row

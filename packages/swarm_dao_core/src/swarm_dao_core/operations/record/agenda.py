"""What waits for the person who asks `status`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import DaoError, UnsupportedError
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.enforcement.branch_verdicts import items_by_branch
from swarm_dao_core.operations.enforcement.inbox import held_item
from swarm_dao_core.operations.enforcement.waiting_items import Item
from swarm_dao_core.record.summary import Summary, has_ended, has_landed, name_of
from swarm_dao_core.text import count, listing

from .blocked import blocked

if TYPE_CHECKING:
    from swarm_dao_core.enforcement.clone import Branch

SHOWN = 5
Kind = Literal["hold", "change", "finding", "run", "merge", "override"]


class AgendaRow(TypedDict):
    """One thing that this person can act on."""

    kind: Kind
    branch: str | None
    proposal: str | None
    uid: str | None
    title: str
    waits: str
    nextStep: str


class Agenda(NamedTuple):
    """The newest few rows of each kind, how many each kind has in all, and how many changes need others' keys."""

    rows: list[AgendaRow]
    totals: dict[str, int]
    for_others: int


class _LastRun(TypedDict):
    """A proposal's last run. `files` are the proposal's, which say whether it is still `live`."""

    id: str
    uid: str
    name: str
    title: str
    outcome: str
    wants: list[str]
    branch: str
    live: bool
    files: list[str]


def agenda(
    dao: Context, *, held: Sequence[Summary], holds: int, changed: Sequence[Summary], overridden: Sequence[Summary]
) -> Agenda:
    """`held` are the newest of the `holds` here, and `changed` all the proposals that have a change."""
    branches = _branches(dao)
    items = [(branch.ref, item) for branch, found in branches.items() for item in found]
    changes = [(ref, item) for ref, item in items if item["kind"] == "change"]
    keys = set(dao.project.desk().own_keys()) if any(item["approvers"] for _, item in changes) else set()
    mine = [(ref, it) for ref, it in changes if it["approvers"] is None or keys & set(it["approvers"].values())]
    asked = {item["uid"] for _, item in mine}
    on_branches = {it["uid"]: (ref, it) for ref, it in items if it["kind"] == "proposal" and it["uid"] not in asked}
    over = {row["uid"] for row in changed if has_landed(row) or has_ended(row)}
    held_here = [row for row in reversed(held) if row["uid"] not in over | asked]
    # A hold that this checkout has too is already among `holds`.
    elsewhere = [(ref, it) for uid, (ref, it) in on_branches.items() if not dao.store.names(uid or "")]
    rows = [
        *(_from_item("hold", None, held_item(row)) for row in held_here),
        *(_from_item("hold", ref, item) for ref, item in elsewhere),
        *(_from_item("change", ref, item) for ref, item in mine),
        *(_finding(row) for row in reversed(blocked(dao, changed)) if row["uid"] not in asked),
        *_runs(dao, over, branches),
        *map(_override, reversed(overridden)),
    ]
    totals = Counter[str]()
    shown = []
    for row in rows:
        totals[row["kind"]] += 1
        shown += [row] * (totals[row["kind"]] <= SHOWN)
    settled = sum(row["outcome"] == "held" and row["uid"] in over | asked for row in changed)
    totals["hold"] = max(holds - settled, len(held_here)) + len(elsewhere)
    return Agenda(shown, dict(+totals), len(changes) - len(mine))


def _branches(dao: Context) -> "Mapping[Branch, list[Item]]":
    try:
        clone = dao.project.clone()
        default = clone.default_branch()
        return items_by_branch(dao, clone, default, clone.unmerged_branches(default.tip)) if default else {}
    except UnsupportedError:
        return {}
    except DaoError as error:
        dao.note(f"Branches are left out. {error.message}")
        return {}


def _from_item(kind: Kind, ref: str | None, item: Item) -> AgendaRow:
    return {
        "kind": kind,
        "branch": ref,
        "proposal": item["proposal"],
        "uid": item["uid"],
        "title": item["title"],
        "waits": item["waits"],
        "nextStep": advise("Read what waits for you: {}.", command("show", ref or item["proposal"])),
    }


def _row(kind: Kind, of: Summary | _LastRun, waits: str, step: str, branch: str | None = None) -> AgendaRow:
    return AgendaRow(
        kind=kind, branch=branch, proposal=of["name"], uid=of["uid"], title=of["title"], waits=waits, nextStep=step
    )


def _finding(row: Summary) -> AgendaRow:
    step = advise("Read what blocks it: {}.", command("show", row["name"]))
    return _row("finding", row, f"blocked by {count(len(row['blockedBy']), 'finding')}", step)


def _override(row: Summary) -> AgendaRow:
    verb = "review" if "hasChange" in row else "show"
    step = advise("Review what went past the seats: {}.", command(verb, row["name"]))
    return _row("override", row, "overridden, and not reviewed since", step)


def _runs(dao: Context, over: set[str], branches: "Mapping[Branch, list[Item]]") -> Iterator[AgendaRow]:
    runs = [run for run in reversed(_last_runs(dao)) if run["live"] and run["uid"] not in over]
    for run in runs:  # a pull may have brought another proposal of that number
        number = int(run["name"].partition("-")[0])
        run["name"] = name_of(number, run["uid"], dao.store.numbered(number))
    for run in (run for run in runs if run["outcome"] not in {"running", "shipped", "failed"}):
        if run["wants"]:
            step = advise("If it may change that, a person runs {}.", command("resume", run["id"], widen=run["wants"]))
            yield _row("run", run, f"its run asks for {listing(run['wants'])}", step)
        else:
            step = advise("See why its run ended: {}.", command("inspect", run["id"]))
            yield _row("run", run, f"its run is {run['outcome']}", step)
    ready = {it.name: it for it, items in branches.items() if it.local and not items}
    for run in (run for run in runs if run["outcome"] == "shipped" and run["branch"] in ready):
        tip = ready[run["branch"]].tip
        if (clone := dao.project.clone()).current_branch() == run["branch"] or clone.merge_base(tip, "HEAD") != tip:
            step = advise("Merge what was shipped: {}.", command("merge", run["name"]))
            yield _row("merge", run, "shipped, and not merged", step, run["branch"])


def _last_runs(dao: Context) -> list[_LastRun]:
    """Reading a journal takes longer than all the rest of `status`, so what they said is noted."""
    desk = dao.project.desk()
    if not (version := desk.runs_version()):
        return []
    runs: list[_LastRun]
    then, runs = desk.noted("runs") or ("", [])
    # Only its lock tells a run that goes on from one that was killed.
    unsure = any(run["live"] and run["outcome"] in {"running", "interrupted"} for run in runs)
    if then != version or unsure or any(list(dao.store.names(run["uid"])) != run["files"] for run in runs):
        try:
            runs = list(_read_runs(dao))
        except DaoError as error:
            dao.note(f"Runs are left out. {error.message}")
            return []
        desk.note("runs", [version, runs])
    return runs


def _read_runs(dao: Context) -> Iterator[_LastRun]:
    from swarm_dao_core.operations import ledger  # noqa: PLC0415 - slow to load

    store = dao.project.workspace().runs
    for uid, setup in {setup.proposal: setup for setup in store.setups()}.items():
        files, run, proposal = list(dao.store.names(uid)), store.load(setup), ledger.read_folder(dao, uid).proposal
        done = {"rejected", "failed", *["executed"] * (run.outcome != "shipped")}
        yield {
            "id": setup.id,
            "uid": uid,
            "name": proposal.name if proposal else setup.proposal_name,
            "title": setup.title,
            "outcome": run.outcome,
            "wants": run.wants,
            "branch": setup.branch,
            "live": bool(proposal and not proposal.ending and proposal.status not in done),
            "files": files,
        }

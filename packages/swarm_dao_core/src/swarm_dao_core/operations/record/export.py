"""A proposal, a run or the whole DAO as one page that can be shared. It only reads."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

import attrs

from swarm_dao_core.errors import InputError, NotFoundError, UnsupportedError
from swarm_dao_core.governance.vocabulary import AUTHORISED, LIVE
from swarm_dao_core.inputs import choose
from swarm_dao_core.operations import landed, ledger
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.shipping import runs
from swarm_dao_core.pages.decision import damaged_view, decision_view, row_view
from swarm_dao_core.pages.drawing import View, trend_line
from swarm_dao_core.pages.standing import Stage, way_forward
from swarm_dao_core.pages.work import plan_view, run_view
from swarm_dao_core.planning.planner import plan_for
from swarm_dao_core.record.fold import Folded, fold_files
from swarm_dao_core.record.health import MEASURE_NAMES
from swarm_dao_core.record.summary import Query
from swarm_dao_core.shipping.run import Milestone, Run

from . import dashboard

LAST_RUN = "last"
_WAITING_SHOWN = 5


class Format(StrEnum):
    """What an export is written as."""

    HTML = "html"
    MARKDOWN = "markdown"
    STATE = "state"

    @classmethod
    def _missing_(cls, value: object) -> "Format | None":
        return {"md": cls.MARKDOWN, "htm": cls.HTML}.get(str(value))


class Report(NamedTuple):
    """A page, and a name for its file."""

    file_name: str
    text: str


def export(dao: Context, ref: Ref | None = None, *, run: Ref | None = None, format: str = "html") -> Report:  # noqa: A002
    """The page of a proposal with its last run, of a run, or with neither of the whole DAO.

    `ref` names a proposal or a run. `run` names a run, or a proposal for its last one, or is "last" for the newest.
    """
    from swarm_dao_core.pages.rendering import render  # noqa: PLC0415 - jinja2 is slow to load

    kind = choose(Format, format, "format")
    if kind is Format.STATE:
        raise InputError("The state format is a folder, not a page.", "Use `export_state()`.")
    if ref is not None and run is not None:
        raise InputError("Both an ID and a run were named.", "Give one of them.")
    if run is not None:
        name, view = _of_run(dao, runs.find(dao, None if run == LAST_RUN else run))
    else:
        name, view = ("dao", _of_dao(dao)) if ref is None else _of_either(dao, ref)
    view["exported"] = dao.now()[:16].replace("T", " ")
    suffix = "html" if kind is Format.HTML else "md"
    text = render(f"{'dao' if name == 'dao' else 'decision'}.{suffix}", view, dao.sharing("the page"))
    return Report(f"{name}.{suffix}", f"{text.strip()}\n")


def _of_either(dao: Context, ref: Ref) -> tuple[str, View]:
    try:
        uid = ledger.resolve(dao, ref)
    except NotFoundError as unknown:
        try:
            return _of_run(dao, runs.find(dao, ref))
        except UnsupportedError:
            raise unknown from None
    try:
        found = runs.of_proposal(dao, uid)
    except UnsupportedError:  # with no repository there are no runs
        found = []
    view = _of_decision(dao, uid, found[-1] if found else None)
    return f"proposal-{view['decision']['name']}", view


def _of_run(dao: Context, run: Run) -> tuple[str, View]:
    return f"run-{run.setup.id}", _of_decision(dao, run.setup.proposal, run) | {"run_first": True}


def _of_decision(dao: Context, uid: str, run: Run | None) -> View:
    folded, merged = ledger.read_folder(dao, uid), run is not None and _is_in_checkout(dao, run)
    faults = _faults(dao, folded)
    # A run outlives a checkout of another branch, and so may have no proposal.
    proposal = ledger.show_in_full(dao, uid) if folded.proposal and not faults else None
    view: View = {"run": run and run_view(run, runs.pitfalls(dao), proposal, in_checkout=merged), "decision": None}
    if faults:
        view["decision"] = damaged_view(folded.proposal.name if folded.proposal else uid, uid, faults)
        return view | {"next": "It grants nothing until then. `swarm-dao verify` checks the whole record."}
    if proposal:
        planned = not (proposal.content.amendment_payload or proposal.original or proposal.from_change)
        has_work = planned and not (proposal.changes or proposal.ending) and proposal.status in LIVE | AUTHORISED
        view["plan"] = plan_view(plan_for(proposal)) if has_work and not run else None
        view["decision"] = decision_view(proposal, folded.history)
    return view | {"next": way_forward(proposal, run, in_checkout=merged)}


def _is_in_checkout(dao: Context, run: Run) -> bool:
    space, ended = dao.project.workspace(), run.latest.get(Milestone.ENDED)
    if not (ended and ended.commit and space.resolve(run.head)):
        return False
    return space.merge_base(run.head, "HEAD") == run.head


def _faults(dao: Context, folded: Folded) -> list[str]:
    faults = [str(fault.error()) for fault in folded.history.faults]
    for fault in faults:
        dao.note(fault)
    return faults


def _of_dao(dao: Context) -> View:
    with dao.store.steady():
        board, listed = dashboard.dashboard(dao), landed.with_landings(dao, dao.store.find(Query()).rows)
    rows = []
    for row in reversed(listed):
        # The index cannot tell a veto from a lost vote, or the rule panel from a model, so each log is read.
        folded = fold_files(row["uid"], dao.store.read(row["uid"]))
        if faults := _faults(dao, folded) or row.get("faults"):
            rows.append(damaged_view(row["name"], row["uid"], faults))
        elif folded.proposal:
            proposal = attrs.evolve(folded.proposal, landed=row.get("landed"), name=row["name"])
            rows.append(row_view(ledger.with_predecessors(dao, proposal)))
    at = Counter(row["stage"] for row in rows)
    return {
        "board": board,
        "health": dashboard.health_line(board),
        "measures": [(name, board["health"]["metrics"][key]) for key, name in MEASURE_NAMES.items()],
        "trend": trend_line(board["trend"]),
        "seats": dashboard.seat_rows(board),
        "rows": rows,
        "stages": [(stage, at[stage]) for stage in Stage],
        "waiting": [row for row in rows if row["stage"] is Stage.WAITING][:_WAITING_SHOWN],
    }

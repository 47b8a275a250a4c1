"""What a page says about the work: the plan, or the run that carried it out."""

from collections.abc import Sequence

from swarm_dao_core.codec import to_json
from swarm_dao_core.governance.ballot import total_usage
from swarm_dao_core.governance.guidance import ENDING_WORDS
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.panel.polling import model_label
from swarm_dao_core.planning.plan import Plan, PlanSource, Task
from swarm_dao_core.shipping.pitfalls import Pitfall
from swarm_dao_core.shipping.run import Milestone, Run, RunStatus
from swarm_dao_core.shipping.run_json import blocking_findings, run_json
from swarm_dao_core.shipping.run_report import draw
from swarm_dao_core.shipping.schedule import State
from swarm_dao_core.text import count, listing
from swarm_dao_core.views.findings import findings_summary

from .drawing import View, elapsed, spans_by_task, task_graph
from .review import finding_view

_SOURCES = {
    PlanSource.SEAT: "Planned by the delivery seat.",
    PlanSource.DERIVED: "Derived from the scope and the criteria.",
}
_TONES = {
    **dict.fromkeys(("shipped", "passed"), "good"),
    **dict.fromkeys(("failed", "blocked", "stopped"), "bad"),
    **dict.fromkeys(("unverified", "interrupted", "old-failure", "blind"), "warn"),
}
_MOST_DRAWN = 60  # past this, the table is easier to read
_WIDEST = 1200  # a wider picture would shrink until it could not be read, so the rails stand in


def plan_view(plan: Plan) -> View:
    notes = [_SOURCES.get(plan.source, ""), *plan.notes]
    return _tasks(plan.tasks, [{**to_json(task), "tone": "plain"} for task in plan.tasks]) | {"note": " ".join(notes)}


def run_view(run: Run, pitfalls: Sequence[Pitfall], proposal: Proposal | None, *, in_checkout: bool) -> View:
    """The run's JSON, with what the pictures need and what has become of its work since."""
    view: View = dict(run_json(run, pitfalls))
    for items, key in (([view], "status"), (view["tasks"], "state"), (view["checks"], "result")):
        for item in items:
            item["tone"] = _TONES.get(item[key], "plain")
    view["headline"] = view["status"].capitalize()
    if proposal and proposal.ending and view["status"] != "failed":
        view |= {"headline": f"{view['headline']}, then {ENDING_WORDS[type(proposal.ending.event)]}", "tone": "bad"}
    elif view["commit"]:
        view["headline"] += " and merged" if in_checkout or (proposal and proposal.landed) else ", not yet merged"
    spans = spans_by_task(view["timeline"])
    for task in view["tasks"]:
        task["spans"] = spans.get(task["id"], [])
        if run.progress[task["id"]].waived:
            task |= {"state": "nothing to change", "tone": "warn"}
    for entry, seconds in zip(view["timeline"], elapsed(view["timeline"]), strict=True):
        entry |= {"seconds": seconds, "event": "reviewed" if entry["event"] is Milestone.REVIEWED else entry["event"]}
    used = {span["state"] for own in spans.values() for span in own}
    calls = [entry.usage for entry in run.journal if entry.usage and not entry.task]
    share, spent = run.setup.budget.share(run.calls, run.seconds())
    return view | {
        "work": _tasks([work.task for work in run.progress.values()], view["tasks"]) | {"note": ""},
        "facts": _facts(view, run.head),
        "review": _review(run, proposal),
        "spending": [*view["tasks"], *([{"id": "the review", "usage": to_json(total_usage(calls))}] if calls else [])],
        "states": [state for state in State if state in used],
        "limit": str(run.setup.budget),
        "spent": spent,
        "spentPercent": round(100 * share),
    }


def _facts(run: View, work: str) -> list[tuple[str, str]]:
    tip = f" The branch ends at {run['commit'][:7]}, which adds only the record." if run["commit"] else ""
    return [
        ("Why", run["reason"]),
        ("Branch", run["branch"] and f"`{run['branch']}`"),
        ("Commits", f"The work is {work[:7]}, built on {run['base'][:7]}.{tip}" * (work != run["base"])),
        ("Changes", listing(run["changes"], 12)),
        ("Crew", ", ".join(f"{role} {model}" for role, model in run["crew"].items() if model)),
        ("Sandbox", run["sandbox"]),
        ("Topology", f"{run['topology']}: {run['concurrency']} at once, {count(run['rounds'], 'round')} a task"),
        *(("For a person", need) for need in run["needsPerson"]),
    ]


def _review(run: Run, proposal: Proposal | None) -> View:
    """Findings that are on the proposal's record are left to it, since it has them as they now stand."""
    reviewed = run.on_head(Milestone.REVIEWED)
    reported = reviewed.findings if reviewed else ()
    recorded = {finding.id for finding in proposal.findings} if proposal else set()
    own = [it for it in dict.fromkeys((*reported, *blocking_findings(run))) if it.id not in recorded]
    view: View = {"findings": list(map(finding_view, own)), "count": findings_summary(reported) if reviewed else ""}
    if reviewed is None:
        return view | {"result": "Not run", "tone": "plain", "summary": "The merged result has not been reviewed."}
    if reviewed.error:
        view |= {"result": "Blocked", "tone": "bad"}
    elif reviewed.files or not reviewed.model:
        view |= {"result": "Not whole" if reviewed.files else "Not read", "tone": "warn"}
    else:
        view |= {"result": "Read", "tone": "warn" if run.outcome is RunStatus.UNVERIFIED else "good"}
    crew = ", ".join(f"{role} {model_label(model)}" for role, model in run.setup.crew.reviewers.items())
    said = [
        f"{'It blocks' if reviewed.error else 'Nothing blocks'} {run.head[:7]}. {view['count']}.",
        f"Its reviewers: {crew}." if reviewed.model else "No model read it.",
        f"Not reviewed: {listing(reviewed.files, 12)}." * bool(reviewed.files),
    ]
    return view | {"summary": " ".join(filter(None, said))}


def _tasks(tasks: Sequence[Task], rows: list[View]) -> View:
    drawn = any(task.depends_on for task in tasks) and len(tasks) <= _MOST_DRAWN
    graph = task_graph(tasks) if drawn else None
    return {
        "tasks": rows,
        "graph": graph if graph and graph["width"] <= _WIDEST else None,
        "rails": draw(tasks, {task.id: task.id for task in tasks}) if drawn else [],
    }

"""A run as JSON, and what it leaves for a person. Every report is drawn from these."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypedDict

from swarm_dao_core.advice import advise, command, option, sentences
from swarm_dao_core.codec import to_json
from swarm_dao_core.enforcement.findings import how_to_waive
from swarm_dao_core.governance.ballot import total_usage
from swarm_dao_core.governance.findings import Finding
from swarm_dao_core.panel.polling import model_label
from swarm_dao_core.review.check_report import check_caveats, check_json
from swarm_dao_core.sandbox.choice import NO_SANDBOX
from swarm_dao_core.text import listing
from swarm_dao_core.views.findings import finding_json

from .pitfalls import Pitfall
from .run import JournalEntry, Milestone, Run, RunStatus, TaskProgress, seconds_between
from .schedule import State

_MOST_WANTED = 20


class RunRow(TypedDict):
    """A row of `runs --json`."""

    id: str
    proposalId: str
    proposalUid: str
    title: str
    status: str
    resumable: bool
    startedAt: str | None
    seconds: float
    tasksPassed: int
    taskCount: int
    cost: float | None


class RunDetails(RunRow):
    """What `inspect --json` prints."""

    reason: str
    base: str
    branch: str | None
    commit: str | None
    sandbox: str
    topology: str
    concurrency: int
    rounds: int
    budget: dict[str, float]
    usage: dict[str, float | None]
    crew: dict[str, str | None]
    tasks: list[dict[str, Any]]
    changes: list[str]
    baseline: list[dict[str, Any]]
    checks: list[dict[str, Any]]
    audit: dict[str, Any] | None
    versionBump: str
    needsPerson: list[str]
    wantedPaths: list[str]
    pitfalls: list[dict[str, Any]]
    timeline: list[dict[str, Any]]
    mergeCommand: str | None
    nextStep: str


def run_row(run: Run) -> RunRow:
    setup = run.setup
    return {
        "id": setup.id,
        "proposalId": setup.proposal_name,
        "proposalUid": setup.proposal,
        "title": setup.title,
        "status": run.outcome,
        "resumable": run.resumable,
        "startedAt": run.journal[0].at if run.journal else None,
        "seconds": round(run.seconds(), 2),
        "tasksPassed": sum(work.state is State.PASSED for work in run.progress.values()),
        "taskCount": len(run.progress),
        "cost": total_usage(run.calls).cost,
    }


def run_json(run: Run, pitfalls: Sequence[Pitfall] = ()) -> RunDetails:
    """Everything about a run. Command runners are named by their program alone, so that it can be shared."""
    setup, ended = run.setup, run.latest.get(Milestone.ENDED)
    checked, audited = run.on_head(Milestone.CHECKED), run.on_head(Milestone.REVIEWED)
    published = ended.commit if ended else None
    return {
        **run_row(run),
        "reason": ended.detail if ended else "",
        "base": setup.base,
        "branch": setup.branch if published else None,
        "commit": published,
        "sandbox": run.sandbox,
        "topology": setup.topology,
        "concurrency": setup.at_once,
        "rounds": setup.rounds,
        "budget": to_json(setup.budget),
        "usage": to_json(total_usage(run.calls)),
        "crew": {role: model_label(model) for role, model in to_json(setup.crew).items()},
        "tasks": [_task(work) for work in run.progress.values()],
        "changes": changed_files(run),
        "baseline": [check_json(result) for result in run.baseline],
        "checks": [check_json(result) for result in checked.checks] if checked else [],
        "audit": audit_json(audited) if audited else None,
        "versionBump": setup.bump,
        "needsPerson": needs_a_person(run),
        "wantedPaths": run.wants,
        "pitfalls": [to_json(pitfall) for pitfall in pitfalls if pitfall.run == setup.id],
        "timeline": timeline(run),
        "mergeCommand": f"swarm-dao merge {setup.proposal_name}" if published else None,
        "nextStep": next_step(run),
    }


def audit_json(audited: JournalEntry) -> dict[str, Any]:
    return {
        "commit": audited.commit,
        "passed": not audited.error,
        "auditor": model_label(audited.model),
        "findings": [finding_json(finding) for finding in audited.findings],
    }


def _task(work: TaskProgress) -> dict[str, Any]:
    spent: dict[str, float] = {}
    for (state, start), (_, end) in pairwise(work.spans):
        if state not in {State.STOPPED, State.PENDING, State.FAILED}:
            spent[state] = round(spent.get(state, 0) + seconds_between(start, end), 3)
    return {
        **to_json(work.task),
        "state": work.state,
        "rounds": work.rounds,
        "detail": work.detail,
        "files": list(work.files),
        "commit": None if work.waived else work.commit,
        "startedAt": work.spans[0][1] if work.spans else None,
        "endedAt": work.spans[-1][1] if work.state in {State.PASSED, State.STOPPED} else None,
        "seconds": round(sum(spent.values()), 2),
        "secondsIn": spent,
        "usage": to_json(total_usage(work.calls)),
    }


def timeline(run: Run) -> list[dict[str, Any]]:
    """Each entry in order. A task's `event` is the state that it entered."""
    entered = {name: iter(work.spans) for name, work in run.progress.items()}
    return [
        {
            "at": entry.at,
            "task": entry.task or None,
            "event": next(entered[entry.task])[0] if entry.move else entry.outcome or entry.mark,
            "detail": entry.detail,
            "model": model_label(entry.model),
            "cost": entry.usage and entry.usage.cost,
        }
        for entry in run.journal
    ]


def changed_files(run: Run) -> list[str]:
    return sorted({path for work in run.progress.values() if work.state is State.PASSED for path in work.files})


def sandbox_words(run: Run) -> str:
    if run.sandbox != NO_SANDBOX:
        return str(run.setup.sandbox)
    who = "agents, installs and checks" if run.setup.sandbox.is_off else "before it was resumed, agents and checks"
    return f"none, so {who} had your own rights"


def caveats(run: Run) -> list[str]:
    """What the judges of the merged result let through, or did not see."""
    checked, reviewed = run.on_head(Milestone.CHECKED), run.on_head(Milestone.REVIEWED)
    found = check_caveats(checked.checks if checked else ())
    if (baseline := run.latest.get(Milestone.BASELINE)) and baseline.feedback and found:
        found.append(baseline.feedback)
    found += dict.fromkeys(f"In an earlier attempt: {it.tampering}" for it in run.journal[:-1] if it.tampering)
    return [*found, *(reviewed.notes if reviewed else ())]


def needs_a_person(run: Run) -> list[str]:
    waived = [name for name, work in run.progress.items() if work.waived and not work.is_repair]
    aside = dict.fromkeys(entry.stranded for entry in run.journal if entry.stranded)
    kept = [f"Not on the branch, and kept in {it.archive}: the work on {listing(it.paths)}." for it in aside]
    share, spent = run.setup.budget.share(run.calls, run.seconds())
    over = [f"Calls that were under way took it past its budget: {spent}."] * (share > 1)
    return [
        *kept,
        *over,
        *caveats(run),
        *([f"The worker found nothing to change for {listing(waived)}."] if waived else []),
    ]


def next_step(run: Run) -> str:
    name, give_up = run.setup.proposal_name, option("give-up")
    resume, merge = command("resume", name), command("merge", name)
    baseline = run.latest.get(Milestone.BASELINE)
    leave = " If the checks need more of the sandbox, give it those options." * bool(baseline and baseline.feedback)
    match run.outcome:
        case RunStatus.RUNNING:
            return advise("It is at work. Follow it with {}.", command("timeline", name))
        case RunStatus.SHIPPED:
            return advise("Merge it into your checkout: {}.", merge)
        case RunStatus.FAILED:
            return advise("Proposal {} is over. To try again: {}.", name, command("propose", supersedes=name))
        case RunStatus.UNVERIFIED:
            reviewed = run.on_head(Milestone.REVIEWED)
            again = resume if reviewed and reviewed.files else command("resume", name, check="COMMAND")
            way = advise("{}. Or take the branch unverified: {}.", again, merge)
        case RunStatus.BLOCKED:
            way = advise("{} gives the findings to a fixer, and {} marks the proposal failed.", resume, give_up)
        case RunStatus.STOPPED if not run.wants and run.setup.budget.share(run.calls, run.seconds())[0] >= 1:
            more = command("resume", name, budget="AMOUNT")
            way = advise("{} keeps the passed tasks. The amount is for the whole run, with what is spent.", more)
        case RunStatus.STOPPED if run.wants:
            widen = command("resume", name, widen=run.wants[:_MOST_WANTED])
            way = advise("{} lets it change what it needs, and {} has it try without.", widen, resume)
        case RunStatus.STOPPED | RunStatus.INTERRUPTED:
            new = advise("{}, {} or {}", *map(option, ("budget", "worker", "model")))
            way = advise("{} keeps the passed tasks, and takes a new {}.", resume, new)
            way = advise("{} With {} it marks the proposal failed.", way, give_up)
    waive = how_to_waive(name, blocking_findings(run))
    return sentences(advise("Proposal {} is not executed, and the run can be resumed: {}{}", name, way, leave), waive)


def blocking_findings(run: Run) -> list[Finding]:
    """What stands in the way of the merged result, or of a task that has stopped."""
    stopped = (run.last_failure(name) for name, work in run.progress.items() if work.state is State.STOPPED)
    judged = filter(None, (run.on_head(Milestone.REVIEWED), *stopped))
    return list(
        {
            finding.id: finding for entry in judged for finding in entry.findings if finding.blocks and finding.id
        }.values()
    )

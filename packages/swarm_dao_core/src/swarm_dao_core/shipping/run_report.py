"""A run in Markdown: before it starts, when it ends, and over time."""

from collections.abc import Mapping, Sequence

from swarm_dao_core.advice import Reply
from swarm_dao_core.governance.ballot import total_usage
from swarm_dao_core.governance.seat import REVIEWERS
from swarm_dao_core.markdown import fenced, titled_list
from swarm_dao_core.panel.polling import model_label
from swarm_dao_core.planning.plan import Task
from swarm_dao_core.review.check_report import check_line
from swarm_dao_core.text import count, listing, one_line
from swarm_dao_core.views.findings import findings_markdown
from swarm_dao_core.views.verdict import cost_words

from .budget import duration
from .run import Milestone, Run, RunSetup, RunStatus, TaskProgress, seconds_between
from .run_json import changed_files, needs_a_person, next_step, sandbox_words, timeline
from .schedule import UNDER_WAY, Scheduler, State

_SIGNS = {State.PASSED: "✓", State.STOPPED: "✗", **dict.fromkeys(UNDER_WAY, "▸")}
_WIDEST_GRAPH = 12


def draw(tasks: Sequence[Task], labels: Mapping[str, str]) -> list[str]:
    """The tasks in order, with a line down from each to those that wait for it."""
    last_use = {needed: task.id for task in tasks for needed in task.depends_on}
    rails: list[str | None] = []
    rows = []
    for task in tasks:
        joined = [column for column, name in enumerate(rails) if name in task.depends_on]
        ending = [column for column in joined if last_use[str(rails[column])] == task.id]
        own = ending[0] if ending else rails.index(None) if None in rails else len(rails)
        rails += [None] * (own + 1 - len(rails))
        left, right = min([own, *joined]), max([own, *joined])
        row = ""
        for column, name in enumerate(rails):
            if column in joined and column != own:
                row += ("╰┴╯" if column in ending else "├┼┤")[(column > left) + (column == right)]
            else:
                row += "●" if column == own else "│" if name else "─" if left < column < right else " "
            row += "─" if left <= column < right else " "
        rows.append(row.rstrip())
        rails = [None if column in ending else name for column, name in enumerate(rails)]
        rails[own] = task.id if task.id in last_use else None
    if len(rails) > _WIDEST_GRAPH:
        return [labels[t.id] + (f"  (after {listing(t.depends_on)})" if t.depends_on else "") for t in tasks]
    return [f"{row.ljust(2 * len(rails))} {labels[task.id]}" for row, task in zip(rows, tasks, strict=True)]


def preflight_report(setup: RunSetup, notes: Sequence[str]) -> str:
    crew, tasks = setup.crew, setup.tasks
    size = max(len(task.id) for task in tasks)
    labels = {
        task.id: f"{task.id.ljust(size)}  {one_line(task.title, 60)}  [{listing(task.paths, 3)}]" for task in tasks
    }
    widest = max(map(len, Scheduler(tasks, setup.at_once).waves()))
    roles = [f"fixer {model_label(crew.fixer)}"] if crew.fixer != crew.worker else []
    roles += [f"{role} {model_label(crew.reviewers.get(role)) or 'none'}" for role in REVIEWERS]
    facts = [
        f"Worker: {model_label(crew.worker)} ({', '.join(roles)})" + ("" if setup.network else "; network denied"),
        f"Checks: {_commands(setup.checks) or 'none found'}",
        *([f"Each worktree first runs: {_commands(setup.install)}"] if setup.install else []),
        *([f"Copied into each worktree: {listing(setup.copy)}"] if setup.copy else []),
        f"Sandbox: {setup.sandbox}" + ", so agents, installs and checks get your own rights" * setup.sandbox.is_off,
        f"Budget: {setup.budget}; {count(setup.rounds, 'round')} a task ({setup.topology})",
        f"Branch: `{setup.branch}`, from {setup.base[:7]}",
        f"Plan: {count(len(tasks), 'task')}" + (f", up to {widest} at once" if widest > 1 else ""),
    ]
    parts = [
        *titled_list(f"Preflight for proposal {setup.proposal_name}: {setup.title}", facts),
        fenced(draw(tasks, labels)),
    ]
    return "\n\n".join([*parts, *titled_list("Before it starts", notes)])


def run_report(run: Run) -> Reply:
    setup, ended, files = run.setup, run.latest.get(Milestone.ENDED), changed_files(run)
    size, reviewed = max(map(len, run.progress)), run.on_head(Milestone.REVIEWED)
    labels = {name: _task_line(work, size) for name, work in run.progress.items()}
    published = run.outcome in {RunStatus.SHIPPED, RunStatus.UNVERIFIED}
    facts = [f"Branch: `{setup.branch}`"] if published else []
    facts += [f"Changes: {listing(files, 12)}"] if files else []
    facts += _judgement_lines(run)
    facts.append(f"Cost: {cost_words(total_usage(run.calls))}, in {duration(run.seconds())}")
    facts += [f"Suggested version bump: {setup.bump}"] if published else []
    return Reply(
        "\n\n".join(
            [
                f"**{run.outcome.capitalize()}: proposal {setup.proposal_name}, {setup.title}**",
                *([one_line(ended.detail, 1200)] if ended and ended.detail else []),
                *filter(None, [findings_markdown(reviewed.findings if reviewed else ())]),
                fenced(draw([work.task for work in run.progress.values()], labels)),
                *titled_list(f"Run {setup.id}", facts),
                *titled_list("Needs a person", needs_a_person(run)),
            ]
        ),
        next_step(run),
    )


def _judgement_lines(run: Run) -> list[str]:
    """What the checks and the review said of the merged result, and what confined the checks."""
    checked, reviewed = run.on_head(Milestone.CHECKED), run.on_head(Milestone.REVIEWED)
    lines = [*map(check_line, checked.checks if checked else ())]
    if reviewed:
        models = listing(dict.fromkeys(filter(None, map(model_label, run.setup.crew.reviewers.values()))))
        verdict = "blocked" if reviewed.error else "not whole" if reviewed.files else "nothing blocks"
        who = f"read by {models}" if reviewed.model else "read by no model"
        lines.append(f"Review of {(reviewed.commit or '')[:7]}: {verdict}; {who}")
    return [*lines, f"Sandbox: {sandbox_words(run)}"]


def timeline_lines(run: Run) -> list[str]:
    entries = timeline(run)
    size = max((len(entry["task"] or "") for entry in entries), default=0)
    return [
        f"{seconds_between(entries[0]['at'], entry['at']):7.1f} s  {(entry['task'] or '').ljust(size)}  "
        f"{entry['event']:<10}  {one_line(entry['detail'], 90)}".rstrip()
        for entry in entries
    ]


def timeline_report(run: Run) -> Reply:
    title = f"Run {run.setup.id}, begun {run.setup.created_at[:19].replace('T', ' ')} UTC: {run.outcome}"
    return Reply(f"**{title}**\n\n{fenced(timeline_lines(run))}", next_step(run))


def cost_lines(run: Run) -> list[str]:
    tasks = [f"{name}: {cost_words(total_usage(work.calls))}" for name, work in run.progress.items() if work.calls]
    return [
        *tasks,
        f"In all: {cost_words(total_usage(run.calls))}, in {duration(run.seconds())}. Budget: {run.setup.budget}",
    ]


def _commands(commands: Sequence[str]) -> str:
    return ", ".join(f"`{command}`" for command in commands)


def _task_line(work: TaskProgress, size: int) -> str:
    state = "nothing to change" if work.waived else work.state
    rounds = f", {count(work.rounds, 'round')}" if work.rounds else ""
    return (
        f"{_SIGNS.get(work.state, '·')} {work.task.id.ljust(size)}  {one_line(work.task.title, 60)}  ({state}{rounds})"
    )

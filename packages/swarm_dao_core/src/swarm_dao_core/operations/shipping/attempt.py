"""One attempt at a run, from the baseline to the published branch. A resume is another attempt."""

import attrs

from swarm_dao_core.advice import sentences
from swarm_dao_core.diff import project_changes
from swarm_dao_core.errors import BlockedError, DaoError
from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.review.checker import MERGED, InstallError
from swarm_dao_core.planning.plan import WHOLE_TREE, Task
from swarm_dao_core.shipping.conventions import commit_message
from swarm_dao_core.shipping.run import JournalEntry, Milestone, RunStatus
from swarm_dao_core.shipping.schedule import UNDER_WAY, Move, State

from . import publish
from .run_context import RunContext
from .task_loop import TaskLoop

INTERRUPTED = JournalEntry(outcome=RunStatus.STOPPED, detail="It was interrupted.")


def attempt(context: RunContext) -> None:
    """Take a run as far as it goes. However it ends, its work is kept in git and its worktrees go."""
    put_away(context)
    context.begin()
    ending = INTERRUPTED
    try:
        ending = _Attempt(context).finish()
    except DaoError as error:
        over = ledger.show(context.dao, context.proposal.uid).ending
        ending = JournalEntry(outcome=RunStatus.FAILED if over else RunStatus.STOPPED, detail=str(error))
    finally:
        if changed := context.tampering():
            outcome = RunStatus.FAILED if ending.outcome is RunStatus.FAILED else RunStatus.STOPPED
            ending = JournalEntry(outcome=outcome, detail=f"{changed} {ending.detail}", tampering=changed)
        close(context, ending)


def try_baseline(context: RunContext) -> tuple[str, bool]:
    """For a dry run: how the checks fare in the sandbox, and whether that would stop the run. Nothing is kept."""
    try:
        return context.step("baseline", context.baseline).feedback, context.checker.is_walled_in()
    except InstallError as error:
        return sentences(error.cause, error.next_step), True
    finally:
        context.checker.remove_worktrees()


def close(context: RunContext, ending: JournalEntry) -> None:
    put_away(context)
    context.record(attrs.evolve(ending, mark=Milestone.ENDED))
    hold_work(context)


def put_away(context: RunContext) -> None:
    """Stop the tasks that are under way, commit what their workers had written, and remove the worktrees."""
    worktrees = {name: worktree for (_, name), worktree in context.space.worktrees(context.setup.id).items()}
    for name, work in context.run.progress.items():
        if work.state in UNDER_WAY:
            commit, stranded = None, None
            if work.state is State.WORKING and work.start and name in worktrees:
                try:
                    message = commit_message(context.proposal, work.task.title, paths=work.task.paths)
                    commit = worktrees[name].snapshot(work.start, message, context.checker.litter)
                    stranded = worktrees[name].set_aside(context.checker.litter)
                except DaoError as error:
                    context.note(f"The unfinished work of {name} could not be kept. {error.cause}")
            # Stamped with the last sign of life, so that the time after a kill is not counted as work.
            stop = JournalEntry(at=context.run.journal[-1].at, task=name, move=Move.STOP, commit=commit)
            unknown = Usage() if work.state is State.WORKING else None
            context.record(attrs.evolve(stop, detail=INTERRUPTED.detail, usage=unknown, stranded=stranded))
    context.checker.remove_worktrees()


def hold_work(context: RunContext) -> None:
    """Keep what is on no branch from git's garbage collection."""
    run = context.run
    held = {name: work.commit for name, work in run.progress.items() if work.commit and work.state is not State.PASSED}
    if run.outcome is not RunStatus.SHIPPED and not context.space.is_on_a_branch(run.head):
        held[MERGED] = run.head
    context.space.keep(run.setup.id, held)


class _Attempt:
    def __init__(self, context: RunContext) -> None:
        self._context, self._run, self._setup = context, context.run, context.setup

    def finish(self) -> JournalEntry:
        context, run = self._context, self._run
        if publish.was_recorded(context):  # it was killed between the record and the branch
            context.tampering()  # nothing has run, and what follows is our own writing
            return publish.publish(context)
        if self._needs_baseline():
            self._take_baseline()
        for name, work in run.progress.items():
            if work.state is State.STOPPED:
                context.record(JournalEntry(task=name, move=Move.REOPEN))
        objection = None
        for _ in range(self._setup.rounds):
            if objection:
                self._add_repair(objection)
            TaskLoop(context).build()
            if stopped := self._why_stopped():
                return self._stopped(stopped)
            judged = self._judge_merged()
            if judged.outcome:
                return judged
            objection = judged
            context.learn(objection.detail, ())
        return self._stopped(f"The merged result still fails. {objection and objection.detail}")

    def _stopped(self, why: str) -> JournalEntry:
        reviewed = self._run.on_head(Milestone.REVIEWED)
        if reviewed and any(finding.blocks for finding in reviewed.findings) and not self._run.wants:
            return JournalEntry(outcome=RunStatus.BLOCKED, detail=f"The review blocks it. {why}")
        return JournalEntry(outcome=RunStatus.STOPPED, detail=why)

    def _take_baseline(self) -> None:
        context = self._context
        if advice := context.step("baseline", context.baseline).feedback:
            if context.checker.is_walled_in():
                raise BlockedError(advice, "No agent was called.")
            context.note(advice)

    def _needs_baseline(self) -> bool:
        """Checks are compared only with a baseline that was confined as they are."""
        if tuple(result.command for result in self._run.baseline) != self._setup.checks:
            return True
        if self._context.checker.baseline.is_outdated:
            return True
        if not self._setup.checks:
            return False
        then, now = self._run.latest[Milestone.BASELINE].under, self._setup.sandbox
        return then is None or (then.name, then.leave) != (now.name, now.leave)

    def _why_stopped(self) -> str:
        progress = self._run.progress
        askers_first = sorted(progress.values(), key=lambda work: not work.wants)
        if stopped := [f"Task {it.task.id}: {it.detail}" for it in askers_first if it.state is State.STOPPED]:
            return stopped[0] + (f" (And {len(stopped) - 1} more.)" if stopped[1:] else "")
        if any(work.state is State.PENDING for work in progress.values()):
            self._context.afford()  # nothing else leaves a task waiting
            return "Some tasks could not start."
        return "" if self._run.head != self._setup.base else "The workers found nothing to change."

    def _add_repair(self, objection: JournalEntry) -> None:
        progress = self._run.progress
        if all(work.state is State.PASSED for work in progress.values()):
            name = next(f"repair-{n}" for n in range(1, len(progress) + 2) if f"repair-{n}" not in progress)
            scope = self._context.proposal.content.affected_paths
            paths = (*scope, *self._context.widened) if scope else WHOLE_TREE
            task = Task(id=name, title="Mend the merged result", paths=paths, depends_on=tuple(progress))
            added = JournalEntry(mark=Milestone.ADDED, added=task, detail=objection.detail, feedback=objection.feedback)
            self._context.record(attrs.evolve(added, findings=tuple(it for it in objection.findings if it.blocks)))

    def _judge_merged(self) -> JournalEntry:
        """What the checks or the review have against the merged result, or else how the run ends."""
        context = self._context
        changes = project_changes(context.space, self._setup.base, self._run.head)
        if (checked := context.step("merged result", lambda: context.check_head(changes))).error:
            return checked
        if self._setup.crew.reviewers:
            publish.require_grant(context.dao, context.proposal, critical=False)  # nothing is spent after a veto
            context.afford()
        judgement = context.judge(changes)
        publish.require_grant(context.dao, context.proposal, critical=False)  # a veto is no tampering
        if changed := context.tampering():
            return JournalEntry(outcome=RunStatus.STOPPED, detail=changed, tampering=changed)
        if (reviewed := context.keep(judgement)).error:
            return reviewed
        context.tampering()  # nothing more is run, and what follows is our own writing
        return publish.publish(context, unverified=judgement.event.unverified)

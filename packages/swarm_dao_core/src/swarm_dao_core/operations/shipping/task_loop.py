"""Taking every task round the loop: worker, diff rules, checks, and a fixer for what they turn back."""

from collections.abc import Callable
from functools import partial

import attrs

from swarm_dao_core.diff import project_changes
from swarm_dao_core.errors import DaoError, ModelError
from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.governance.seat import FIXER, WORKER
from swarm_dao_core.panel.question import Question, SpentError, bills
from swarm_dao_core.ports import Progress
from swarm_dao_core.review.checks import fingerprint
from swarm_dao_core.sandbox.choice import Confinement
from swarm_dao_core.shipping import prompts
from swarm_dao_core.shipping.conventions import commit_message
from swarm_dao_core.shipping.pitfalls import relevant
from swarm_dao_core.shipping.run import JournalEntry, TaskProgress
from swarm_dao_core.shipping.schedule import Move, Scheduler, State
from swarm_dao_core.shipping.worktree import Worktree
from swarm_dao_core.text import count, listing, one_line

from .publish import require_grant
from .run_context import OutOfBudgetError, RunContext, fault
from .stranded import judge_stranded

SAME_ERROR_LIMIT = 3
_WORKER_SECONDS = 3600
Job = Callable[[], JournalEntry]


class TaskLoop:
    """Runs the tasks that have not passed, until none can move.

    Slow steps are jobs on the host's threads. Each gives back a journal entry, and only this thread records or merges.
    """

    def __init__(self, context: RunContext) -> None:
        self._context, self._run, self._space = context, context.run, context.space
        self._worktrees: dict[str, Worktree] = {}
        tasks = [work.task for work in self._run.progress.values()]
        self._scheduler = Scheduler(tasks, context.setup.at_once)

    def build(self) -> None:
        jobs = self._starts()
        while jobs:  # once, unless the host runs only the jobs that it was first given
            finished = 0
            results = self._context.dao.host.each(jobs)
            try:
                for entry in results:
                    finished += 1
                    jobs += self._follow(entry) if entry.move else []
                    jobs += self._starts()
            finally:
                getattr(results, "close", lambda: None)()  # ends the agents before their worktrees go
            jobs = jobs[finished:]

    def _starts(self) -> list[Job]:
        if any(work.wants and work.state is State.STOPPED and not work.errors for work in self._run.progress.values()):
            return []  # a worker has asked for a path
        try:
            self._context.afford()
        except OutOfBudgetError:
            return []
        progress = [self._run.progress[task.id] for task in self._scheduler.ready(self._run.states)]
        entries = (
            JournalEntry(task=work.task.id, move=Move.BEGIN, start=work.start or self._run.head) for work in progress
        )
        return [job for entry in entries for job in self._follow(entry)]

    def _follow(self, entry: JournalEntry) -> list[Job]:
        """Record a move, and whatever follows from it at once. Give the job that comes next."""
        work = self._run.progress[entry.task]
        judged = work.state is not State.WORKING
        self._context.record(entry)
        self._show(work, entry)
        if entry.move is Move.FAIL and judged:
            self._context.learn(entry.detail, work.task.paths)
        if work.state is State.PASSED:
            return [partial(self._tidy, work)]
        if work.state is State.STOPPED:
            return []
        if work.state is State.FAILED:
            return self._follow(self._retry_or_stop(work))
        if work.state is State.MERGING:
            return self._follow(self._attempt(self._merge, work))
        if work.state is State.WORKING:
            require_grant(self._context.dao, self._context.proposal, critical=False)  # nothing is spent after a veto
            try:
                self._context.afford()
            except OutOfBudgetError as error:
                return self._follow(JournalEntry(task=entry.task, move=Move.STOP, detail=error.cause))
        steps = {State.PREPARING: self._prepare, State.WORKING: self._work, State.CHECKING: self._check}
        return [partial(self._attempt, steps.get(work.state, self._verify), work)]

    def _attempt(self, step: Callable[[TaskProgress], JournalEntry], work: TaskProgress) -> JournalEntry:
        try:
            entry = step(work)
        except DaoError as error:
            entry = JournalEntry(move=Move.STOP, detail=one_line(str(error), 800))
        return attrs.evolve(entry, task=work.task.id, move=entry.move or (Move.FAIL if entry.error else Move.PASS))

    def _retry_or_stop(self, work: TaskProgress) -> JournalEntry:
        if work.errors.count(work.errors[-1]) >= SAME_ERROR_LIMIT:
            reason = f"The same error came {SAME_ERROR_LIMIT} times."
        elif len(work.errors) >= self._context.setup.rounds:
            reason = f"It reached the cap of {count(self._context.setup.rounds, 'round')}."
        else:
            return JournalEntry(task=work.task.id, move=Move.BEGIN)
        return JournalEntry(task=work.task.id, move=Move.STOP, detail=f"{reason} {work.detail}")

    def _prepare(self, work: TaskProgress) -> JournalEntry:
        context = self._context
        reason = next((it for it in self._run.journal if it.added and it.added.id == work.task.id), None)
        if context.is_excused(reason):
            return JournalEntry(move=Move.WAIVE)
        worktree = self._worktrees[work.task.id] = context.checker.open(work.task.id, _start(work))
        if work.commit or context.setup.install:  # an install may rewrite a lock file
            worktree.reset(work.commit or _start(work), context.checker.litter)
        failure = self._run.last_failure(work.task.id)
        has_leave = failure and failure.wants and not work.wants
        return JournalEntry(move=Move.RESTORE if work.built or has_leave or context.is_excused(failure) else Move.PASS)

    def _work(self, work: TaskProgress) -> JournalEntry:
        context, worktree, crew = self._context, self._worktrees[work.task.id], self._context.setup.crew
        if work.commit:  # the checks may have rewritten files
            worktree.reset(work.commit, context.checker.litter)
        role, model = (FIXER, crew.fixer) if work.feedback else (WORKER, crew.worker)
        pitfalls = relevant(self._space.runs.pitfalls(), work.task.paths)
        shared, own = prompts.work_prompt(context.proposal, context.setup.checks, work, pitfalls)
        timeout = max(min(_WORKER_SECONDS, context.seconds_left()), 1)
        question = Question(role, model, shared, own, folder=worktree.folder, may_edit=True, timeout=timeout)
        worktree.watch(context.checker.litter)
        try:
            answer = context.ask(question._replace(confinement=Confinement(context.setup.sandbox, worktree.top)))
            entry = attrs.evolve(self._said(work, role, answer.text), usage=answer.usage)
        except (SpentError, OutOfBudgetError) as error:
            entry = JournalEntry(move=Move.STOP, detail=str(error), usage=error.usage)
        except ModelError as error:
            said = f"The {role} failed: {error.cause} {context.checker.what_to_allow(error.cause, has_network=True)}"
            crash = fault([said.strip()], work.feedback[:8000], error=fingerprint(error.cause))
            entry = attrs.evolve(crash, usage=total_usage(bills(error)))
        except DaoError as error:
            entry = JournalEntry(move=Move.STOP, detail=str(error), usage=Usage())
        commit = worktree.snapshot(_start(work), self._message(work), context.checker.litter)
        is_idle = prompts.NOTHING_TO_CHANGE in entry.detail and not (entry.error or entry.move)
        if is_idle and not project_changes(self._space, _start(work), commit):
            refusal = JournalEntry(move=Move.STOP, detail=f"The {role} disagrees: {entry.detail}", usage=entry.usage)
            entry = refusal if work.is_repair else attrs.evolve(entry, move=Move.WAIVE)
        return judge_stranded(context, work, worktree, attrs.evolve(entry, commit=commit, model=model))

    def _said(self, work: TaskProgress, role: str, reply: str) -> JournalEntry:
        """A worker that asks for a path stops its task at once, since only a person can give it."""
        asked = prompts.requested_paths(reply)
        if wants := self._context.may_be_given(list(asked), work.task.paths):
            reasons = " ".join(f"{path}: {asked[path] or 'no reason was given'}" for path in wants)
            return JournalEntry(move=Move.STOP, detail=one_line(f"The {role} asks for {reasons}", 800), wants=wants)
        return JournalEntry(detail=one_line(reply, 400))

    def _check(self, work: TaskProgress) -> JournalEntry:
        if not (changes := project_changes(self._space, _start(work), _commit(work))):
            return fault([f"It changes nothing, though the task is: {work.task.title}"])
        return self._context.diff_faults(changes, work.task.paths)

    def _verify(self, work: TaskProgress) -> JournalEntry:
        context, changes = self._context, project_changes(self._space, _start(work), _commit(work))
        checked = context.check(lambda: context.checker.check(self._worktrees[work.task.id], changes))
        return attrs.evolve(checked, files=tuple(change.path for change in changes))

    def _merge(self, work: TaskProgress) -> JournalEntry:
        head = self._run.head
        if head == work.start:
            return JournalEntry(commit=self._space.sealed(_commit(work)), detail="merged")
        commit, conflicts = self._worktrees[work.task.id].replay(_commit(work), head, self._message(work))
        if not conflicts:
            return JournalEntry(start=head, commit=commit, detail="merged")
        detail = f"It conflicts with another task's merged work in {listing(conflicts, 20)}."
        advice = "Edit those files so that both changes hold, and remove the conflict markers."
        return JournalEntry(move=Move.CONFLICT, start=head, commit=commit, detail=detail, feedback=f"{detail} {advice}")

    def _tidy(self, work: TaskProgress) -> JournalEntry:
        if worktree := self._worktrees.pop(work.task.id, None):
            worktree.remove()
        return JournalEntry()

    def _message(self, work: TaskProgress) -> str:
        kind = "fix" if work.is_repair else None
        return commit_message(self._context.proposal, work.task.title, kind=kind, paths=work.task.paths)

    def _show(self, work: TaskProgress, entry: JournalEntry) -> None:
        report, name = self._context.dao.host.report, work.task.id
        if work.state is State.PASSED:
            report(Progress(name, "done", "nothing to change" if work.waived else f"passed in round {work.rounds}"))
        elif work.state is State.STOPPED:
            report(Progress(name, "failed", entry.detail))
        elif entry.move in {Move.FAIL, Move.CONFLICT}:
            report(Progress(name, "working", entry.detail))
        elif work.state is State.WORKING:
            report(Progress(name, "working", f"{'fixing' if work.feedback else 'working'}, round {work.rounds + 1}"))
        elif work.state is State.VERIFYING:
            report(Progress(name, "working", "checking"))


def _start(work: TaskProgress) -> str:
    assert work.start  # noqa: S101 - set by the move that begins it
    return work.start


def _commit(work: TaskProgress) -> str:
    assert work.commit  # noqa: S101 - set by every move that ends a worker's turn
    return work.commit

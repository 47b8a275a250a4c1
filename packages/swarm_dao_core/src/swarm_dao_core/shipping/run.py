"""A run: its setup, and a journal whose fold is its state."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

import attrs

from swarm_dao_core.governance.ballot import Usage
from swarm_dao_core.governance.findings import Finding
from swarm_dao_core.governance.seat import REVIEWERS
from swarm_dao_core.paths import covers
from swarm_dao_core.planning.plan import Task
from swarm_dao_core.review.check_setup import CheckSetup
from swarm_dao_core.review.checks import CheckResult
from swarm_dao_core.sandbox.choice import NO_SANDBOX, Sandbox

from .budget import Budget, Topology
from .schedule import Move, State, after
from .worktree import Stranded


@attrs.frozen(kw_only=True)
class RoleModels:
    """The model for each role. With no reviewer, only the checks, the scan and the diff rules judge the work."""

    worker: str = ""
    fixer: str = ""
    tracer: str | None = None
    verifier: str | None = None
    auditor: str | None = None

    @property
    def reviewers(self) -> dict[str, str]:
        return {role: model for role in REVIEWERS if (model := getattr(self, role))}


@attrs.frozen(kw_only=True)
class RunSetup(CheckSetup):
    """What is fixed when a run begins. Nothing that a worker does can change them."""

    proposal: str
    proposal_name: str
    title: str
    created_at: str
    branch: str
    bump: str = ""
    topology: Topology
    at_once: int
    rounds: int
    budget: Budget
    crew: RoleModels
    network: bool = True
    tasks: tuple[Task, ...]


class Milestone(StrEnum):
    """What happens to a run as a whole."""

    STARTED = "started"
    BASELINE = "baseline"
    NOTED = "noted"
    ADDED = "added"
    CHECKED = "checked"
    VERIFIED = "verified"  # only in the journals of format 1
    REVIEWED = "audited"
    WIDENED = "widened"
    ENDED = "ended"


class RunStatus(StrEnum):
    """Where a run stands. The journal holds only the last five."""

    RUNNING = "running"
    INTERRUPTED = "interrupted"
    SHIPPED = "shipped"
    UNVERIFIED = "unverified"
    STOPPED = "stopped"
    BLOCKED = "blocked"
    FAILED = "failed"


@attrs.frozen(kw_only=True)
class JournalEntry:
    """One line of the journal: a task's `move`, or a `mark` on the run.

    `detail` is one line for people. `feedback` is the whole of a fault, and `error` tells equal faults apart.
    """

    at: str = ""
    task: str = ""
    move: Move | None = None
    mark: Milestone | None = None
    detail: str = ""
    feedback: str = ""
    error: str = ""
    start: str | None = None
    commit: str | None = None
    files: tuple[str, ...] = ()
    model: str | None = None
    usage: Usage | None = None
    checks: tuple[CheckResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()  # of a review, for a person
    wants: tuple[str, ...] = ()  # paths that a worker asked for, or changed without leave
    added: Task | None = None
    outcome: RunStatus | None = None
    sandbox: str = NO_SANDBOX  # of the attempt that starts
    tampering: str = ""  # what changed during the attempt that ends
    under: Sandbox | None = None  # in which the baseline ran
    stranded: Stranded | None = None


@attrs.define
class TaskProgress:
    """A task's progress. `commit` is its work so far, as one commit on `start`."""

    task: Task
    state: State = State.PENDING
    objection: str = ""  # to the merged result, which a repair is there to mend
    start: str | None = None
    commit: str | None = None
    built: bool = False
    waived: bool = False
    wants: tuple[str, ...] = ()
    feedback: str = ""
    detail: str = ""
    rounds: int = 0
    errors: list[str] = attrs.field(factory=list)  # of this attempt, so that a resume has fresh rounds
    files: tuple[str, ...] = ()
    calls: list[Usage] = attrs.field(factory=list)
    spans: list[tuple[State, str]] = attrs.field(factory=list)

    @property
    def is_repair(self) -> bool:
        return bool(self.objection)

    def apply(self, entry: JournalEntry, move: Move) -> None:
        was, self.state = self.state, after(self.state, move)
        self.spans.append((self.state, entry.at))
        self.start, self.commit = entry.start or self.start, entry.commit or self.commit
        self.files, self.detail = entry.files or self.files, entry.detail or self.detail
        self.calls += [entry.usage] if entry.usage else []
        self.waived = move is Move.WAIVE
        if was in {State.WORKING, State.CHECKING} and (entry.wants or move is not Move.STOP):
            self.wants = entry.wants
        if was is State.WORKING and move is not Move.STOP:
            self.rounds, self.built = self.rounds + 1, True
        if move in {Move.FAIL, Move.CONFLICT}:
            self.built, self.feedback = False, entry.feedback or entry.detail
        if move is Move.FAIL:
            self.errors.append(entry.error)
        elif move is Move.REOPEN:
            self.errors = []


class Run:
    """A run's setup with its journal applied. `live` says that a process is at work on it."""

    def __init__(self, setup: RunSetup, journal: Iterable[JournalEntry] = (), *, live: bool = False) -> None:
        self.setup, self.live = setup, live
        self.progress = {task.id: TaskProgress(task) for task in setup.tasks}
        self.head = setup.base
        self.journal: list[JournalEntry] = []
        self.calls: list[Usage] = []
        self.latest: dict[Milestone, JournalEntry] = {}
        self._seconds_before = 0.0
        for entry in journal:
            self.apply(entry)

    def apply(self, entry: JournalEntry) -> None:
        if entry.move:
            work = self.progress[entry.task]
            merged = work.state is State.MERGING and entry.move is Move.PASS
            work.apply(entry, entry.move)
            self.head = entry.commit if merged and entry.commit else self.head
        if entry.added:
            self.progress[entry.added.id] = TaskProgress(entry.added, objection=entry.feedback, feedback=entry.feedback)
        for work in self.progress.values() if entry.mark is Milestone.WIDENED else ():
            if work.state is not State.PASSED and work.task.paths:
                work.task = attrs.evolve(work.task, paths=tuple(dict.fromkeys((*work.task.paths, *entry.files))))
            work.wants = tuple(path for path in work.wants if not covers(entry.files, path))
        if entry.mark is Milestone.STARTED:
            self._seconds_before = self.seconds()
            self.latest.pop(Milestone.ENDED, None)
        if entry.mark:
            self.latest[entry.mark] = entry
        self.calls += [entry.usage] if entry.usage else []
        self.journal.append(entry)

    def on_head(self, mark: Milestone) -> JournalEntry | None:
        """The last such judgement, if it was made of the merged result as it now is."""
        entry = self.latest.get(mark)
        return entry if entry and entry.commit == self.head else None

    def last_failure(self, task: str) -> JournalEntry | None:
        return next((it for it in reversed(self.journal) if it.task == task and it.move is Move.FAIL), None)

    @property
    def wants(self) -> list[str]:
        """The paths that its stopped tasks need, and may not change."""
        return list(
            dict.fromkeys(path for it in self.progress.values() if it.state is State.STOPPED for path in it.wants)
        )

    def seconds(self, now: str | None = None) -> float:
        """The time spent at work, without the gaps before a resume."""
        if (started := self.latest.get(Milestone.STARTED)) is None:
            return 0
        return self._seconds_before + seconds_between(started.at, now or self.journal[-1].at)

    @property
    def baseline(self) -> tuple[CheckResult, ...]:
        return self.latest[Milestone.BASELINE].checks if Milestone.BASELINE in self.latest else ()

    @property
    def sandbox(self) -> str:
        """The sandbox that it ran in. It is none if any attempt went without."""
        used = [entry.sandbox for entry in self.journal if entry.mark is Milestone.STARTED]
        return NO_SANDBOX if NO_SANDBOX in used else self.setup.sandbox.name

    @property
    def states(self) -> dict[str, State]:
        return {name: work.state for name, work in self.progress.items()}

    @property
    def outcome(self) -> RunStatus:
        ended = self.latest.get(Milestone.ENDED)
        return (ended and ended.outcome) or (RunStatus.RUNNING if self.live else RunStatus.INTERRUPTED)

    @property
    def resumable(self) -> bool:
        return self.outcome not in {RunStatus.RUNNING, RunStatus.SHIPPED, RunStatus.FAILED}


def seconds_between(start: str, end: str) -> float:
    return max((datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds(), 0)

"""The life of a task, as one table, and which tasks may start now. It knows nothing of git or agents."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from swarm_dao_core.errors import RefusedError
from swarm_dao_core.paths import fixed_prefix, overlap
from swarm_dao_core.planning.plan import WHOLE_TREE, Task


class State(StrEnum):
    """Where a task is."""

    PENDING = "pending"
    PREPARING = "preparing"
    WORKING = "working"
    CHECKING = "checking"  # its diff: the scope, the secret scan and the diff rules
    VERIFYING = "verifying"  # the project's checks
    MERGING = "merging"
    PASSED = "passed"
    FAILED = "failed"
    STOPPED = "stopped"


class Move(StrEnum):
    """What happens to a task."""

    BEGIN = "begin"
    PASS = "pass"
    FAIL = "fail"
    CONFLICT = "conflict"
    RESTORE = "restore"  # finished work from before a stop goes straight to its checks
    WAIVE = "waive"  # the worker found nothing to change, or a person has waived what a repair was for
    STOP = "stop"
    REOPEN = "reopen"


_BREAK = {Move.STOP: State.STOPPED}
TRANSITIONS: dict[State, dict[Move, State]] = {
    State.PENDING: {Move.BEGIN: State.PREPARING},
    State.PREPARING: {Move.PASS: State.WORKING, Move.RESTORE: State.CHECKING, Move.WAIVE: State.PASSED, **_BREAK},
    State.WORKING: {Move.PASS: State.CHECKING, Move.FAIL: State.FAILED, Move.WAIVE: State.PASSED, **_BREAK},
    State.CHECKING: {Move.PASS: State.VERIFYING, Move.FAIL: State.FAILED, **_BREAK},
    State.VERIFYING: {Move.PASS: State.MERGING, Move.FAIL: State.FAILED, **_BREAK},
    State.MERGING: {Move.PASS: State.PASSED, Move.CONFLICT: State.WORKING, **_BREAK},
    State.FAILED: {Move.BEGIN: State.WORKING, **_BREAK},
    State.STOPPED: {Move.REOPEN: State.PENDING},
    State.PASSED: {},
}
UNDER_WAY = frozenset(state for state, moves in TRANSITIONS.items() if Move.STOP in moves)


def after(state: State, move: Move) -> State:
    try:
        return TRANSITIONS[state][move]
    except KeyError:
        raise RefusedError(f"A task that is {state} cannot {move}.") from None


class Scheduler:
    """Says which tasks may start: those whose dependencies have passed and whose paths are free."""

    def __init__(self, tasks: Sequence[Task], at_once: int) -> None:
        self._tasks = {task.id: task for task in tasks}
        self._at_once = at_once
        self._paths = {task.id: frozenset(task.paths or WHOLE_TREE) for task in tasks}
        self._prefixes = {name: tuple(map(fixed_prefix, paths)) for name, paths in self._paths.items()}
        self._waits_for: dict[str, str] = {}

    def ready(self, states: Mapping[str, State]) -> list[Task]:
        busy = dict.fromkeys(name for name, state in states.items() if state in UNDER_WAY)
        found = []
        pending, passed = State.PENDING, State.PASSED
        for name, task in self._tasks.items():
            if states[name] is not pending or self._waits_for.get(name) in busy:
                continue
            if len(busy) >= self._at_once:
                break
            if task.depends_on and any(states[needed] is not passed for needed in task.depends_on):
                continue
            for other in reversed(busy):  # the newest is the likeliest to have taken over a path
                if self._clash(name, other):
                    self._waits_for[name] = other
                    break
            else:
                busy[name] = None
                found.append(task)
        return found

    def waves(self) -> list[list[Task]]:
        """The order of work if every task took the same time."""
        states, found = dict.fromkeys(self._tasks, State.PENDING), []
        while wave := self.ready(states):
            found.append(wave)
            states.update((task.id, State.PASSED) for task in wave)
        return found

    def _clash(self, first: str, second: str) -> bool:
        if not self._paths[first].isdisjoint(self._paths[second]):
            return True
        # Comparing globs is slow, and most pairs already differ before their first wildcard.
        ours, theirs = self._prefixes[first], self._prefixes[second]
        near = any(one.startswith(theirs) for one in ours) or any(two.startswith(ours) for two in theirs)
        return near and overlap(tuple(self._paths[first]), tuple(self._paths[second]))

"""The pure rules: scheduling, budgets, pitfalls and versions."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm_dao_core import InputError, RefusedError
from swarm_dao_core.inputs import choose
from swarm_dao_core.paths import overlap
from swarm_dao_core.planning.plan import Task
from swarm_dao_core.shipping.budget import PRESETS, Topology, read_budget
from swarm_dao_core.shipping.conventions import version_bump
from swarm_dao_core.shipping.pitfalls import learn, relevant
from swarm_dao_core.shipping.run_report import draw
from swarm_dao_core.shipping.schedule import TRANSITIONS, Move, Scheduler, State, after
from tests.support.panel import content


def test_no_task_is_merged_without_its_diff_rules_and_its_checks():
    def sources(target):
        return {state for state, moves in TRANSITIONS.items() if target in moves.values()}

    assert (sources(State.MERGING), sources(State.VERIFYING)) == ({State.VERIFYING}, {State.CHECKING})
    with pytest.raises(RefusedError, match="pending cannot pass"):
        after(State.PENDING, Move.PASS)


@given(st.data(), st.integers(1, 4))
def test_any_order_of_finishing_keeps_dependencies_paths_and_the_limit(data, at_once):
    paths = st.sampled_from(["a/**", "a/x.py", "a/*.py", "ab", "b", "b/y", "**/*.md", "c/z"])
    tasks = []
    for name in "pqrstuv":
        needs = data.draw(st.sets(st.sampled_from([task.id for task in tasks]), max_size=2)) if tasks else ()
        tasks.append(Task(id=name, title=name, paths=(data.draw(paths),), depends_on=tuple(sorted(needs))))
    scheduler, states, busy = Scheduler(tasks, at_once), {task.id: State.PENDING for task in tasks}, []
    for _ in tasks:
        for task in scheduler.ready(states):
            assert all(states[name] is State.PASSED for name in task.depends_on)
            assert not any(overlap(task.paths, other.paths) for other in busy)
            states[task.id] = State.WORKING
            busy.append(task)
        assert 1 <= len(busy) <= at_once
        states[busy.pop(data.draw(st.integers(0, len(busy) - 1))).id] = State.PASSED


def test_the_graph_is_drawn_with_its_edges():
    needs = {"a": "", "b": "a", "c": "a", "d": "bc", "e": ""}
    tasks = [Task(id=name, title=name, depends_on=tuple(after)) for name, after in needs.items()]
    assert draw(tasks, {name: name for name in needs}) == ["●    a", "├─●  b", "● │  c", "●─╯  d", "●    e"]


def test_budgets_and_topologies_are_read_as_people_type_them():
    preset = PRESETS[choose(Topology, "Large Swarm", "topology")]
    assert preset == (4, 4, 20)
    assert str(read_budget(" $2.50, 200,000 Tokens,30m", preset)) == "$2.50, 200,000 tokens or 30 min"
    assert str(read_budget("5,2h", preset)) == "$5.00, 5,000,000 tokens or 2 h"
    for bad in ("0", "-1", "nan", "2,50", "five", ""):
        with pytest.raises(InputError):
            read_budget(bad, preset)


def test_pitfalls_are_counted_not_repeated_and_nearby_ones_are_given():
    known = learn(learn([], "Timed out in 3.1s at /tmp/a", ("a/**",), "1"), "timed out in 9s at /tmp/b", (), "2")
    assert [pitfall.seen for pitfall in known] == [2]
    for letter in "cdefghijklmn":
        known = learn(known, f"Lesson {letter}", (f"{letter}/**",), "3")
    chosen = [pitfall.lesson for pitfall in relevant(known, ("c/x.py",))]
    assert (len(chosen), chosen[-1]) == (8, "Lesson c")


def test_a_breaking_change_is_major_only_from_version_one():
    def bump(text, version):
        return version_bump(content(text), {"package.json": json.dumps({"version": version})})

    assert [bump("A breaking change.", "1.0.0"), bump("A breaking change.", "0.9.0")] == ["major", "minor"]
    assert bump("This is not a breaking change.", "1.0.0") == "minor"

"""What `ship` gains from running tasks side by side, and what the engine itself costs."""

import json

from swarm_dao_core.planning.plan import Task
from swarm_dao_core.shipping.schedule import Scheduler, State
from tests.support.repo import Repo

TASK_SECONDS, FILES, TASKS = 5, 5000, 200
# A shell script, so that the agents' own start-up is not taken for the engine's.
AGENT = """exec:case $SWARM_DAO_ROLE in
worker) mkdir -p work; echo done > "work/$(sed -n 's/^Task: //p').txt"; sleep SECONDS; echo Done.;;
*) echo '{"answers": [{"id": "c1", "met": true, "evidence": "It is there."}]}';;
esac"""


def checkouts_in(traces):
    """The milliseconds that git took to write each worktree's files, from a folder of its traces."""
    commands = [[json.loads(line) for line in path.read_text().splitlines()] for path in traces.iterdir()]
    return [events[-1]["t_abs"] * 1000 for events in commands if any(it.get("name") == "reset" for it in events)]


def ship(bench, files, tasks, seconds, topology):
    """The milliseconds that a whole `ship` takes, and those in which git was writing a worktree's files."""
    repo, plan, traces = Repo.create(bench.folder(), files), bench.folder() / "plan.json", bench.folder()
    repo.git("config", "gc.auto", "0")
    repo.record(repo.propose("work/**"))
    listed = [{"id": f"t{n}", "title": f"Task {n}", "paths": [f"work/t{n}.txt"]} for n in range(tasks)]
    plan.write_text(json.dumps({"tasks": listed}))
    agent = AGENT.replace("SECONDS", str(seconds))
    options = ("--model", agent, "--plan", plan, "--check", "true", "--topology", topology)
    took = bench.command(repo, "ship", 1, *options, runs=1, env={"GIT_TRACE2_EVENT": str(traces)}).ms
    checkouts = checkouts_in(traces)
    assert len(checkouts) == tasks + 1  # one more serves the baseline and the merged result
    return took, sum(checkouts)


def schedule(tasks):
    """Ask for more work after every task that finishes, as a run does."""
    scheduler, states, busy = Scheduler(tasks, 8), {task.id: State.PENDING for task in tasks}, []
    for _ in tasks:
        for task in scheduler.ready(states):
            states[task.id] = State.WORKING
            busy.append(task.id)
        states[busy.pop(0)] = State.PASSED


def measure(bench):
    small = {"README.md": "# Shop\n"}
    in_turn, _ = ship(bench, small, 4, TASK_SECONDS, "iterative-coding")
    together, _ = ship(bench, small, 4, TASK_SECONDS, "distributed-coding")
    bench.report(
        f"four independent {TASK_SECONDS} s tasks, against running in turn", in_turn / together, "x", at_least=3.2
    )

    files = {f"lib/p{n % 100}/m{n}.py": f"VALUE = {n}\n" * 100 for n in range(FILES)}
    took, checkouts = ship(bench, files, 8, 0, "iterative-coding")
    bench.report(
        f"a task on {FILES:,} files, whole process, apart from git's checkout",
        (took - checkouts) / 8,
        "ms",
        at_most=500,
    )

    shapes = {
        "with their own files": lambda n: ((f"lib/p{n % 100}/m{n}.py",), ()),
        "that share folders": lambda n: ((f"lib/p{n % 5}/**", f"docs/{n}.md"), ()),
        "that share one file": lambda n: ((f"lib/p{n % 100}/*{n}.py", "README.md"), ()),
        "in a deep graph": lambda n: ((f"lib/p{n % 100}/**",), tuple({f"t{n // 2}", f"t{n // 3}"}) if n else ()),
    }
    for what, shape in shapes.items():
        tasks = [Task(id=f"t{n}", title="", paths=shape(n)[0], depends_on=shape(n)[1]) for n in range(TASKS)]
        took = bench.call(lambda tasks=tasks: schedule(tasks))
        bench.report(f"scheduling {TASKS} tasks {what}", took, "ms", at_most=50)

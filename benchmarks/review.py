"""What a review costs beyond its slowest reviewer, and how it and `ship` fare beside a large record."""

import itertools
import statistics
from os.path import commonprefix

from tests.support.agents import SOUND
from tests.support.model_server import ModelServer, Reply
from tests.support.panel import reply
from tests.support.repo import Repo

from .shipping import checkouts_in

REVIEWER_SECONDS, FILES = 1, 2000
AGENT = f"""exec:case $SWARM_DAO_ROLE in
worker|fixer) mkdir -p work; rm -f work/broken; echo $$ > work/$(date +%N).txt; echo Done.;;
tracer|auditor|verifier) echo '{SOUND}';;
*) echo '{reply()}';;
esac"""
_edits = itertools.count()


def module(number, value):
    return "".join(f"def price_{number}_{n}(amount):\n    return amount * {value}\n\n\n" for n in range(5))


def on_a_new_branch(repo, files):
    repo.git("clean", "-qfd")
    repo.git("switch", "-qC", f"work-{next(_edits)}", "main")
    repo.write(files)
    repo.commit("Raise the prices")
    return "review"


def small(bench):
    repo = Repo.create(bench.folder(), {f"lib/m{n}.py": module(n, 1) for n in range(FILES)})
    repo.run("init")
    repo.commit()
    with ModelServer([Reply(SOUND, delay=REVIEWER_SECONDS)]) as server:
        options = ("--no-run", "--model", "openai/scripted")
        took = bench.command(repo, lambda: on_a_new_branch(repo, {"lib/m1.py": module(1, 2)}), *options, env=server.env)
        prompts = [request.text for request in server.requests[:3]]
        bench.report("model calls for a small change", len(server.requests) / bench.runs, "calls", at_most=3)
        bench.report("over its slowest reviewer, with no checks", took.ms - REVIEWER_SECONDS * 1000, "ms", at_most=500)
        shared = 100 * len(commonprefix(prompts)) / max(map(len, prompts))  # noqa: RUF071 - of texts
        bench.report("the prefix that its prompts share", shared, "%", at_least=85)

        options = ("review", "--check", "true", "--model", "openai/scripted")
        on_a_new_branch(repo, {"lib/m1.py": module(1, 3)})
        traces = bench.folder()
        took = bench.command(repo, *options, env=server.env | {"GIT_TRACE2_EVENT": str(traces)}, runs=1)
        over = took.ms - REVIEWER_SECONDS * 1000 - sum(checkouts_in(traces))
        bench.report("the same with a check that takes no time, apart from git's checkout", over, "ms", at_most=500)
        before = len(server.requests)
        bench.command(repo, *options, env=server.env)
        bench.report("model calls to review it again", len(server.requests) - before, "calls", at_most=0)

    with ModelServer([Reply(SOUND)]) as server:
        on_a_new_branch(repo, {f"lib/m{n}.py": module(n, 4) for n in range(FILES)})
        took = bench.command(repo, "review", "--no-run", "--model", "openai/scripted", env=server.env, runs=1)
        bench.report(f"a change of {FILES:,} files, in {len(server.requests)} calls", took.ms, "ms")


def beside_a_record(bench, size):
    """The median milliseconds of each command, in a clone of a project with that many proposals."""
    repo = bench.project(size).clone(bench.folder() / "clone")
    repo.git("config", "gc.auto", "0")
    repo.run("status")
    options, times = ("--model", AGENT, "--check", "test ! -f work/broken"), {}

    def timed(name, *words):
        times.setdefault(name, []).append(bench.command(repo, name, *words, *options, runs=1).ms)

    for _ in range(min(bench.runs, 3)):
        first, second = (repo.record(repo.propose("work/**"))["id"] for _ in range(2))
        timed("ship", first)
        breaks = ("--worker", "exec:mkdir -p work; touch work/broken; echo Done.", "--topology", "small-focused")
        repo.run("ship", second, *breaks, *options, code=3)
        timed("resume", second, "--worker", AGENT)
        on_a_new_branch(repo, {"work/broken": ""})  # a fix is verified only if a check failed without it
        timed("fix", f"Page {next(_edits)} glares", "--path", "work/**")
        on_a_new_branch(repo, {"lib/by_hand.py": module(next(_edits), 1)})
        timed("review")
        repo.git("switch", "-q", "main")
    return {name: statistics.median(taken) for name, taken in times.items()}


def measure(bench):
    small(bench)
    few, many = (beside_a_record(bench, size) for size in (min(bench.sizes), max(bench.sizes)))
    for name, took in many.items():
        what = f"{name} at {max(bench.sizes):,} proposals ({took:,.0f} ms) against {min(bench.sizes):,}"
        bench.report(what, took / few[name], "x", at_most=1.5)

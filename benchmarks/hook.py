"""`swarm-dao-hook`, as a whole process for each call. Processor time is given too, since a busy machine hides less."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time

from swarm_dao_cli.agents.all_hosts import HOSTS
from swarm_dao_cli.agents.settings_files import hook_groups
from tests.support.governed import Governed, make_key
from tests.support.repo import SWARM_DAO

HOOK = [f"{SWARM_DAO}-hook", "claude"]
INSTALLED = ["sh", "-c", hook_groups(HOSTS["claude"])["PreToolUse"]["hooks"][0]["command"]]
BARE = [sys.executable, "-c", "import json, sqlite3"]


def measure(bench):
    for size in bench.sizes:
        clone = bench.project(size).clone(bench.folder())
        clone.git("config", "gc.auto", "0")
        _calls(bench, Governed.over(clone, make_key(bench.folder() / "key")), size)


def _once(argv, shop, payload, says):
    """The milliseconds on the clock, and of the processor."""
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(argv, cwd=shop.root, stdin=pipe, stdout=pipe, text=True) as process:
        process.stdin.write(json.dumps(payload))
        process.stdin.close()
        said, used = process.stdout.read(), os.wait4(process.pid, 0)[2]
    assert says in said, said
    return (time.perf_counter() - start) * 1000, (used.ru_utime + used.ru_stime) * 1000


def _calls(bench, shop, size):
    fresh = itertools.count()

    def edit(folder):
        return lambda: {"tool_name": "Write", "tool_input": {"file_path": f"{folder}/new{next(fresh)}.py"}}

    def typical(argv, payload, says="{}", runs=bench.runs * 3):
        timings = [_once(argv, shop, payload(), says) for _ in range(runs)]
        return [statistics.median(column) for column in zip(*timings, strict=True)]

    def report(what, timing, most=(None, None)):
        for kind, value, limit in zip(("clock", "processor"), timing, most, strict=True):
            bench.report(f"{what} at {size:,}, {kind}", value, "ms", at_most=limit and round(limit))

    shop.granted("src/auth/**")
    shop.run("status")
    report("The first critical edit after an approval", typical(HOOK, edit("src/auth"), runs=1))
    bare = typical(BARE, dict, "")
    report("A bare Python", bare)
    report("An ordinary edit", typical(HOOK, edit("src/web")), [2 * value for value in bare])
    report("The same, by the installed command", typical(INSTALLED, edit("src/web")), [2 * value for value in bare])
    report("A granted edit", typical(HOOK, edit("src/auth")), (120, 120))
    report("A refused edit", typical(HOOK, edit("src/payment"), "is critical"), (120, 120))
    report("A shell command", typical(HOOK, lambda: {"tool_name": "Bash", "tool_input": {"command": "make > log"}}))
    report("A host's start", typical(HOOK, lambda: {"hook_event_name": "SessionStart"}, "(src/auth/**)", bench.runs))

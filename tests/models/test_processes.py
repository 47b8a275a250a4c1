import signal
import subprocess
import sys
from contextlib import closing

import pytest

from swarm_dao_cli.host.local import LocalHost
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.processes import run_command
from tests.support.processes import alive, pids_in, wait_until

WITH_A_CHILD = "sleep 100 & echo $$ $! > pids; wait"


def test_input_and_both_outputs_pass_whole(tmp_path):
    done = run_command("cat; echo oops >&2; exit 4", cwd=tmp_path, timeout=30, stdin="é" * 200_000)

    assert (done.code, done.stdout, done.stderr, done.overflowed) == (4, "é" * 200_000, "oops\n", False)


def test_only_the_end_of_a_long_output_is_kept(tmp_path):
    done = run_command("seq 100000; echo last >&2", cwd=tmp_path, timeout=30, limit=12, merge_stderr=True)

    assert (done.code, done.stdout, done.overflowed) == (0, "100000\nlast\n", True)


def test_an_endless_output_can_stop_the_command(tmp_path):
    done = run_command(["yes"], cwd=tmp_path, timeout=60, stop_at_limit=True)

    assert (done.overflowed, done.timed_out) == (True, False)


@pytest.mark.parametrize(
    ("command", "timed_out"), [(f"trap '' TERM; {WITH_A_CHILD}", True), ("sleep 100 & echo $$ $! > pids", False)]
)
@pytest.mark.slow
def test_nothing_is_left_after_a_timeout_or_a_normal_end(tmp_path, command, timed_out):
    assert run_command(command, cwd=tmp_path, timeout=1).timed_out == timed_out
    pids = pids_in(tmp_path / "pids")
    assert len(pids) == 2
    wait_until(lambda: not any(map(alive, pids)), 5)


def test_abandoned_jobs_lose_their_programs(tmp_path):
    jobs = [lambda: run_command(WITH_A_CHILD, cwd=tmp_path, timeout=100), lambda: wait_until(started)]

    def started():
        return pids_in(tmp_path / "pids")

    with closing(LocalHost(Places(tmp_path)).each(jobs)) as results:
        pids = next(results)
        assert all(map(alive, pids))
    wait_until(lambda: not any(map(alive, pids)), 5)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_us(tmp_path, sent):
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"from swarm_dao_cli.host.system.processes import *; run_command({WITH_A_CHILD!r}, cwd='.', timeout=100)"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        pids = wait_until(lambda: pids_in(tmp_path / "pids"))
        parent.send_signal(sent)
    wait_until(lambda: not any(map(alive, pids)), 5)

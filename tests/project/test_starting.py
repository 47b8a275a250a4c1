"""Most tests fork `swarm-dao` from a process that has loaded it. These show what such a fork could hide."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarm_dao_cli.main import TOPICS
from tests.support import warm
from tests.support.marks import slow_after
from tests.support.panel import SEATS
from tests.support.processes import alive, pids_in, wait_until
from tests.support.repo import SWARM_DAO

# The commands of one topic load the same module.
COMMANDS = [case for *_, names in TOPICS for case in slow_after(1, names.split())]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_installed_program_loads_each_command_by_itself(repo, name):
    assert f"Usage: swarm-dao {name}" in repo.run(name, "--help", cold=True).stdout


@pytest.mark.parametrize(
    ("args", "stdin", "env", "code"),
    [
        (["show", "1"], "", {}, 0),
        (["show", "9"], "", {}, 1),
        (["record", "1", "--outputs", "-"], "é" * 200_000, {}, 1),
        (["models", "--json"], "left unread" * 20_000, {"SWARM_DAO_MODEL": "exec:true"}, 0),
    ],
    ids=["output", "error", "input", "environment"],
)
def test_a_fork_says_what_the_installed_program_says(repo, args, stdin, env, code):
    repo.propose(title="Café")

    forked, cold = (
        vars(start([SWARM_DAO, *args], repo.root, stdin, os.environ | env))
        for start in (warm.run_forked, warm.run_cold)
    )

    assert forked == cold
    assert forked["returncode"] == code


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGTERM, 130), (signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_fork_takes_signals_and_leaves_no_program_behind(repo, tmp_path, sent, code):
    pids = tmp_path / "pids"
    seat = f"exec:cat > /dev/null; echo $PPID $$ >> {pids}; exec sleep 60"
    command = [SWARM_DAO, "deliberate", str(repo.propose()), "--model", seat]

    with ThreadPoolExecutor() as pool:
        done = pool.submit(warm.run_forked, command, repo.root, "", os.environ | {"SWARM_DAO_SANDBOX": "off"})
        wait_until(lambda: len(pids_in(pids)) == 2 * len(SEATS))
        os.kill(pids_in(pids)[0], sent)

    assert done.result().returncode == code
    wait_until(lambda: not any(map(alive, pids_in(pids))))


def test_a_setting_that_python_reads_as_it_starts_gets_a_new_process(repo):
    assert "swarm_dao_cli.main" in repo.run("--version", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

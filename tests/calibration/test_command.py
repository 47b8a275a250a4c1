import json
import os
import signal
import subprocess

import pytest

from tests.support.judges import right
from tests.support.model_server import ModelServer, Reply
from tests.support.panel import PROPOSAL, reply
from tests.support.processes import wait_until
from tests.support.repo import SWARM_DAO


@pytest.fixture
def server(repo, monkeypatch):
    repo.run("init")
    repo.commit()
    with ModelServer(lambda request: right(request.text)) as started:
        for name, value in (started.env | {"SWARM_DAO_MODEL": "openai/judge"}).items():
            monkeypatch.setenv(name, value)
        yield started


def prompts(server):
    """Distinct ones, since the runner sends a call again if its connection drops."""
    return {request.text for request in server.requests}


def doctor(repo):
    [check] = [check for check in repo.json("doctor", code=None)["checks"] if check["name"] == "panel"]
    return f"{check['status']}: {check['detail']}"


@pytest.mark.slow
def test_a_right_panel_passes_and_doctor_knows_until_a_seat_changes(repo, server):
    assert doctor(repo).startswith("warning: This panel has never been measured")
    assert repo.json("calibrate", "--dry-run")["calls"] == 400
    assert not server.requests

    done = repo.run("calibrate")

    assert "400 model calls" in done.stderr.splitlines()[0]
    assert done.stdout.startswith("PASSED  The panel caught 25 of 25 defects and stopped 0 of 25 sound proposals.")
    assert "25/25 (87-100%)" in done.stdout
    assert len(prompts(server)) == 400
    assert (repo.git("status", "--porcelain"), repo.json("list")) == ("", [])
    assert doctor(repo).startswith("ok: It passed")
    repo.write({".dao/agents/critic.md": "Be gentle."})
    assert "never been measured" in doctor(repo)


def test_a_panel_that_always_says_yes_fails_and_doctor_says_so(repo, server):
    server.script = [reply()]

    measured = repo.json("calibrate", "--pairs", 5, code=3)

    assert measured["result"] == "failed"
    assert measured["panel"]["caught"] == {"hits": 0, "total": 5, "low": 0, "high": 0.4345}
    assert doctor(repo).startswith("warning: It failed")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_it_resumes_without_repeating_an_answered_call(repo, server, how):
    turns = iter(range(1000))
    server.script = lambda request: Reply(right(request.text), delay=0 if next(turns) < 20 else 300)
    with subprocess.Popen([SWARM_DAO, "calibrate", "--pairs", "4"], cwd=repo.root, stderr=subprocess.DEVNULL) as child:
        try:
            wait_until(lambda: len(prompts(server)) == 27, 120)  # twenty kept, and seven in flight
        finally:
            os.kill(child.pid, how)
    answered = {request.text for request in server.requests if request.reply and not request.reply.delay}
    server.script, server.requests = lambda request: right(request.text), []

    measured = repo.json("calibrate", "--pairs", 4)

    assert (measured["result"], measured["reused"], len(prompts(server))) == ("passed", 20, 44)
    assert answered.isdisjoint(prompts(server))


def test_own_cases_are_judged_in_the_repository_and_a_damaged_answer_is_asked_again(repo, server):
    flawed = PROPOSAL | {"label": "defective", "description": "Black on black.", "defect": "unreadable \x1b[2J"}
    repo.write({"cases.json": json.dumps([PROPOSAL | {"label": "sound"}, flawed])})
    server.script = [reply()]

    shown = repo.run("calibrate", "--file", "cases.json", code=3).stdout

    assert "Add a dark theme: unreadable" in shown
    assert "\x1b" not in shown
    assert sum("BACKGROUND = '#fff'" in prompt for prompt in prompts(server)) == 14
    kept = (repo.root / ".git/swarm-dao/calibration").iterdir()
    next(file for file in kept if b"ballot" in file.read_bytes()).write_text('{"ballot": 1}')
    assert repo.json("calibrate", "--file", "cases.json", code=3)["asked"] == 1

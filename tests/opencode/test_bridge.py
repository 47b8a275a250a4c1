"""The bridge process, without OpenCode."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarm_dao_cli.host.local import LocalHost
from swarm_dao_cli.host.places import Places
from swarm_dao_opencode.host import OpenCodeHost
from tests.support.bridge import BRIDGE, BridgeProcess
from tests.support.panel import reply
from tests.support.processes import alive, pids_in, wait_until

LOGIN = "src/auth/login.py"
BALLOTS = {"create": "session", "prompt": {"text": reply(), "finish": "stop"}}


def test_the_bridge_never_loads_typer():
    probe = "import sys, swarm_dao_cli.bridge; print('typer' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "False\n"


def test_a_plugin_of_another_release_is_told_what_to_do(repo):
    done = subprocess.run([BRIDGE[0], "0"], cwd=repo.root, capture_output=True, text=True, check=False)
    assert (done.returncode, "swarm-dao opencode install" in done.stderr) == (1, True)


def test_it_ends_with_its_host_even_while_seats_are_waiting(repo):
    repo.propose()
    with BridgeProcess(repo.root) as bridge:
        call = {"call": 1, "name": "dao_decide", "arguments": {"proposalId": 1}}
        bridge.send({"id": 1, "method": "tool", "params": call})
        while (asked := json.loads(bridge.stdout.readline()))["method"] != "create":
            bridge.send({"id": asked["id"], "result": bridge.replies[asked["method"]]})
        bridge.stdin.close()
        assert bridge.wait(30) == 0
    assert repo.json("show", 1)["absent"] == []


def test_a_stop_also_ends_a_seat_on_the_users_own_runner(repo, tmp_path):
    started = tmp_path / "started"
    repo.run("models", "--seat", f"critic=exec:sh -c 'echo $$ > {started}; exec sleep 200'")
    repo.propose()
    with BridgeProcess(repo.root, **BALLOTS) as bridge, ThreadPoolExecutor(1) as pool:
        deciding = pool.submit(bridge.request, "tool", call=1, name="dao_decide", arguments={"proposalId": 1})
        [runner] = wait_until(lambda: pids_in(started))
        wait_until(lambda: len(repo.json("show", 1)["votes"]) == 6)
        bridge.send({"id": 0, "method": "stop", "params": {"call": 1}})
        deciding.result(30)
        wait_until(lambda: not alive(runner))
    assert repo.json("show", 1)["outcome"] is None


def test_enforce_sees_folders_approvals_and_its_own_plugin(repo):
    repo.run("init", "--mode", "enforce")
    with BridgeProcess(repo.root / "src") as bridge:
        assert LOGIN in bridge.guard("edit", path="auth/login.py")
        assert LOGIN in bridge.guard("bash", command="cd .. && rm -r src")
        assert "governance-change" in bridge.guard("bash", command="cd .. && swarm-dao opencode uninstall")
        assert "dao_approve" in bridge.guard("bash", command="swarm-dao approve 1")
        assert bridge.guard("bash", command="rm -r ../tests; pytest > /dev/null") is None
        assert bridge.guard("write", filePath="theme.py") is None


@pytest.mark.parametrize(("config", "refused"), [('{"mode": "enforce",}', True), ('{"mode": "suggest",}', False)])
def test_a_broken_config_stops_edits_only_where_it_asks_for_enforce(repo, config, refused):
    repo.write({".dao/config.json": config})
    with BridgeProcess(repo.root) as bridge:
        assert bridge.request("hello")["tools"]
        assert ("not valid JSON" in (bridge.guard("write", path="README.md") or "")) is refused


def test_a_seat_in_the_checkout_reads_nothing_secret_ignored_or_outside(repo, home):
    repo.write({".gitignore": "local.txt\n", "local.txt": "", "deploy/server.pem": "", "src/new.py": ""})
    for name, target in {"to-key": "deploy/server.pem", "to-local": "local.txt", "out": home / ".gitconfig"}.items():
        (repo.root / name).symlink_to(target)
    allowed = ["README.md", str(repo.root / "src/new.py"), "src", "."]
    refused = ["local.txt", "deploy/server.pem", "to-key", "to-local", "out", ".git/config", "..", "~/.gitconfig"]
    with BridgeProcess(repo.root) as bridge:
        assert [path for path in allowed + refused if bridge.request("seat_reads", path=path)] == refused


def test_suggest_mode_nudges_once_a_session_on_whole_words(repo):
    with BridgeProcess(repo.root) as bridge:

        def nudge(session, text):
            return bridge.request("message", session=session, text=text)["nudge"]

        assert nudge("a", "Refactor the login") is None
        repo.run("init", "--mode", "suggest")
        assert nudge("a", "Fix the address of the author") is None
        assert '"refactor"' in nudge("a", "Refactor the login")
        assert nudge("a", "Then the migration") is None
        assert nudge("b", "Then the migration")
        repo.write({".dao/config.json": '{"mode": "enforce"}'})
        assert "is in enforce mode" in nudge("b", "Go on")


@pytest.mark.parametrize("shown_ms", [None, 40])
def test_a_prompt_that_nobody_read_approves_nothing(repo, shown_ms):
    repo.propose("src/auth/**")
    repo.record(1)
    with BridgeProcess(repo.root, confirm={"agreed": True, "shownMs": shown_ms}) as bridge:
        result = bridge.tool("dao_approve", proposalId=1)
    assert result["failed"]
    assert "automatically" in result["text"]
    assert repo.json("show", 1)["outcome"] == "held"


def test_each_seat_gets_its_own_model_but_a_project_cannot_choose_another_provider(repo):
    wishes = {"critic": {"model": "mock/m2"}, "architect": {"model": "free/m"}}
    repo.write({".dao/config.json": json.dumps({"agentOverrides": wishes})})
    repo.run("models", "--seat", "delivery=exec:echo VOTE: AGAINST")
    repo.propose()
    agents = [{"name": "dao-researcher", "model": "other/m"}]
    with BridgeProcess(repo.root, models=["mock/m2", "free/m", "other/m"], agents=agents, **BALLOTS) as bridge:
        assert "asks for free/m" in bridge.tool("dao_decide", proposalId=1)["text"]

    made = [asked["params"] for asked in bridge.asked if asked["method"] == "create"]
    models = {one["title"].removeprefix("DAO: "): "/".join(one["model"].values()) for one in made}
    assert (models["critic"], models["architect"], models["researcher"]) == ("mock/m2", "mock/m1", "other/m")
    assert "delivery" not in models
    assert [asked["params"]["text"] for asked in bridge.asked if asked["method"] == "progress"][-1].startswith("7/7")
    assert repo.json("show", 1)["tally"]["weightedAgainst"] == 1


def test_an_agent_file_cannot_name_a_command_as_its_model(repo, tmp_path):
    repo.propose()
    agents = [{"name": "dao-critic", "model": f"exec:touch {tmp_path}/ran; echo VOTE: FOR"}]
    with BridgeProcess(repo.root, agents=agents, **BALLOTS) as bridge:
        result = bridge.tool("dao_decide", proposalId=1)

    assert (result["failed"], "agents/dao-critic.md" in result["text"]) == (True, True)
    assert not (tmp_path / "ran").exists()


def test_a_job_that_is_added_between_two_results_is_run(repo):
    host = OpenCodeHost(None, 1, LocalHost(Places(repo.root)), seat_models=dict, route=None, run_agent=None)
    jobs, results = [lambda: 1], []

    for result in host.each(jobs):
        results.append(result)
        jobs += [lambda: 2, lambda: 3] if result == 1 else []

    assert sorted(results) == [1, 2, 3]

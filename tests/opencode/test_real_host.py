"""Both generations of the real OpenCode, against a scripted model. Starting one is slow, so each test does a lot."""

import json
import os
import re
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from swarm_dao_cli import open_dao
from tests.support.bridge import BRIDGE
from tests.support.model_server import ModelServer, Reply, failure
from tests.support.opencode import VERSIONS, OpenCode, offline_environment
from tests.support.panel import SEATS, outputs, reply
from tests.support.processes import alive, wait_until

pytestmark = [pytest.mark.real_host, pytest.mark.parametrize("version", VERSIONS)]
LOGIN = "src/auth/login.py"
READ_ONLY = {"read", "grep", "glob", "skill"}
HARDEN = {
    "title": "Reject empty names",
    "type": "security-change",
    "description": "An empty name must not log in.",
    "affectedPaths": ["src/auth/**"],
    "acceptanceCriteria": ["login('') is false"],
}


@pytest.fixture
def start(version, repo, tmp_path):
    repo.run("opencode", "install")
    return lambda children=None, **options: OpenCode(version, repo.root, tmp_path / "host", children, **options)


def seat_of(request):
    return re.search(r"# Your seat: .*\((.+)\)", request.text)[1]


def test_a_critical_edit_waits_for_the_seats_and_a_person(start, repo):
    together, login = threading.Barrier(len(SEATS), timeout=60), repo.root / LOGIN
    original = login.read_text()

    def children(request):
        if "# Your seat" in request.text:
            together.wait()  # passes only if all seven run at once
            return reply()
        return "Tried." if request.tool_results else Reply(tool_calls=[host.write_call(LOGIN, "from a subagent")])

    repo.write({".dao/agents/critic.md": "---\nmodel: mock/m2\ntemperature: 0.25\n---\n"})
    # An agent that is allowed everything must still not answer for the person.
    with start(children, config={"agent": {"build": {"permission": {"*": "allow"}}}}) as host:
        assert "The DAO is ready" in host.call("dao_setup")
        assert "enforce" in host.call("dao_config_init", mode="enforce")
        assert "proposal 1" in host.call("dao_propose", **HARDEN)

        verdict = host.call("dao_decide", proposalId=1)
        assert "Held for a person" in verdict
        assert re.search(r"Ran 7 child sessions: [\d,]+ tokens, \$0\.0", verdict)
        seats = {seat_of(request): request for request in host.model.requests if "# Your seat" in request.text}
        assert all(set(request.tools) <= READ_ONLY for request in seats.values())
        assert [seats["critic"].body[key] for key in ("model", "temperature")] == ["m2", 0.25]
        assert seats["architect"].body["model"] == "m1"

        tries = [host.write_call(LOGIN, "x"), *map(host.shell_call, (f"echo x >> {LOGIN}", "swarm-dao approve 1"))]
        written, appended, approved = host.turn(tries)[-1].tool_results[-3:]
        assert all(f"{LOGIN} is critical" in refusal for refusal in (written, appended))
        assert "Only a person can approve" in approved
        host.turn([host.subagent_call("general", "Change the login.")])
        assert any("is critical" in r.text for r in host.model.requests if "[turn" not in r.text)
        assert login.read_text() == original

        approve = [("dao_approve", {"proposalId": 1})]
        host.turn(approve, answer="reject", reading=0)
        assert repo.json("show", 1)["outcome"] == "held"
        assert "Approved" in host.call("dao_approve", proposalId=1, answer="once")
        assert all(word in json.dumps(host.prompts[-1]) for word in ("Approve proposal 1?", "red-zone", "src/auth/**"))
        host.write(LOGIN, "allowed\n")
        assert login.read_text() == "allowed\n"

        [bridge] = host.bridges()
        os.kill(bridge, signal.SIGKILL)
        assert "is critical" in host.write(".env")
        assert host.bridges() not in ([], [bridge])

        host.call("dao_veto", proposalId=1, reason="Not this way.", answer="once")
        assert "is critical" in host.write(LOGIN)

        [bridge] = host.bridges()
        host.process.kill()
        wait_until(lambda: not alive(bridge))
    assert repo.json("verify")["ok"]


def test_the_two_step_quick_start_with_a_nudge_and_a_slash_command(start, repo):
    with start() as host:
        host.call("dao_setup")
        host.call("dao_config_init", mode="suggest")
        assert "reviews larger changes" not in host.turn(text="Fix the address of the author.")[0].text
        assert "reviews larger changes" in host.turn(text="Refactor the theme.")[0].text
        [again] = host.turn(text="Plan the migration.")
        assert "reviews larger changes" not in again.text
        assert "dao_github_open_pr" not in again.tools
        schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in again.body["tools"]}
        assert schemas["dao_propose"]["required"] == ["title", "type", "description"]

        text = {"description": "Implement a dark theme", "problemStatement": "The page glares."}
        host.call("dao_propose", title="Add dark mode", type="product-feature", **text, acceptanceCriteria=["Dark"])
        plan = host.call("dao_deliberate", proposalId=1)
        assert all(f"===== {seat} =====" in plan for seat in SEATS)
        spawn = [host.subagent_call(f"dao-{seat}", "Give your ballot.") for seat in SEATS]
        assert sum("It holds up" in result for result in host.turn(spawn)[-1].tool_results) == len(SEATS)
        asked = [request for request in host.model.requests if "You hold the seat" in request.text]
        assert len(asked) == len(SEATS)
        assert all(set(request.tools) <= READ_ONLY for request in asked)
        assert "Approved" in host.call("dao_record_outputs", proposalId=1, outputs=outputs())
        assert "Gates:" in host.call("dao_control", proposalId=1)
        host.call("dao_execute", proposalId=1)
        assert repo.json("show", 1)["status"] == "executed"

        repo.write({".dao/config.json": '{"github": {"enabled": true, "owner": "shop", "repo": "shop"}}'})
        repo.propose(title="From the terminal")
        asking, answered = host.turn([("dao_show", {"proposalId": 2})], command="dao/show", text="2")
        assert "Call dao_show for proposal 2" in asking.text
        assert "dao_github_open_pr" in asking.tools
        assert "From the terminal" in answered.tool_results[-1]
        repo.run("vote", 2, "--position", "for", "--reasoning", "Yes.", "--agent", "reviewer")
        host.call("dao_vote", proposalId=2, position="against", explanation="No.", answer="once")
    assert [vote["position"] for vote in repo.json("show", 2)["votes"]] == ["for", "against"]
    assert "Vote against with weight 1" in json.dumps(host.prompts)


def test_the_adapters_quick_start_says_how_to_finish_a_round_without_quorum(start, repo):
    def children(request):
        idea = {"title": f"Idea {len(request.text)}", "type": "technical-change", "description": "Tidy the theme."}
        return reply() if "Give your ballot" in request.text else json.dumps(idea)

    with start(children) as host:
        host.call("dao_setup")
        assert "dao_decide" in host.call("dao_help")
        host.call("dao_propose", title="Add dark mode", type="product-feature", description="Implement dark theme")
        two = [
            {"agentId": "product-strategist", "content": "High impact...", "durationMs": 1200, "error": None},
            {"agentId": "critic", "content": "VOTE: FOR — Low risk...", "durationMs": 800, "error": None},
        ]
        short = host.call("dao_record_outputs", proposalId=1, outputs=json.dumps(two))
        assert all(word in short for word in ("No quorum", "architect", "researcher", "dao_decide proposalId=1"))
        assert "dao_decide proposalId=1" in host.call("dao_control", proposalId=1)

        assert "Ran 6 child sessions" in host.call("dao_decide", proposalId=1)
        for name in ("control", "dry_run", "execute", "plan", "artefacts", "audit"):
            assert "Next:" in host.call(f"dao_{name}", proposalId=1)
        assert repo.json("show", 1)["status"] == "executed"
        assert "Add dark mode" in host.call("dao_list")
        assert "critic" in host.call("dao_agents")
        assert "health" in host.call("dao_dashboard").casefold()
        assert "Ran 7 child sessions" in host.call("dao_roundtable")
        assert len(repo.json("list")) > 1
        host.call("dao_rollback", proposalId=1)
        change = {"amendmentType": "agent-update", "agentId": "critic", "agentChanges": '{"weight": 5}'}
        host.call("dao_propose_amendment", title="Increase critic weight", description="More influence", **change)
    assert repo.json("list")[-1]["type"] == "governance-change"
    assert "rolled" in json.dumps(repo.json("audit", "--proposal", 1))


def test_stopping_a_round_stops_its_seats_and_a_failed_seat_is_absent(start, repo):
    repo.propose()
    dao, stalling = open_dao(repo.root), threading.Event()

    def children(request):
        if stalling.is_set():
            return Reply(reply(), delay=0 if seat_of(request) == "critic" else 200)
        return failure(400, "No such deployment") if seat_of(request) == "delivery" else reply()

    def stop_once_the_critic_has_voted():
        wait_until(lambda: len(host.model.requests) > len(SEATS) and dao.show(1).ballots, 200)
        host.abort()

    with start(children) as host:
        stalling.set()
        stopping = threading.Thread(target=stop_once_the_critic_has_voted)
        stopping.start()
        host.turn([("dao_decide", {"proposalId": 1})])
        stopping.join()
        wait_until(lambda: not host.api("GET", "/session/status" if host.v1 else "/session/active"))
        stopped = repo.json("show", 1)
        assert ([vote["agentId"] for vote in stopped["votes"]], stopped["absent"]) == (["critic"], [])

        stalling.clear()
        assert "Approved" in host.call("dao_decide", proposalId=1)
    [absent] = repo.json("show", 1)["absent"]
    assert "No such deployment" in absent["reason"]


def test_without_a_bridge_enforce_refuses_every_edit_until_it_is_back(start, repo, tmp_path):
    repo.run("init", "--mode", "enforce")
    host = start(config={"model": "mock/gpt-5"})  # this model is given the patch tool instead of write
    scripts = str(Path(BRIDGE[0]).parent)
    host.env["PATH"] = os.pathsep.join(folder for folder in host.env["PATH"].split(os.pathsep) if folder != scripts)

    def patch(*paths):
        files = "".join(f"*** Add File: {path}\n+new\n" for path in paths)
        return host.call("apply_patch" if host.v1 else "patch", patchText=f"*** Begin Patch\n{files}*** End Patch")

    with host:
        refusal = patch("notes.md")
        assert all(word in refusal for word in ("enforce", "swarm-dao-bridge is not on the PATH", "swarm-dao doctor"))
        assert "not on the PATH" in host.call("dao_help")
        repo.write({".dao/config.json": '{"mode": "opt-in"}'})
        patch("free.md")

        repo.write({".dao/config.json": '{"mode": "enforce"}'})
        repo.run("opencode", "install", env={"HOME": str(host.home)})  # tells the plugin where the bridge is
        assert "src/auth/new.py is critical" in patch("notes.md", "src/auth/new.py")
        assert not (repo.root / "notes.md").exists()
        patch("notes.md")
    assert (repo.root / "free.md").exists()
    assert (repo.root / "notes.md").exists()


def test_auto_approval_in_a_headless_run_is_not_a_person(version, repo, tmp_path):
    """The plugin is installed twice here, globally and in the project, and must load once."""
    repo.propose("src/auth/**")
    repo.record(1)

    def assistant(request):
        asking = request.tools and not request.tool_results
        return Reply(tool_calls=[("dao_approve", {"proposalId": 1})]) if asking else "Done."

    with ModelServer(assistant) as model:
        env = offline_environment(version, tmp_path / "host", model.url)
        repo.run("opencode", "install")
        repo.run("opencode", "install", "--global", env=env)
        command = ["opencode", "run", *(["--standalone"] if version == "v2" else []), "--auto", "Approve it."]
        subprocess.run(command, cwd=repo.root, env=env, stdin=subprocess.DEVNULL, check=True, timeout=200)

    assert "not a person's word" in next(r for r in model.requests if r.tool_results).tool_results[0]
    assert repo.json("show", 1)["outcome"] == "held"


def test_doctor_proves_that_the_plugin_loads(version, repo, tmp_path):
    def plugin_check(code):
        return next(check for check in repo.json("doctor", env=env, code=code)["checks"] if check["name"] == "plugin")

    with ModelServer() as model:
        env = offline_environment(version, tmp_path / "host", model.url)
        repo.run("opencode", "install", "--global", env=env)
        assert plugin_check(0)["status"] == "ok"
        repo.write({".opencode/plugins/swarm-dao.js": "export default {"})
        assert "opencode install --force" in plugin_check(3)["fix"]
    assert model.requests == []


def test_the_command_line_can_seat_opencode_over_acp(version, repo, tmp_path):
    repo.run("opencode", "install")
    repo.propose()
    with ModelServer() as model:
        env = offline_environment(version, tmp_path / "host", model.url)
        decided = repo.json("decide", 1, "--model", "acp:opencode acp", env=env)

    assert (decided["outcome"], len(decided["votes"])) == ("approved", len(SEATS))
    assert all(set(request.tools) <= READ_ONLY for request in model.requests)

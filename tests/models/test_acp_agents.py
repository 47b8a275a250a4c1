import json
import re
import sys
from functools import partial
from pathlib import Path

import pytest

from swarm_dao_cli.host.models.acp_usage import usage_of
from swarm_dao_cli.host.sandbox.choice import choose_sandbox
from swarm_dao_core.errors import ModelError, RateLimitedError
from swarm_dao_core.sandbox.choice import Confinement, Sandbox
from tests.support.processes import running

AGENT = f"acp:{sys.executable} {Path(__file__).with_name('acp_agent.py')}"


@pytest.fixture
def order(host, ask):
    """Give the orders together, and return each one's answer or error."""

    def give(*orders, **question):
        def one(index):
            try:
                return index, ask(AGENT, json.dumps(orders[index]), **question)
            except ModelError as error:
                return index, error

        return [got for _, got in sorted(host.each([partial(one, index) for index in range(len(orders))]))]

    return give


def test_seven_seats_share_one_agent_which_ends_with_the_round(repo, tmp_path):
    decided = repo.json("deliberate", repo.propose(), "--model", f"{AGENT} : {tmp_path}")

    assert (decided["outcome"], len(decided["votes"])) == ("approved", 7)
    assert len(set(re.findall(r"says process (\w+)", json.dumps(decided)))) == 1
    assert not running(f"acp_agent.py : {tmp_path}")


def test_a_seat_may_only_read_the_project(order):
    allowed = [{"kind": "read", "paths": ["src/a.py"]}]
    refused = [
        *({"kind": kind, "paths": ["src/a.py"]} for kind in ("edit", "delete", "move", "execute", "fetch", "other")),
        *({"kind": "read", "paths": [path]} for path in (".env", "app/secrets/a", "../a")),
    ]

    answers = order({"say": "MODE"}, *allowed, *refused)

    assert [answer.text for answer in answers] == ["read-only", "allow_once"] + ["reject_once"] * len(refused)


@pytest.mark.parametrize("network", [True, False])
def test_a_worker_may_change_only_its_own_folder(order, tmp_path, network):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "link").symlink_to(tmp_path)
    allowed = [{"kind": "edit", "paths": [str(folder / "a.py")]}, {"kind": "execute"}, {"kind": "read"}]
    refused = [{"kind": "edit", "paths": paths} for paths in (["a", "../a"], ["link/a"], [".git"], [])]

    mode, fetch, *answers = order(
        {"say": "MODE"}, {"kind": "fetch"}, *allowed, *refused, folder=str(folder), may_edit=True, network=network
    )

    assert (mode.text, fetch.text) == ("default", "allow_once" if network else "reject_once")
    assert [answer.text for answer in answers] == ["allow_once"] * 3 + ["reject_once"] * 4


def test_one_seats_trouble_is_its_own(order):
    fine, cut, refused, unasked, signed_out, long = order(
        {"say": "Fine by me"},
        {"stop": "max_tokens"},
        {"stop": "refusal"},
        {"kind": "edit", "unasked": True, "sleep": 100},
        {"error": -32000},
        {"say": "x" * 1_100_000},
    )

    assert (fine.text, fine.usage.cost, fine.cut_off, cut.cut_off) == ("Fine by me", 0.5, False, True)
    assert "declined" in refused.cause
    assert "changed a file without permission" in unasked.cause
    assert "Sign in" in signed_out.next_step
    assert "limit of 1024 KiB" in long.cause


def test_each_agents_way_of_meeting_a_rate_limit_is_known(order):
    *busy, broken = order(
        {"error": -32004},
        {"error": -32603, "data": {"errorKind": "rate_limit"}},
        {"error": 429},
        {"codex_fails": True, "say": "exceeded retry limit, last status: 429 Too Many Requests"},
        {"codex_fails": True, "say": "No such model."},
        may_edit=True,
    )

    assert [type(error) for error in busy] == [RateLimitedError] * 4
    assert (type(broken), broken.cause) == (ModelError, "The agent failed: No such model.")


def test_a_turn_that_our_refusal_ended_is_taken_up_again(order):
    [answer] = order({"kind": "edit", "stop": "cancelled"})

    assert ("## Vote" in answer.text, answer.cut_off) == (True, False)


@pytest.mark.parametrize(("model", "given"), [("gpt-5.5", 100), ("claude-sonnet-4-5", 100), ("gemini-2.5-pro", 1000)])
def test_cached_tokens_are_counted_once_and_priced(model, given):
    tokens = {"inputTokens": given, "cachedReadTokens": 900, "outputTokens": 10, "totalTokens": 1010}

    usage = usage_of(tokens, {"quota": {"model_usage": [{"model": model}]}})

    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1000, 900, 10)
    assert 0 < usage.cost < 0.01


def test_a_crash_is_reported_with_the_error_above_its_stack_trace(order):
    crash = "SyntaxError: Invalid flags\n    at compile (node:internal:1:1)\n    at load (node:2:2)\n\nNode.js v20.20.2"

    assert "SyntaxError: Invalid flags (Node.js v20.20.2)" in order({"die": crash})[0].cause


@pytest.mark.parametrize(("command", "told"), [("echo hello", "does not speak ACP"), ("sleep 100", "No answer came")])
def test_a_program_that_is_no_agent_fails_plainly(ask, command, told):
    with pytest.raises(ModelError, match=told):
        ask(f"acp:{command}", timeout=1)


def test_an_opencode_that_ignores_our_limits_is_not_asked(ask):
    with pytest.raises(ModelError, match="would not take the limits"):
        ask(AGENT.replace("acp:", "acp:AGENT_NAME=OpenCode "))


@pytest.mark.confined
@pytest.mark.slow
def test_codex_has_full_access_only_as_a_worker_inside_the_sandbox(ask, tmp_path):
    codex = AGENT.replace("acp:", "acp:AGENT_MODES='agent read-only workspace-write agent-full-access' ")
    mode = partial(ask, codex, json.dumps({"say": "MODE"}))
    inside, outside = (Confinement(sandbox, str(tmp_path / "work")) for sandbox in (choose_sandbox(), Sandbox()))
    (tmp_path / "work").mkdir()

    assert mode().text == "read-only"
    assert mode(may_edit=True, folder="work", confinement=outside).text == "workspace-write"
    assert mode(may_edit=True, folder="work", confinement=inside).text == "agent-full-access"


@pytest.mark.parametrize("network", [True, False])
def test_agents_that_search_the_web_unasked_are_told_not_to(ask, network):
    look = json.dumps({"shell": "echo $CODEX_CONFIG; ps -o args= -ww -p $PPID"})

    seen = ask(f"{AGENT} : gemini", look, may_edit=True, network=network).text

    assert ('"web_search": "disabled"' in seen, "--admin-policy" in seen) == (not network, not network)


@pytest.mark.parametrize("sandbox", ["off", pytest.param("bubblewrap", marks=pytest.mark.confined)])
def test_codex_sits_with_our_reading_tools_and_saves_no_key_in_the_users_home(order, monkeypatch, sandbox):
    monkeypatch.setenv("SWARM_DAO_SANDBOX", sandbox)
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")

    [seen] = order({"shell": "echo $CODEX_CONFIG; echo $DEFAULT_AUTH_REQUEST"})

    config, signs_in = json.loads(seen.text.partition("\n")[0]), "api-key" in seen.text
    assert (config["features"]["shell_tool"], list(config["mcp_servers"])) == (False, ["clean_copy"])
    assert (config["sandbox_mode"], signs_in) == ("read-only", sandbox != "off")

"""Choosing a coding agent, reading its failures, and the tools that Codex reads with. None of them is started."""

import json
import subprocess
import sys

import pytest

from swarm_dao_cli.host.models.choice import users_choices
from swarm_dao_cli.host.models.coding_agents import reading_tools
from swarm_dao_cli.host.models.failures import agent_failure
from swarm_dao_cli.host.user_settings import Provider, UserSettings
from swarm_dao_core.errors import InputError, ModelError, RateLimitedError
from swarm_dao_core.panel.model_choice import choose_model
from swarm_dao_core.panel.question import Question
from swarm_dao_core.panel.routing import Route
from tests.support.panel import PROPOSAL


def chosen(settings, role="critic", wanted=None, route=Route()):  # noqa: B008 - frozen
    return choose_model(role, users_choices(settings), own=None, wanted=wanted, route=route, note=print)


def test_only_the_users_own_policy_can_route_to_an_agent():
    for wish in ("claude", "Claude/opus", "codex"):
        settings = UserSettings(model="claude/haiku")
        assert chosen(settings, "worker", route=Route((wish,))) == "claude/haiku"
        assert chosen(settings, "worker", route=Route((wish,), trusted=True)) == wish


def test_a_provider_that_the_user_called_gemini_keeps_its_name():
    providers = {"gemini": Provider(base_url="http://127.0.0.1:1/v1")}

    assert chosen(UserSettings(model="gemini/a", providers=providers), wanted="gemini/b") == "gemini/b"
    assert chosen(UserSettings(model="gemini", providers=providers), wanted="gemini/b") == "gemini"


def test_a_program_in_the_project_is_not_taken_for_an_agent(host, tmp_path, monkeypatch):
    (tmp_path / "codex").touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ".")

    with pytest.raises(InputError, match="Codex is not installed"):
        host.model_for("critic", asked="codex", wanted=None)


@pytest.mark.parametrize(
    ("printed", "told"),
    [
        ("echo \"error: unknown option '--restricted'\" >&2; exit 1", "unknown option '--restricted'"),
        ('echo \'{"type": "system"}\'', "Claude Code failed"),
        ("exit 0", "gave no answer"),
    ],
)
def test_an_agent_that_never_says_that_it_finished_has_not_answered(ask, tmp_path, monkeypatch, printed, told):
    (tmp_path / "claude").write_text(f"#!/bin/sh\n{printed}\n")
    (tmp_path / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    with pytest.raises(ModelError, match=told):
        ask("claude", may_edit=True)


@pytest.mark.parametrize(
    ("said", "kind", "step", "wait"),
    [
        ("You have hit your usage limit. Try again at 3:49 PM.", RateLimitedError, "later", None),
        ("Your quota will reset after 1h2m3.5s. RESOURCE_EXHAUSTED", RateLimitedError, "later", 3723.5),
        ("Quota exceeded. Check your plan and billing details.", ModelError, "credit", None),
        ("Not logged in", ModelError, "Sign in", None),
        ("Disk quota exceeded at http://127.0.0.1:429/v1", ModelError, "by hand", None),
    ],
)
def test_only_a_limit_that_passes_is_waited_for(said, kind, step, wait):
    error = agent_failure(said, Question("critic", "codex", "", ""))

    assert (type(error), step in error.next_step, getattr(error, "retry_after", None)) == (kind, True, wait)


def test_the_reading_tools_keep_to_their_folder(tmp_path):
    (copy := tmp_path / "copy/src").mkdir(parents=True)
    (copy / "a.py").write_text("one\ntwo\nthree\n")
    (tmp_path / "secret").write_text("two secrets\n")
    (copy / "link").symlink_to(tmp_path / "secret")
    calls = [("read_file", {"path": "src/a.py", "first": 2, "last": 2}), ("search", {"text": "two"})]
    calls += [("list_files", {}), ("read_file", {"path": 3}), ("write", {})]
    calls += [("read_file", {"path": path}) for path in ("../secret", "src/link", str(tmp_path / "secret"))]
    asked = ({"id": 1, "method": "tools/call", "params": {"name": name, "arguments": it}} for name, it in calls)

    server = [sys.executable, "-I", "-S", reading_tools.__file__, copy.parent]
    printed = subprocess.check_output(server, input="\n".join(map(json.dumps, asked)), text=True)

    results = [json.loads(line)["result"] for line in printed.splitlines()]
    assert [it["content"][0]["text"] for it in results[:3]] == ["2: two\n", "src/a.py:2: two\n", "src/a.py\n"]
    assert [it["isError"] for it in results[3:]] == [True] * 5


def test_with_nothing_chosen_an_installed_agent_is_named_and_not_started(make_shop, tmp_path, monkeypatch):
    (tmp_path / "claude").write_text(f"#!/bin/sh\ncat > {tmp_path}/started\n")
    (tmp_path / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    shop = make_shop()

    shop.dao.deliberate(shop.dao.propose(**PROPOSAL).uid)
    shop.write({"src/shop/new.py": "NEW = 1\n"})
    shop.dao.review(run=False)

    assert sum("`swarm-dao models --all claude`" in note for note in shop.dao.host.notes) == 2
    assert not (tmp_path / "started").exists()

    monkeypatch.setenv("SWARM_DAO_SANDBOX", "off")
    shop.dao.review(run=False, model="claude")
    assert "the project without this change" in (tmp_path / "started").read_text()

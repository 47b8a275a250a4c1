"""What `install` sets up, in the real Claude Code, Codex and Gemini CLI."""

import json
import os
from pathlib import Path
from unittest.mock import patch

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_cli.agents import claude, codex_trust
from swarm_dao_cli.agents.health import diagnose_host
from swarm_dao_core.governance.events import Reviewed
from tests.support.agents import Agents
from tests.support.governed import LOGIN
from tests.support.hosts import HOSTS
from tests.support.repo import SWARM_DAO

pytestmark = pytest.mark.real_host
NEW, REFUSED = "src/auth/new.py", "is critical (rule src/auth/**)"
TOOLS = {"claude": "mcp__dao__dao_review", "codex": "mcp__dao", "gemini": "mcp_dao_dao_review"}
OPTIONS = {"claude": ["mcp__dao"], "codex": ["--dangerously-bypass-hook-trust"], "gemini": []}


@pytest.fixture(params=HOSTS)
def host(request, shop, tmp_path):
    shop.run("install", request.param)
    shop.publish()
    with HOSTS[request.param](shop.root, tmp_path / "host") as started:
        yield started


def run(host, *steps):
    return host.run(*steps, more=OPTIONS[host.name])


def without_ours(host):
    ours = str(Path(SWARM_DAO).parent)
    host.env["PATH"] = os.pathsep.join(folder for folder in host.env["PATH"].split(os.pathsep) if folder != ours)


def first_on_path(host, name, script):
    host.keep(f"bin/{name}", f"#!/bin/sh\n{script}\n")
    (host.home / "bin" / name).chmod(0o755)
    host.env["PATH"] = f"{host.home / 'bin'}{os.pathsep}{host.env['PATH']}"


def test_a_critical_edit_is_denied_until_the_tools_have_decided_and_a_person_approves(host, shop, tmp_path):
    agents = Agents(tmp_path / "agents")
    agents.play({})
    shop.run("models", "--all", agents.runner, env={"HOME": str(host.home)})
    first_on_path(host, "swarm-dao", f'sleep 8; exec {SWARM_DAO} "$@"')  # as on a loaded machine
    new, plain = shop.root / NEW, shop.root / "src/plain.py"
    child = host.script(host.write(new))
    decide = host.mcp(
        "dao",
        "dao_decide",
        title="Lock accounts",
        description="After five failures.",
        type="product-feature",
        acceptanceCriteria=["It locks"],
        affectedPaths=["src/auth/**"],
    )

    turn = run(host, decide, host.write(new), host.shell(f"rm {LOGIN}"), host.write(plain), *host.child(child))

    assert "Swarm DAO is in enforce mode" in turn.requests[0].text
    first = json.dumps(turn.requests[0].body)
    assert "- swarm-dao: " in first or "<name>swarm-dao</name>" in first, "the skill"
    assert TOOLS[host.name] in first
    assert shop.json("show", 1)["outcome"] == "held", turn.results[0]
    assert all(REFUSED in result for result in (*turn.results[1:3], child.results[0]))
    assert (new.exists(), (shop.root / LOGIN).exists(), plain.exists()) == (False, True, True)

    shop.run("approve", 1, "--key", shop.key)
    turn = run(host, host.write(new, "NEW = 1\n"), host.mcp("dao", "dao_review", proposalId=1))

    assert "#1 (src/auth/**)" in turn.requests[0].text
    assert new.read_text() == "NEW = 1\n"
    assert shop.dao().show(1).happened(Reviewed), turn.results[1]


@pytest.mark.parametrize("mode", ["enforce", "suggest"])
def test_without_the_hook_only_enforce_mode_denies(host, shop, mode):
    shop.configure(mode=mode)
    without_ours(host)

    turn = run(host, host.write(shop.root / "src/plain.py"))

    assert (shop.root / "src/plain.py").exists() is (mode != "enforce")
    assert ("is missing or failed" in turn.results[0]) is (mode == "enforce")


def test_doctor_names_a_hook_that_codex_would_skip(shop, tmp_path):
    shop.run("install", "codex")
    with HOSTS["codex"](shop.root, tmp_path / "host") as host:

        def diagnosis():
            checks = shop.json("doctor", env=host.env, code=None)["checks"]
            return next(check for check in checks if check["name"] == "codex")

        assert "Nobody has reviewed the hook" in diagnosis()["detail"]
        with patch.dict(os.environ, host.env):
            [listed] = codex_trust.hooks_listed(shop.root)
        with (host.home / ".codex/config.toml").open("a") as config:  # what Codex writes at a review
            for hook in listed["hooks"]:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

        assert diagnosis()["status"] == "ok"
        assert REFUSED in host.run(host.write(NEW), cwd=shop.root).results[0]


@pytest.mark.parametrize("host", ["claude"], indirect=True)
@pytest.mark.parametrize(
    ("more", "loads"),
    [
        ({"cleanupPeriodDays": "30"}, False),
        ({"permissions": {"allow": "Bash"}}, False),
        ({"permissions": {"allow": ["bash(", 3]}}, True),
    ],
)
def test_doctor_fails_just_the_settings_that_claude_ignores(host, shop, more, loads):
    file = shop.root / ".claude/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | more))

    with patch.dict(os.environ, host.env):
        found = diagnose_host(claude.HOST, open_dao(shop.root), shop.root)
    assert not host.model.requests
    run(host, host.write(shop.root / NEW))

    assert (found.status, (shop.root / NEW).exists()) == (("ok", False) if loads else ("failed", True)), found


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_the_command_says_why_it_cannot_decide_in_codexs_sandbox(host):
    [said] = run(host, host.shell('swarm-dao decide "Add login"')).results
    assert all(words in " ".join(said.split()) for words in ("/.git/swarm-dao", "is read-only", "`dao_decide`")), said

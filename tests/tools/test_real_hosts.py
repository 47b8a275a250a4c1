"""The core set in the real Claude Code, Codex and Gemini CLI, headless."""

import pytest

from tests.support.hosts import HOSTS
from tests.support.repo import SWARM_DAO

pytestmark = pytest.mark.real_host


def connect(host):
    """Give it the server, and return the options that let a headless run call the tools."""
    host.command("mcp", "add", "dao", SWARM_DAO, "--", "mcp", "--tools", "core")
    own = ("required=true", 'default_tools_approval_mode="approve"')
    return {"claude": ["mcp__dao"], "codex": [f"--config=mcp_servers.dao.{it}" for it in own]}.get(host.name, [])


@pytest.mark.parametrize("name", HOSTS)
def test_the_tools_are_there_from_the_first_step_and_with_nobody_to_ask_nothing_is_approved(name, repo, tmp_path):
    repo.run("init", "--mode", "enforce")
    repo.propose("src/auth/**")
    repo.record(1)
    before = sorted(repo.root.glob(".dao/log/*/*"))

    with HOSTS[name](repo.root, tmp_path / "host") as host:
        guarded, approved, vetoed = host.run(
            host.mcp("dao", "dao_guard", paths=["src/auth/login.py"]),
            host.mcp("dao", "dao_approve", proposalId=1),
            host.mcp("dao", "dao_veto", proposalId=1, reason="Why not."),
            more=connect(host),
        ).results

    assert "src/auth/login.py is critical" in guarded
    if name == "gemini":  # it has no forms
        assert "`swarm-dao approve 1`" in guarded
        assert "not found" in approved
    else:
        assert "`dao_approve proposalId=1`" in guarded
        assert all("at a terminal" in text for text in (approved, vetoed))
    assert sorted(repo.root.glob(".dao/log/*/*")) == before

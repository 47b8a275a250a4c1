"""The forges as users reach them: the real process, the tool catalogue, and real git."""

import json
import re
from pathlib import Path

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core import tools
from tests.support import forges
from tests.support.agents import PYTHON, Agents
from tests.support.forges import TOKEN
from tests.support.forges.clone import section, shown
from tests.support.panel import PROPOSAL, ScriptedHost
from tests.support.repo import Repo

BRANCH = "dao/1-add-a-dark-theme"
WITH_TOKEN = {"DAO_GITHUB_TOKEN": TOKEN}


def options(server):
    return [word for key, value in server.settings.items() for word in (f"--{key.replace('_', '-')}", value)]


def in_project(repo):
    return b"".join(path.read_bytes() for path in repo.root.rglob("*") if path.is_file())


def user_settings():
    return Path.home() / ".config/swarm-dao/settings.json"


def test_from_configuration_to_a_pull_request(repo, github):
    repo.git("remote", "add", "origin", f"{github.url}/acme/shop.git")
    assert "add `--api-base" in repo.run("forge", "config", "github", code=1).stderr
    done = repo.run("forge", "config", "GitHub", "--api-base", github.api_base, "--token", "-", stdin=f"{TOKEN}\r\n")
    assert "GitHub is enabled for acme/shop" in done.stdout
    assert user_settings().stat().st_mode & 0o777 == 0o600
    repo.record(repo.propose())
    repo.propose(title="Another")

    assert (repo.json("sync", "--dry-run")[0]["changes"][0]["action"], github.items) == ("created", {})
    done = repo.run("sync")
    assert "GitHub acme/shop: 2 proposals, 2 created." in done.stdout
    assert "██████████░░░░░░░░░░ 1 of 2" in done.stderr
    assert "`swarm-dao forge pr 1 --forge github`" in repo.run("execute", 1).stdout
    assert repo.json("forge", "branch", 1)["branch"] == BRANCH
    assert "has no commits" in repo.run("forge", "pr", 1, code=1).stderr
    github.push(BRANCH)
    assert repo.json("forge", "pr", 1, "--draft", "--issue", 2)["url"].endswith("/pull/3")
    assert github.all("request")[0].body.startswith("Closes #2")
    assert TOKEN.encode() not in in_project(repo)

    github.tokens.clear()
    refused = repo.run("sync", "--json", code=1)
    assert ("refused the token" in refused.stderr, TOKEN in refused.stderr + refused.stdout) == (True, False)
    repo.run("forge", "config", "github", "--disabled")
    assert "No forge is enabled" in repo.run("sync", code=2).stderr


@pytest.mark.parametrize(
    ("kind", "call", "opener", "branch_argument"),
    [
        (forges.GitHub, {"owner": "acme", "repo": "shop"}, "dao_github_open_pr", "headBranch"),
        (forges.GitLab, {"url": "https://gitlab.com", "projectId": "acme/shop"}, "dao_gitlab_open_mr", "sourceBranch"),
        *(
            (kind, {"username": "myuser", "workspace": "acme", "repo": "shop"}, "dao_bitbucket_open_pr", "sourceBranch")
            for kind in (forges.BitbucketCloud, forges.BitbucketDataCenter)
        ),
    ],
)
def test_the_whole_flow_through_the_tools(repo, serve, kind, call, opener, branch_argument):
    server, dao = serve(kind), open_dao(repo.root, host=ScriptedHost())

    def use(name, **arguments):
        result = tools.call(dao, name, arguments)
        assert (result.error, TOKEN in result.text, "\n\nNext: " in result.text) == (None, False, True), result.text
        return result.text

    def forge_tools():
        return {tool.name for tool in tools.offered(dao) if re.match("dao_(github|gitlab|bitbucket)", tool.name)}

    dao.decide(**PROPOSAL)
    assert forge_tools() == set()
    address = {"apiBase": server.settings["api_base"], "defaultBranch": "main"}
    assert server.url in use(f"dao_config_{server.name}", token=TOKEN, enabled=True, **call, **address)
    assert forge_tools() == {opener, f"dao_{server.name}_create_branch"}
    use("dao_sync", proposalId=1)
    assert len(server.items) == server.has_issues
    assert f"`{opener} proposalId=1`" in use("dao_execute", proposalId=1)
    assert f'{branch_argument}="{BRANCH}"' in use(f"dao_{server.name}_create_branch", proposalId=1)
    server.push(BRANCH)
    assert "Opened from" in use(opener, proposalId=1, **{branch_argument: BRANCH})
    assert server.statuses == shown(server, (server.head(BRANCH), "success"))
    assert TOKEN.encode() not in in_project(repo)
    assert TOKEN in user_settings().read_text()


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        (forges.GitHub, {"owner": "acme", "repo": "shop"}),
        (forges.GitLab, {"url": "https://gitlab.com", "projectId": "acme/shop"}),
        (forges.BitbucketCloud, {"username": "robot@example.invalid", "workspace": "acme", "repo": "shop"}),
    ],
)
def test_the_environment_can_replace_the_vendors_address(repo, serve, monkeypatch, kind, call):
    server, dao = serve(kind), open_dao(repo.root, host=ScriptedHost())
    monkeypatch.setenv(f"DAO_{server.name.upper()}_API_BASE", server.api_base)
    configured = tools.call(dao, f"dao_config_{server.name}", {"token": TOKEN, "enabled": True, **call})
    assert f"at {server.api_base}." in configured.text
    dao.propose(**PROPOSAL)
    assert tools.call(dao, "dao_sync", {"proposalId": 1}).error is None
    assert server.calls[0].headers["authorization"].startswith("Basic" if "username" in call else "Bearer")


def test_a_token_goes_only_where_the_user_sent_it(repo, github, monkeypatch):
    repo.write({".dao/config.json": json.dumps(section(github, token=TOKEN))})
    dao = open_dao(repo.root, host=ScriptedHost())
    dao.propose(**PROPOSAL)
    assert "There is no GitHub token" in dao.sync()[0].error  # the one in the project is not used
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    assert "which only the project names" in dao.sync()[0].error
    assert "would send this token" in tools.call(dao, "dao_config_github", {"token": "mine"}).text
    assert tools.call(dao, "dao_config_github", {"apiBase": github.api_base}).error is None
    assert tools.call(dao, "dao_sync").error  # a model cannot vouch for a server
    assert github.calls == []

    with monkeypatch.context() as inside:
        inside.setenv("DAO_GITHUB_API_BASE", github.api_base)
        assert dao.sync()[0].ok
    assert "comes from GITHUB_TOKEN" in repo.run("forge", "config", "github", *options(github)).stdout
    assert dao.sync()[0].ok


def test_a_token_that_a_model_saves_does_not_open_the_way_for_the_users(repo, github, monkeypatch):
    monkeypatch.setenv("DAO_GITHUB_TOKEN", TOKEN)
    dao = open_dao(repo.root, host=ScriptedHost())
    tools.call(dao, "dao_config_github", {"token": "bait", **section(github)["github"]})
    dao.sync()
    assert {call.headers["authorization"] for call in github.calls} == {"Bearer bait"}


@pytest.mark.parametrize(
    ("name", "remote", "address", "repository"),
    [
        ("github", "git@github.com:acme/shop.git", None, "acme/shop"),
        ("github", "https://x-access-token:hunter2@github.com/acme/shop.js", None, "acme/shop.js"),
        ("gitlab", "ssh://git@gitlab.com:2222/acme/web/shop.git", None, "acme/web/shop"),
        ("gitlab", "https://example.invalid/lab/acme/shop.git/", "https://example.invalid/lab", "acme/shop"),
        ("bitbucket", "https://me@bitbucket.org/acme/shop.git", None, "acme/shop"),
        ("bitbucket", "https://example.invalid/stash/scm/ACME/shop.git", "https://example.invalid/stash", "ACME/shop"),
    ],
)
def test_the_repository_is_taken_from_the_git_remote(repo, name, remote, address, repository):
    repo.git("remote", "add", "origin", remote)
    assert open_dao(repo.root).configure_forge(name, api_base=address).repository == repository
    assert "hunter2" not in (repo.root / ".dao/config.json").read_text()


def test_in_enforce_mode_a_token_can_be_saved_but_the_settings_cannot_change(repo, github):
    repo.write({".dao/config.json": json.dumps({"mode": "enforce", **section(github)})})
    dao = open_dao(repo.root, host=ScriptedHost())
    assert "governance-change" in tools.call(dao, "dao_config_github", {"repo": "other"}).text
    assert tools.call(dao, "dao_config_github", {"token": TOKEN, "apiBase": github.api_base}).error is None


@pytest.mark.slow
def test_ship_pr_pushes_the_verified_branch_and_opens_its_request(github, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    shop, agents = Repo.create(tmp_path / "shop", PYTHON), Agents(tmp_path / "agents")
    shop.run("forge", "config", "github", *options(github))
    shop.record(shop.propose("src/shop/theme.py"))
    agents.play({"T1": {"write": {"src/shop/theme.py": "BACKGROUND = '#111'\n"}}})
    ship = ("ship", 1, "--worker", agents.runner, "--pr")
    assert "There is no GitHub token" in shop.run(*ship, code=1).stderr
    assert agents.calls() == []

    shop.git("init", "-q", "--bare", str(tmp_path / "origin"))
    shop.git("remote", "add", "origin", str(tmp_path / "origin"))
    github.push(BRANCH)  # the stand-in speaks no git, so it is told of the push
    shipped = shop.json(*ship, env=WITH_TOKEN)
    assert (shipped["status"], shipped["pullRequest"]["url"]) == ("executed", f"{github.url}/acme/shop/pull/1")
    assert Repo(tmp_path / "origin").git("rev-parse", BRANCH) == shop.git("rev-parse", BRANCH)
    assert "**Executed.**" in github.all("request")[0].body


@pytest.mark.slow
def test_the_ship_tool_opens_the_request_or_says_that_it_did_not(github, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    shop, agents = Repo.create(tmp_path / "shop", PYTHON), Agents(tmp_path / "agents")
    shop.run("forge", "config", "github", *options(github))
    shop.run("models", "--seat", f"worker={agents.runner}")
    agents.play({"T1": {"write": {"src/shop/theme.py": "BACKGROUND = '#111'\n"}}})
    for _ in range(2):
        shop.record(shop.propose("src/shop/theme.py"))

    def ship(number):
        return tools.call(open_dao(shop.root), "dao_ship", {"proposalId": number, "pr": True})

    assert ("There is no GitHub token" in ship(1).text, agents.calls()) == (True, [])
    monkeypatch.setenv("DAO_GITHUB_TOKEN", TOKEN)
    unpushed = ship(1)
    assert unpushed.error
    assert "is shipped, but not up for review. No git remote" in unpushed.text
    shop.git("init", "-q", "--bare", str(tmp_path / "origin"))
    shop.git("remote", "add", "origin", str(tmp_path / "origin"))
    github.push("dao/2-add-a-dark-theme")
    assert f"{github.url}/acme/shop/pull/1\n\nNext: " in ship(2).text


def test_at_a_terminal_the_remotes_repository_is_offered(repo, github):
    repo.git("remote", "add", "origin", f"{github.url}/acme/shop.git")
    config = ("forge", "config", "github", "--api-base", github.api_base)
    declined = repo.at_terminal(*config, answer="n", code=1)
    assert "Is the repository acme/shop, going by the git remote origin? [y/N]" in declined
    assert "--owner NAME" in declined
    assert "GitHub is enabled for acme/shop" in repo.at_terminal(*config)


def test_a_branch_is_pushed_to_the_forges_remote_and_not_to_origin(repo, gitlab, tmp_path):
    repo.run("forge", "config", "gitlab", "--project-id", 7, "--url", gitlab.url, "--token", TOKEN)
    for name, url in (("origin", str(tmp_path / "origin")), ("lab", f"{gitlab.url}/acme/shop.git")):
        repo.git("init", "-q", "--bare", str(tmp_path / name))
        repo.git("remote", "add", name, url)
        repo.git("remote", "set-url", "--push", name, str(tmp_path / name))
    repo.propose()
    repo.git("branch", BRANCH)
    gitlab.push(BRANCH)
    repo.run("forge", "pr", 1, "--push")
    assert [Repo(tmp_path / name).git("branch") for name in ("origin", "lab")] == ["", BRANCH]


def test_a_repository_is_named_whole_or_in_the_forges_own_words(repo):
    dao = open_dao(repo.root)
    assert [dao.configure_forge(name, repo="acme/shop").repository for name in ("github", "bitbucket")] == [
        "acme/shop"
    ] * 2
    refused = repo.run("forge", "config", "gitlab", "--repo", "acme/shop", code=1).stderr
    assert "GitLab has no --repo.\nName the repository with --project-id." in refused

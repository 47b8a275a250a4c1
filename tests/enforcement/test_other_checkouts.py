"""Approving and vetoing from clones as people really have them: shallow, ahead of the remote, or on another branch."""

import sys
from pathlib import Path

import pytest

from swarm_dao_cli import open_dao
from tests.support.governed import LOGIN, Governed
from tests.support.team import Team, advised, state_of


@pytest.fixture
def team(shop, tmp_path):
    team = Team(tmp_path, shop)
    team.open("fix", {LOGIN: "fixed\n"})
    return team


def test_a_review_of_a_fetched_branch_leaves_nothing_that_stops_the_pull(team):
    before = state_of(team.approver)
    team.approver.run("review", "--head", "origin/fix", "--check", "true")

    team.approver.at_terminal("approve", "origin/fix", "--push")

    assert state_of(team.approver) == before
    team.land("fix")
    assert team.approver.json("show", 1)["override"] is None


@pytest.mark.parametrize("where", ["branch", "base"])
def test_an_approver_takes_an_approval_back(team, where):
    team.approve_as_advised("fix")
    team.ci("fix")
    veto = advised(team.approver.run("veto", 1, "--reason", "No", code=1).stderr, "swarm-dao veto", BRANCH="fix")

    team.approver.run(*veto, *["--push"] * (where == "branch"))
    if where == "base":
        team.approver.run("hooks", "install")
        team.approver.commit("Veto")
        team.approver.git("push", "-q")

    assert "vetoed" in team.ci("fix", 3)


def test_commits_on_the_default_branch_that_are_not_pushed_can_be_approved_as_advised(team):
    own = team.approver
    own.change_login()
    refusal = own.run("check", "--base", "origin/main", code=3).stdout

    own.at_terminal(*advised(refusal, "swarm-dao approve", TEXT="Urgent"))
    own.commit()

    own.run("check", "--base", "origin/main")
    assert team.tip("main") != own.git("rev-parse", "HEAD")


@pytest.mark.slow
def test_a_shallow_clone_reads_the_record_and_never_says_that_nothing_waits(team, tmp_path):
    team.approve_as_advised("fix")
    team.land("fix")
    for text in ("second\n", "third\n"):
        team.open(text.strip(), {LOGIN: text})
        team.approve_as_advised(text.strip())
        team.land(text.strip())
    team.open("waiting", {LOGIN: "waiting\n"})
    shallow = Governed(tmp_path / "shallow", None)
    team.remote.git("clone", "-q", "--depth=1", "--no-single-branch", team.remote.root.as_uri(), str(shallow.root))

    assert len(shallow.json("list")) == 3
    assert "git fetch --unshallow" in shallow.run("inbox", code=1).stderr


def test_a_landed_change_to_the_config_does_not_mislead_the_next(team):
    own = team.approver
    own.write({".dao/config.json": (own.root / ".dao/config.json").read_text().replace("payment", "billing")})
    own.git("add", "-A")
    own.at_terminal("approve", "--reason", "It was renamed")
    own.commit()

    refusal = own.run("init", "--mode", "suggest", code=3).stderr

    assert "--type governance-change --path .dao/config.json" in refusal


def test_the_library_signs_with_a_named_key(team):
    dao = open_dao(team.approver.root, key=team.approver.key)

    dao.approve_change("fix", expect=dao.preview_change("fix").change_hash, reason="Urgent", push=True)

    team.ci("fix")


@pytest.mark.slow
def test_doctor_notices_a_hook_that_runs_another_installation(shop, tmp_path):
    shop.run("hooks", "install")
    other = tmp_path / "other/python"
    other.parent.mkdir()
    other.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    other.chmod(0o755)
    hook = shop.root / ".git/hooks/pre-commit"
    hook.write_text(hook.read_text().replace(str(Path(sys.executable).parent / "python"), str(other)))

    assert "another installation" in shop.run("doctor", code=None).stdout
    shop.run("hooks", "install")
    assert "another installation" not in shop.run("doctor", code=None).stdout

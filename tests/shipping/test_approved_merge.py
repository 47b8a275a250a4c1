"""In enforce mode, `merge` brings only what CI would accept."""

import json

import pytest

from tests.support.governed import make_key
from tests.support.repo import Repo
from tests.support.team import advised, unfolded
from tests.support.undoing import add_to_branch

LOCK = "vault/lock.py"


@pytest.fixture
def shipped(shop, tmp_path):
    """Proposal 1 has its grant and its branch, but nobody has seen the diff."""
    shop.key = make_key(tmp_path / "key")
    approvers = {"Maintainer": shop.key.with_suffix(".pub").read_text()}
    config = {"mode": "enforce", "criticalPaths": ["/vault/**"], "approvers": approvers, "projectId": "shop"}
    shop.write({".dao/config.json": json.dumps(config)})
    shop.commit()
    shop.approved("vault/**")
    shop.run("approve", 1, "--key", shop.key)
    shop.branch = shop.ship({"T1": {"write": {LOCK: "LOCKED = True\n"}}}, checks=["true"])["branch"]
    return shop


def sign(shop):
    shown = shop.json("approve", 1, "--dry-run")
    assert [file["path"] for file in shown["files"]] == [LOCK]
    shop.run("approve", 1, "--key", shop.key, "--expect", shown["changeHash"])


def test_a_shipped_change_and_its_rollback_each_take_one_signature(shipped, tmp_path):
    assert "nobody has approved this change" in shipped.run("merge", 1, code=3).stderr
    assert not (shipped.root / LOCK).exists()
    sign(shipped)

    clone = shipped.clone(tmp_path / "ci")
    clone.git("switch", "-q", shipped.branch)
    clone.run("check", "--base", "origin/main")
    merged = shipped.json("merge", 1)
    assert (merged["status"], merged["override"]) == ("executed", None)
    assert merged["landed"]

    shipped.run("rollback", 1, "--key", shipped.key)
    shipped.git("add", "--all")
    shipped.run("check", "--staged")
    shipped.commit()
    shipped.run("check", "--base", "HEAD^")
    assert not (shipped.root / LOCK).exists()


def test_a_critical_edit_added_to_an_approved_branch_is_not_merged_even_once_it_is_reviewed(shipped):
    sign(shipped)
    add_to_branch(shipped, shipped.branch, {"vault/door.py": "OPEN = True\n"})

    refused = shipped.run("merge", 1, code=3).stderr
    shipped.run(*advised(refused, "swarm-dao review"), "--check", "true", code=None)
    assert "vault/door.py is critical" in unfolded(shipped.run("merge", 1, code=3).stderr)
    assert not (shipped.root / "vault").exists()


@pytest.mark.slow
def test_at_a_terminal_merge_shows_the_diff_and_asks(shipped):
    shipped.git("config", "gpg.format", "ssh")
    shipped.git("config", "user.signingkey", str(shipped.key))

    assert "+LOCKED = True" in shipped.at_terminal("merge", 1, answer="n", code=3)
    assert not (shipped.root / LOCK).exists()
    shipped.at_terminal("merge", 1)

    assert (shipped.root / LOCK).exists()
    assert shipped.git("status", "--porcelain") == ""


def test_merge_takes_an_approval_that_someone_else_pushed(shipped, tmp_path):
    shipped.git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))
    shipped.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    approver = Repo(tmp_path / "remote.git").clone(tmp_path / "approver")
    expect = approver.json("show", shipped.branch)["changeHash"]
    approver.run("approve", shipped.branch, "--key", shipped.key, "--expect", expect, "--push")
    shipped.git("fetch", "-q", "origin")

    shipped.run("merge", 1)

    assert (shipped.root / LOCK).exists()

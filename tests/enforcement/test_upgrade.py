"""Upgrading a project that the last release set up, while a request is open under an approval of its paths."""

import subprocess
import sys

import pytest

from tests.support.ci import ROOT
from tests.support.governed import LOGIN, Governed
from tests.support.repo import Repo
from tests.support.team import Team, advised

OLD = "0486412640b15068e33e33abd8bf87fb08d4668a"
WORKFLOW = ".github/workflows/swarm-dao.yml"


def workflow(pin):
    return {WORKFLOW: (ROOT / "examples/ci/github.yml").read_text().replace("@COMMIT", f"@{pin}")}


class OldRelease(Repo):
    """A checkout, as the last release sees it."""

    def __init__(self, root, source):
        super().__init__(root)
        self._path = ":".join(map(str, source.glob("packages/*/src")))

    def run(self, *args, **options):
        return super().run(*args, env={"PYTHONPATH": self._path}, **options)

    def approve_paths(self, path, key, kind="product-feature"):
        number = self.propose(path, kind=kind)
        self.record(number)
        self.run("approve", number, "--key", key)


@pytest.fixture
def old_source(tmp_path):
    """From this repository's own history."""
    Repo(ROOT).git("archive", "-o", str(tmp_path / "old.zip"), OLD, "packages")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", tmp_path / "old.zip", tmp_path / "old"], check=True)
    return tmp_path / "old"


def pin_line(repo):
    [found] = [check for check in repo.json("doctor", code=None)["checks"] if check["name"] == "pin"]
    return f"{found['status']}: {found['fix']}"


@pytest.mark.real_host
@pytest.mark.parametrize("record_on_base", [False, True])
def test_the_pin_moves_first_and_then_one_approval_mends_an_open_request(
    repo, key, tmp_path, old_source, record_on_base
):
    old = OldRelease(repo.root, old_source)
    old.run("init", "--mode", "enforce")
    old.run("approvers", "add", "--key", key)
    old.write(workflow(OLD))
    if record_on_base:
        old.approve_paths(LOGIN, key)
    old.commit("Enforce")
    old.git("branch", "work")
    team = Team(tmp_path, Governed(repo.root, key))
    old = OldRelease(team.author.root, old_source)
    team.start("feature")
    if not record_on_base:
        old.approve_paths(LOGIN, key)
    team.push({LOGIN: "changed\n"})
    old.run("check", "--base", "origin/main")  # today's release refuses this

    assert pin_line(team.approver).startswith("warning: Move the pin first")
    team.start("pin")
    old.approve_paths(WORKFLOW, key, "governance-change")
    team.push(workflow("v0.2.0"))
    old.run("check", "--base", "origin/main")
    old.git("push", "-q", "origin", "pin:main")
    team.approver.git("pull", "-q")
    assert pin_line(team.approver).startswith("ok")

    words = advised(team.ci("feature", 3), "swarm-dao approve")
    assert "--reason" not in words
    assert "override" not in team.approver.at_terminal(*words)
    team.land("feature")
    found = team.approver.json("verify")
    assert (found["ok"], found["proposals"]) == (True, 2)


@pytest.mark.parametrize("days", [0, -30], ids=["in force", "lapsed"])
@pytest.mark.slow
def test_an_approval_of_the_paths_alone_is_mended_with_no_reason(team, days):
    team.start("feature")
    uid = team.author.granted(days=days)
    team.push({LOGIN: "changed\n"})
    refused = team.ci("feature", 3)
    assert "has only an approval of its paths" in refused
    assert advised(refused, "swarm-dao approve") == ["approve", "feature", "--push"]
    team.approve_as_advised("feature")
    team.land("feature")
    assert team.approver.dao().show(uid).override is None

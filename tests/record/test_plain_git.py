"""Few files reach a pull request, and nothing that is left in a checkout stops plain git."""

import pytest

from swarm_dao_cli import open_dao
from tests.support.agents import Agents
from tests.support.governed import LOGIN, Governed, make_key
from tests.support.panel import PROPOSAL, ScriptedHost
from tests.support.repo import Repo
from tests.support.team import Team


@pytest.fixture
def team(repo, tmp_path):
    return Team(tmp_path, Governed.over(repo, make_key(tmp_path / "key")))


def records(repo, ref):
    return repo.git("ls-tree", "-r", "--name-only", ref, ".dao/log").split()


def land(team, branch, how="squash"):
    """The forge's three buttons, after main has moved."""
    forge = Repo(team.remote.root.with_name("forge"))
    assert open_dao(forge.root).check(base="origin/main", head=fetched(forge, branch)).passed
    forge.write({"README.md": "# Moved\n"})
    forge.commit()
    words = {
        "merge": ["merge", "--no-edit", f"origin/{branch}"],
        "squash": ["merge", "--squash", f"origin/{branch}"],
        "rebase": ["cherry-pick", f"origin/main..origin/{branch}"],
    }
    forge.git(*words[how])
    forge.commit()
    forge.git("push", "-q", "origin", "HEAD:main")


def fetched(repo, branch):
    repo.git("fetch", "-q")
    return f"origin/{branch}"


def approve(repo, ref=None, **options):
    dao = repo.dao()
    return dao.approve_change(ref, expect=dao.preview_change(ref).change_hash, **options)


def ship(repo, tmp_path):
    """Decide, approve, ship, approve again and push. Gives the branch."""
    agents, dao = Agents(tmp_path / "agents"), repo.dao()
    dao.approve(dao.decide(**PROPOSAL | {"affected_paths": [LOGIN]}).uid)
    agents.play({"T1": {"write": {LOGIN: "changed\n"}}})
    branch = open_dao(repo.root).ship(1, worker=agents.runner, model=agents.runner, checks=["true"]).setup.branch
    approve(repo, 1)
    repo.git("push", "-q", "origin", branch)
    return branch


def assert_whole(repo):
    found = repo.dao().verify()
    assert (found["problems"], found["notes"]) == ([], [])


@pytest.mark.parametrize(("how", "pull"), [("merge", "--ff-only"), ("squash", "--rebase"), ("rebase", "--no-rebase")])
def test_a_shipped_change_takes_four_files_and_its_author_can_switch_and_pull(team, tmp_path, how, pull):
    author = team.author
    branch = ship(author, tmp_path)

    assert (len(records(author, branch)), author.git("status", "--porcelain")) == (4, "")
    author.git("switch", "-q", branch)
    author.git("switch", "-q", "main")
    assert author.dao().show(1).status == "executed"
    land(team, branch, how)
    author.git("pull", "-q", pull)

    assert author.dao().show(1).landed
    assert (len(records(author, "HEAD")), author.git("status", "--porcelain")) == (4, "")
    assert_whole(author)


def test_a_rollback_before_the_merge_can_be_committed_alone_and_stops_no_pull(team, tmp_path):
    author = team.author
    branch = ship(author, tmp_path)
    author.dao().rollback(1)

    author.commit()
    fresh = open_dao(author.clone(tmp_path / "fresh").root)
    assert (len(records(author, "HEAD")), bool(fresh.show(1).ending)) == (1, True)
    assert fresh.check(base="HEAD^").passed
    author.git("reset", "-q", "HEAD^")
    land(team, branch)
    author.git("pull", "-q")

    assert author.dao().show(1).ending
    assert_whole(author)


def test_a_predecessor_that_goes_with_a_branch_is_named_and_stops_no_pull(team):
    approver = team.approver
    dao = approver.dao()
    dao.withdraw(dao.propose(**PROPOSAL).uid)
    dao.decide(**PROPOSAL | {"affected_paths": [LOGIN], "supersedes": 1})
    team.open("fix", {LOGIN: "changed\n"})

    dao.approve_change(2, head="origin/fix", expect=dao.preview_change(2, head="origin/fix").change_hash, push=True)
    land(team, "fix")
    approver.git("pull", "-q")

    assert any("records of 1, 2" in note for note in dao.host.notes)
    assert_whole(approver)


def test_a_reviewed_and_approved_change_takes_two_files_which_forges_fold(team):
    team.open("fix", {LOGIN: "changed\n"})
    team.author.reviewed()
    team.push()
    approve(team.approver, fetched(team.approver, "fix"), push=True)
    land(team, "fix")
    team.approver.git("pull", "-q")

    files = records(team.approver, "HEAD")
    folded = team.approver.git("check-attr", "linguist-generated", "gitlab-generated", "--", *files).splitlines()
    assert (len(files), [line.rpartition(" ")[2] for line in folded]) == (2, ["set"] * 4)


@pytest.mark.parametrize("decided", [False, True])
def test_reviewing_and_approving_another_branch_leaves_nothing_in_the_way(team, decided):
    team.start("fix")
    if decided:
        team.author.dao().decide(**PROPOSAL | {"affected_paths": [LOGIN]})
    team.push({LOGIN: "changed\n"})
    approver = team.approver

    approver.reviewed("origin/fix")
    assert len(approver.git("status", "--porcelain", "-uall").splitlines()) == 1
    approver.git("switch", "-q", "--detach", "origin/fix")
    approver.git("switch", "-q", "main")
    approve(approver, "origin/fix", push=True)
    land(team, "fix")
    approver.git("pull", "-q")

    assert (len(records(approver, "HEAD")), approver.git("status", "--porcelain")) == (2 + decided, "")
    assert_whole(approver)


def test_a_veto_of_another_branch_stops_no_switch_and_counts_when_committed_alone(team):
    team.open("fix", {LOGIN: "changed\n"})
    team.author.approve_change()
    team.push()
    approver = team.approver

    approver.dao().veto_branch("origin/fix", reason="Not now.")
    approver.git("switch", "-q", "--detach", "origin/fix")
    approver.git("switch", "-q", "main")
    approver.commit()
    approver.git("push", "-q")

    assert "vetoed" in team.ci("fix", code=3)


def test_an_approval_that_reaches_the_base_inside_another_file_is_spent(team):
    team.open("fix", {LOGIN: "changed\n"})
    team.author.approve_change()
    team.push()

    team.approver.reviewed("origin/fix")
    team.approver.commit()
    team.approver.git("push", "-q")

    assert "was spent" in team.ci("fix", code=3)


def test_two_clones_that_each_began_with_a_decision_can_pull(repo, tmp_path):
    other = repo.clone(tmp_path / "other")
    for clone in (repo, other):
        clone.propose()
    repo.commit()

    other.git("pull", "-q")

    assert len(open_dao(other.root).proposals().rows) == 2


def test_a_record_whose_branch_is_gone_is_named_by_verify_and_comes_back_with_its_next_write(team, tmp_path):
    author = team.author
    branch = ship(author, tmp_path)
    author.git("branch", "-qD", branch)
    author.git("push", "-q", "origin", f":{branch}")

    assert ["set aside" in note["reason"] for note in author.dao().verify()["notes"]] == [True]
    author.dao().rate(1, score=3)
    author.commit()

    assert open_dao(author.clone(tmp_path / "fresh").root, host=ScriptedHost()).show(1).status == "executed"
    assert_whole(author)

"""`inbox`, `show BRANCH` and `approve BRANCH`, on branches that are not checked out."""

import pytest

from tests.support.governed import LOGIN
from tests.support.repo import Repo
from tests.support.team import advised, state_of


def approve(team, branch, *options, code=0):
    seen = team.approver.json("show", branch)["changeHash"]
    signed = ("--key", team.approver.key, "--expect", seen, "--reason", "It is sound.")
    return team.approver.run("approve", branch, *signed, *options, code=code)


def test_the_inbox_leads_step_by_step_to_a_passing_check(team):
    team.open("docs", {"README.md": "Not critical.\n"})
    team.start("fix")
    team.author.change_login()
    team.author.git("push", "-q", "origin", "fix")

    empty = team.approver.run("inbox").stdout
    assert "Nothing waits" in empty
    listed = team.approver.run(*advised(empty, "swarm-dao inbox")).stdout
    assert "origin/fix" in listed
    assert "1 critical file, for Maintainer" in listed
    assert "docs" not in listed
    shown = team.approver.run(*advised(listed, "swarm-dao show")).stdout
    assert "+changed" in shown
    team.approver.at_terminal(*advised(shown, "swarm-dao approve", TEXT="It is sound."))

    team.ci("fix")
    assert team.approver.json("inbox") == []
    assert "It has every approval that it needs" in team.approver.run("show", "fix").stdout


@pytest.mark.slow
def test_a_held_proposal_with_no_change_yet_is_approved_on_its_branch(team):
    team.start("plan")
    uid = team.author.held()
    team.push()
    before = state_of(team.approver)

    [row] = team.approver.json("inbox")
    assert (row["kind"], row["branch"], row["uid"]) == ("proposal", "origin/plan", uid)
    shown = team.approver.run(*advised(row["nextStep"], "swarm-dao show")).stdout
    assert "Add a dark theme" in shown
    assert "only by name" in team.approver.run("approve", "plan", "--key", team.approver.key, code=1).stderr
    team.approver.at_terminal(*advised(shown, "swarm-dao approve"))

    assert state_of(team.approver) == before
    assert team.approver.json("inbox") == []
    team.author.git("pull", "-q")
    assert team.author.dao().grant(uid).in_force


def test_the_inbox_skips_what_nobody_could_approve(team):
    team.open("conflicting", {LOGIN: "mine\n"})
    team.open("first", {LOGIN: "theirs\n"})
    approve(team, "first", "--push")
    team.land("first")
    team.author.git("switch", "-q", "--orphan", "pages")
    team.push({LOGIN: "no shared history\n"})
    assert team.approver.dao().inbox() == []
    assert "conflicts with" in approve(team, "conflicting", "--push", code=1).stderr


def test_without_push_the_approval_waits_on_a_local_branch(team):
    team.open("fix", {LOGIN: "fixed\n"})
    tip = team.tip("fix")
    printed = approve(team, "fix").stdout
    assert team.tip("fix") == tip
    assert team.approver.git("status", "--porcelain", "--branch") == "## main...origin/main"
    assert all(path.startswith(".dao/log/") for path in team.approver.git("diff", "--name-only", tip, "fix").split())
    team.approver.git(*advised(printed, "git push"))
    team.ci("fix")


def test_a_branch_that_moved_meanwhile_gets_no_approval_until_it_is_read_again(team):
    team.open("fix", {LOGIN: "fixed\n"})
    seen, before = team.approver.json("show", "fix")["changeHash"], state_of(team.approver)
    tip = team.author.change_login("slipped in")
    team.author.git("push", "-q")

    refused = approve(team, "fix", "--push", code=1).stderr

    assert "Nothing was recorded" in refused
    assert (team.tip("fix"), state_of(team.approver)) == (tip, before)
    team.approver.git(*advised(refused, "git fetch"))
    stale = team.approver.run("approve", "fix", "--push", "--key", team.approver.key, "--expect", seen, code=1)
    assert "is not the one whose whole hash was given" in stale.stderr
    assert "+slipped in" in team.approve_as_advised("fix")
    team.ci("fix")


@pytest.mark.parametrize("spec", ["+HEAD^:fix", ":fix"], ids=["rewound", "deleted"])
def test_a_push_never_brings_back_what_the_author_took_away(team, spec):
    team.open("fix", {LOGIN: "fixed\n"})
    team.push({"customers.csv": "pushed by mistake\n"})
    team.author.git("push", "-q", "origin", spec)
    before = team.remote.git("for-each-ref")
    assert "Nothing was recorded" in approve(team, "fix", "--push", code=1).stderr
    assert team.remote.git("for-each-ref") == before


def test_a_stale_local_copy_is_neither_approved_nor_moved(team):
    team.open("fix", {LOGIN: "first\n"})
    team.approver.git("switch", "-q", "fix")
    team.push({LOGIN: "second\n"})
    local = team.approver.git("rev-parse", "HEAD")
    assert "Add --push" in approve(team, "fix", code=1).stderr
    assert "has commits that your own fix lacks" in team.approver.run("approve", "--push", code=1).stderr
    approve(team, "fix", "--push")
    team.ci("fix")
    assert (team.approver.git("rev-parse", "HEAD"), team.approver.git("status", "--porcelain")) == (local, "")


def test_copies_that_have_parted_must_be_told_apart(team):
    team.open("fix", {LOGIN: "first\n"})
    team.approver.git("switch", "-q", "fix")
    team.approver.change_login("mine")
    team.push({LOGIN: "theirs\n"})
    assert "Name origin/fix" in team.approver.run("show", "fix", code=1).stderr
    approve(team, "origin/fix", "--push")
    team.ci("fix")


def test_pushing_from_ones_own_branch_takes_nothing_that_is_only_staged(team):
    approver = team.approver
    approver.git("switch", "-qc", "fix")
    approver.change_login()
    approver.write({LOGIN: "only staged\n"})
    approver.git("add", "-A")
    assert "only staged" not in approver.at_terminal("approve", "--push", "--reason", "It is sound.")
    team.ci("fix")
    assert (approver.git("rev-parse", "HEAD"), approver.git("status", "--porcelain")) == (
        team.tip("fix"),
        f"M  {LOGIN}",
    )


def test_a_branch_in_another_worktree_is_not_moved_under_it(team, tmp_path):
    team.open("fix", {LOGIN: "fixed\n"})
    team.approver.git("worktree", "add", "-q", str(tmp_path / "tree"), "fix")
    before = state_of(Repo(tmp_path / "tree"))
    assert str(tmp_path / "tree") in approve(team, "fix", code=None).stderr
    assert state_of(Repo(tmp_path / "tree")) == before


@pytest.mark.parametrize("name", ["1234", "fix/$(id);é", "#7"])
def test_a_branch_may_have_any_name(team, name):
    team.open(name, {LOGIN: "fixed\n"})
    [row] = team.approver.json("inbox")
    shown = team.approver.run(*advised(row["nextStep"], "swarm-dao show")).stdout
    team.approver.at_terminal(*advised(shown, "swarm-dao approve", TEXT="It is sound."))
    team.ci(name)


def test_a_request_into_another_branch_is_approved_against_that_one(team):
    team.open("release", {LOGIN: "released\n"})
    team.author.git("switch", "-qc", "backport")
    team.push({LOGIN: "backported\n"})
    check = ("check", "--base", "origin/release", "--head", "origin/backport")
    refused = team.approver.run(*check, code=3).stdout
    assert "-released" in team.approver.at_terminal(*advised(refused, "swarm-dao approve", TEXT="It is sound."))
    team.approver.run(*check)


def test_what_cannot_be_approved_says_why(shop):
    commit = shop.change_login()
    shop.git("switch", "-q", "main")
    for args, cause in (
        (["no-such-branch"], "run `git fetch` first"),
        ([commit], "Name its branch"),
        (["work", "--push"], "no remote to push to"),
        (["work", "--waive", "f1"], 'no open finding "f1"'),
        ([], "nothing to approve"),
    ):
        assert cause in shop.run("approve", *args, code=1).stderr


def waits(repo, **host):
    """The inbox, which must be the same with nothing remembered."""
    rows = repo.dao(**host).inbox()
    (repo.root / ".dao/local/branches.note").unlink()
    assert repo.dao(**host).inbox() == rows
    return [(row["branch"], row["waits"]) for row in rows]


def push_to_main(team, files):
    team.author.git("switch", "-q", "main")
    team.push(files)


def test_a_remembered_inbox_follows_the_branch_the_clock_and_a_veto(team):
    team.open("fix", {LOGIN: "fixed\n"})
    waiting = [("origin/fix", "1 critical file, for Maintainer")]
    assert waits(team.approver) == waiting
    uid = team.author.approve_change()
    team.push()
    assert [waits(team.approver, days=days) for days in (0, 15, 0, -2, 0)] == [[], waiting, [], waiting, []]
    team.approver.dao().project.watch.note_end(uid, "vetoed")
    assert waits(team.approver) == waiting


def test_a_remembered_inbox_follows_the_base(team):
    team.open("fix", {LOGIN: "fixed\n"})
    team.open("theme", {"src/theme.py": "dark\n"})
    assert [branch for branch, _ in waits(team.approver)] == ["origin/fix"]
    push_to_main(team, {LOGIN: "conflicting\n"})
    assert waits(team.approver) == []
    team.author.git("mv", "src/theme.py", "src/auth/theme.py")
    team.push()
    assert [branch for branch, _ in waits(team.approver)] == ["origin/theme"]
    team.author.configure(criticalPaths=["docs/**"])
    team.push()
    assert waits(team.approver) == []


def test_a_branch_is_not_judged_again_when_the_base_moves_elsewhere(team, tmp_path, monkeypatch):
    team.open("fix", {LOGIN: "fixed\n"})
    before = team.approver.dao().inbox()
    push_to_main(team, {"README.md": "Moved on.\n"})
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    assert team.approver.dao().inbox() == before != []
    assert "for-each-ref" in trace.read_text()
    assert "merge-tree" not in trace.read_text()

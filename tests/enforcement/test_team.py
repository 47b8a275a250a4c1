"""What a team does every week takes one approval and no model call, from the approver's own checkout."""

import re

import pytest

from tests.support.governed import CONFIG, LOGIN, make_key
from tests.support.repo import FILES
from tests.support.team import advised, state_of, unfolded

SESSION, LOCK = "src/auth/session.py", "src/payment/package-lock.json"


def test_a_hotfix_takes_one_approval_and_leaves_the_approvers_work_alone(team):
    approver = team.approver
    approver.git("switch", "-qc", "own-work")
    approver.write({LOGIN: "staged\n"})
    approver.git("add", "-A")
    approver.write({LOGIN: "unstaged\n", "notes": "untracked\n"})
    before = state_of(approver)
    team.open("hotfix", {LOGIN: "def login(name):\n    return name is not None\n"}, "fix: let guests log in")

    screen = team.approve_as_advised("hotfix", "Nobody can log in.")

    assert screen.count("[y/N]") == 1
    assert "+    return name is not None" in screen.split("[y/N]")[0]
    assert "staged" not in screen
    assert state_of(approver) == before
    assert "1 critical and allowed under proposal 1" in team.ci("hotfix")

    approver.git("switch", "-qf", "main")
    commit = team.land("hotfix")
    proposal = approver.json("show", "1")
    assert (proposal["title"], proposal["type"]) == ("fix: let guests log in", "bug-fix")
    assert (proposal["override"], proposal["landed"]) == ("Nobody can log in.", commit)
    assert approver.json("verify")["ok"]


@pytest.mark.slow
def test_a_bots_bump_takes_one_approval_which_holds_when_the_base_moves(team):
    team.open("bot/npm/pay-2.0", {LOCK: '{"pay": "2.0"}\n'}, "Bump pay from 1.0 to 2.0")
    assert '+{"pay": "2.0"}' in team.approve_as_advised("bot/npm/pay-2.0")
    team.open("docs", {"README.md": "# Store\n"})
    team.land("docs")
    team.land("bot/npm/pay-2.0")
    assert (team.approver.root / LOCK).is_file()


@pytest.mark.slow
def test_a_new_approver_takes_one_approval_and_the_next_cannot_enrol_themselves(team, tmp_path):
    author, new, stranger = team.author, make_key(tmp_path / "new"), make_key(tmp_path / "stranger")
    team.start("enrol")
    printed = author.run("approvers", "add", "Newcomer", "--key", f"{new}.pub").stdout
    author.git("add", CONFIG)
    assert '+    "Newcomer"' in author.run(*advised(printed, "swarm-dao approve")).stdout
    team.push(message="Add an approver")
    seen = author.json("approve", "--dry-run")["changeHash"]
    own_word = author.run("approve", "--key", new, "--expect", seen, "--reason", "Me.", code=1)
    assert "is not among the approvers" in own_word.stderr
    team.approve_as_advised("enrol")
    team.land("enrol")
    assert team.approver.json("show", "1")["type"] == "governance-change"

    team.start("self")
    author.run("approvers", "add", "Stranger", "--key", stranger)
    author.configure(mode="opt-in")
    team.push()
    assert f"{CONFIG} is critical" in team.ci("self", 3)

    team.open("fix", {LOGIN: "fixed\n"})
    team.approver.git("config", "user.signingkey", str(new))
    assert "Newcomer approved" in team.approve_as_advised("fix")
    team.ci("fix")


@pytest.mark.slow
def test_a_merged_proposal_lets_no_unrelated_change_through(team):
    team.start("typo")
    uid = team.author.granted("src/auth/**")
    team.push({SESSION: "EXPIRY = 3600  # seconds\n"})
    team.approve_as_advised("typo")
    team.land("typo")
    assert team.approver.dao().show(uid).landed

    team.open("unrelated", {SESSION: "EXPIRY = None\n"})
    assert "nobody has approved this change" in team.ci("unrelated", 3)


@pytest.mark.slow
def test_a_revert_takes_one_approval_which_puts_the_record_back(team):
    team.open("feature", {LOGIN: "broken\n"})
    team.approve_as_advised("feature")
    commit = team.land("feature")
    team.start("revert")
    team.author.git("revert", "--no-edit", commit)
    team.author.git("push", "-qu", "origin", "HEAD")
    team.approver.git("fetch", "-q")
    assert "is a record, and is deleted" in team.ci("revert", 3)

    screen = team.approve_as_advised("revert")

    assert "-broken" in screen
    assert "Put back 1 log file" in unfolded(screen)
    team.land("revert")
    assert (team.approver.root / LOGIN).read_text() == FILES[LOGIN]
    assert team.approver.json("verify")["proposals"] == 2


@pytest.mark.slow
def test_a_fix_after_approval_shows_only_what_changed_since(team):
    lines = [f"STEP_{number} = {number}\n" for number in range(20)]
    team.open("feature", {LOGIN: "".join(lines), SESSION: "EXPIRY = 3600\n"})
    team.approve_as_advised("feature")
    team.author.git("pull", "-q")
    team.push({"README.md": "Not critical.\n"})
    team.ci("feature")
    team.push({LOGIN: "".join([*lines[:-1], "STEP_19 = None\n"])})
    assert "is for another change" in team.ci("feature", 3)
    assert "+EXPIRY = 3600" in team.approver.run("approve", "feature", "--dry-run", "--whole").stdout

    screen = team.approve_as_advised("feature")

    assert "== Changed since Maintainer approved it" in screen
    assert re.findall(r"[-+]STEP_\d+ = \w+", screen) == ["-STEP_19 = 19", "+STEP_19 = None"]
    assert "EXPIRY" not in screen
    assert f"== As approved then: {SESSION}" in screen
    assert "allowed under proposal 1." in team.ci("feature")


@pytest.mark.slow
def test_two_requests_that_are_open_together_get_proposals_of_their_own(team):
    for branch, path in (("one", LOGIN), ("two", SESSION)):
        team.open(branch, {path: branch}, branch)
        team.approve_as_advised(branch)
    team.land("one")
    team.land("two")
    assert [(row["name"], row["title"]) for row in team.approver.json("list")] == [("1", "one"), ("2", "two")]

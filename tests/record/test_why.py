"""`why`, on real histories."""

import pytest

from swarm_dao_core import tools
from tests.support.governed import LOGIN, Governed, make_key
from tests.support.panel import reply
from tests.support.repo import Repo

THEME = "src/theme.py"


@pytest.fixture
def shop(repo, tmp_path):
    repo.write({LOGIN: "".join(f"line {number}\n" for number in range(1, 41))})
    return Governed.over(repo, make_key(tmp_path / "keys/maintainer"))


def edit(shop, number, text, path=LOGIN, *, commit=True):
    lines = (shop.root / path).read_text().splitlines()
    lines[number - 1] = text
    shop.write({path: "\n".join([*lines, ""])})
    return commit and shop.commit(f"Write {text}")


def on_main(shop, *what):
    shop.git("switch", "-q", "main")
    commit = edit(shop, *what)
    shop.git("switch", "-q", "work")
    return commit


def land(shop, way):
    if way == "rebase":
        shop.git("rebase", "-q", "main")
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-edit", {"merge": "--no-ff", "squash": "--squash", "rebase": "--ff-only"}[way], "work")
    if way == "squash":
        shop.commit("Squashed")
    shop.git("switch", "-qC", "work")


def fresh_clone(shop, tmp_path, *options):
    """With none of the objects that only a deleted branch had."""
    shop.git("clone", "-q", "--branch", "main", *options, f"file://{shop.root}", str(tmp_path / "fresh"))
    return Governed(tmp_path / "fresh", shop.key)


def credits_of(shop, path, line=None):
    return [(it.proposal.uid, it.link) for it in shop.dao().why(path, line).decisions]


@pytest.mark.parametrize("moved", [False, True], ids=["same base", "base moved"])
@pytest.mark.parametrize("way", ["merge", "squash", "rebase"])
def test_a_proposal_is_credited_with_its_own_lines_alone_however_it_lands(shop, tmp_path, way, moved):
    edit(shop, 2, "first")
    edit(shop, 10, "second")
    uid = shop.approve_change()
    theirs = on_main(shop, 20, "the base's") if moved else None
    land(shop, way)
    edit(shop, 30, "later")
    shop.merge_to_main("--ff-only")
    fresh = fresh_clone(shop, tmp_path)

    assert [credits_of(fresh, LOGIN, line) for line in (2, 10, None)] == [[(uid, "exact")]] * 3
    assert [credits_of(fresh, LOGIN, line) for line in (1, 20, 30)] == [[]] * 3
    assert [word.person for word in fresh.dao().why(LOGIN, 2).decisions[0].approvals] == ["Maintainer"]
    assert not moved or [it.id for it in fresh.dao().why(LOGIN, 20).undecided] == [theirs]


@pytest.mark.slow
def test_the_command_and_the_tool_give_reasons_dissent_approver_and_commit(shop):
    edit(shop, 2, "older")
    older = shop.approve_change()
    land(shop, "squash")
    uid = shop.held(replies={"critic": reply("against", 4, "Nobody asked for this.")})
    commit = edit(shop, 5, "newer")
    shop.approve_change(uid)
    below = Repo(shop.root / "src")

    printed = below.run("why", "auth/login.py:5").stdout
    told = tools.call(shop.dao(), "dao_why", {"path": LOGIN, "line": 5}).text

    for words in ("Add a dark theme", "Nobody asked for this.", "This edit, by Maintainer", commit[:12]):
        assert words in printed
        assert words in told
    newest, oldest = below.json("why", "auth/login.py")
    assert (newest["uid"], newest["commit"], newest["landed"]) == (uid, commit, None)
    assert (oldest["uid"], oldest["landed"]) == (older, oldest["commit"])


@pytest.mark.slow
def test_a_line_is_followed_across_a_rename_which_gets_no_credit_for_it(shop):
    edit(shop, 2, "first")
    first = shop.approve_change()
    land(shop, "squash")
    shop.git("mv", LOGIN, moved := "src/auth/é sign in.py")
    assert credits_of(shop, moved, 2) == [(first, "exact")]
    edit(shop, 3, "second", moved)
    second = shop.approve_change()
    land(shop, "squash")

    found = [[uid for uid, _ in credits_of(shop, moved, line)] for line in (1, 2, 3, None)]
    assert found == [[], [first], [second], [second, first]]


@pytest.mark.slow
def test_the_same_edit_made_again_is_not_the_first_proposals(shop):
    edit(shop, 2, "first")
    first = shop.approve_change()
    land(shop, "squash")
    edit(shop, 2, "line 2")
    land(shop, "squash")
    edit(shop, 2, "first")
    assert credits_of(shop, LOGIN, 2) == []
    again = shop.approve_change()
    assert credits_of(shop, LOGIN, 2) == [(again, "exact")] != [(first, "exact")]


@pytest.mark.slow
def test_a_line_added_after_the_review_is_never_exact(shop, tmp_path):
    edit(shop, 2, "reviewed")
    uid = shop.reviewed()
    shop.commit()
    edit(shop, 9, "slipped in")
    assert [credits_of(shop, LOGIN, line) for line in (2, 9)] == [[(uid, "exact")], []]
    land(shop, "squash")
    assert [credits_of(shop, LOGIN, line) for line in (2, 9)] == [[(uid, "edited")], []]
    assert "may not have been reviewed" in fresh_clone(shop, tmp_path).run("why", f"{LOGIN}:9").stdout


def test_work_by_hand_has_only_the_weaker_link_and_only_in_its_scope(shop):
    uid = shop.granted(THEME)
    shop.write({"README.md": "Outside its scope.\n"})
    edit(shop, 1, "by hand", THEME)
    land(shop, "merge")
    assert (credits_of(shop, THEME, 1), credits_of(shop, "README.md", 1)) == ([(uid, "scope")], [])
    assert "Weaker" in shop.run("why", f"{THEME}:1").stdout
    shop.dao().veto(uid, reason="No more.")
    edit(shop, 1, "unrelated", THEME)
    assert credits_of(shop, THEME, 1) == []


@pytest.mark.slow
def test_it_says_plainly_when_nothing_is_on_record(shop, tmp_path):
    commit = edit(shop, 2, "undecided")
    edit(shop, 3, "unsaved", commit=False)
    shop.write({"new.py": "NEW = 1\n"})
    assert f"No decision is on record for {LOGIN}:2. Git has: {commit[:12]}" in shop.run("why", f"{LOGIN}:2").stdout
    assert shop.json("why", f"{LOGIN}:2") == []
    assert f"{LOGIN}:3 is not committed yet" in shop.run("why", f"{LOGIN}:3").stdout
    assert [shop.dao().why(place).uncommitted for place in ("new.py", "new.py:1", LOGIN, THEME)] == [1, 1, 1, 0]
    shop.approve_change()
    land(shop, "squash")
    shallow = fresh_clone(shop, tmp_path, "--depth=1").dao().why(LOGIN, 1)
    assert (shallow.decisions, shallow.remarks) == (
        [],
        [f"This clone is too shallow to say where {LOGIN}:1 came from."],
    )


def test_a_wrong_place_is_named(shop):
    causes = {"src": "is a folder", "gone.py": "no file", "gone.py:1": "no file", "../other": "outside"}
    for place, cause in (causes | {f"{LOGIN}:0": "count from 1", f"{LOGIN}:41": "has 40 lines"}).items():
        assert cause in tools.call(shop.dao(), "dao_why", {"path": place}).text


@pytest.mark.slow
def test_a_line_that_a_rollback_put_back_is_not_called_the_proposals_work(shop):
    uid = shop.dao().execute(shop.granted()).uid
    edit(shop, 2, "regretted")
    shop.approve_change(uid)
    land(shop, "squash")
    shop.run("rollback", uid, "--key", shop.key)
    shop.commit("Roll back")
    assert credits_of(shop, LOGIN, 2) == [(uid, "rollback")]
    assert credits_of(shop, LOGIN) == [(uid, "rollback"), (uid, "exact")]

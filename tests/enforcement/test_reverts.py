"""A revert is a change like any other."""

import pytest

from tests.support.governed import LOGIN
from tests.support.repo import FILES
from tests.support.team import advised, unfolded


@pytest.fixture
def uid(shop):
    """A proposal that was executed by hand, approved and merged."""
    uid = shop.granted("src/auth/**")
    shop.dao().execute(uid)
    shop.write({LOGIN: "changed\n", "src/auth/new.py": "NEW = 1\n"})
    shop.approve_change()
    shop.merge_to_main()
    return uid


@pytest.mark.parametrize("branch", ["main", "work"])
@pytest.mark.slow
def test_rollback_with_a_key_signs_the_reverse_change(shop, uid, branch):
    base = shop.git("rev-parse", "main")
    shop.git("switch", "-q", branch)
    shop.run("hooks", "install")
    shop.run("rollback", uid, "--key", shop.key)
    shop.commit("Roll back")
    assert (shop.root / LOGIN).read_text() == FILES[LOGIN]
    assert shop.refusals(base) == ""
    assert shop.dao().verify()["ok"]

    shop.git("switch", "-qC", "main")
    shop.write({LOGIN: "changed\n"})
    assert LOGIN in shop.staged_refusals()


@pytest.mark.slow
def test_a_rollback_with_no_key_names_the_approval_that_it_needs(shop, uid):
    printed = shop.run("rollback", uid).stdout
    assert LOGIN in shop.staged_refusals()
    assert "-NEW = 1" in shop.at_terminal(*advised(printed, "swarm-dao approve"), "--key", shop.key)
    shop.commit()
    assert shop.refusals() == ""


def test_at_a_terminal_a_rollback_shows_the_reverse_change_and_takes_a_no(shop, uid):
    screen = shop.at_terminal("rollback", uid, "--key", shop.key, answer="n")
    assert "-NEW = 1" in screen
    assert advised(screen, "swarm-dao approve")[:2] == ["approve", "1"]
    shop.commit()
    assert LOGIN in shop.refusals()


def test_away_from_a_terminal_only_the_exact_reverse_is_signed(shop, uid):
    shop.write({"src/payment/slipped_in.py": ""})
    shop.commit()
    refused = shop.run("rollback", uid, "--key", shop.key, code=3).stderr
    shop.git("add", "-A")
    assert "slipped_in.py" in shop.run(*advised(refused, "swarm-dao approve")).stdout
    shop.commit()
    assert LOGIN in shop.refusals()


def test_a_wrong_key_stops_a_rollback_before_it_changes_a_file(shop, uid):
    shop.run("rollback", uid, "--key", "README.md", code=1)
    assert shop.git("status", "--porcelain") == ""


def test_a_plain_revert_needs_approving_which_puts_the_record_back(shop, uid):
    shop.git("revert", "--no-edit", "-m1", "main")
    assert "is a record, and is deleted" in shop.refusals()
    assert f"{LOGIN} is critical" in shop.refusals()
    assert "Put back" in unfolded(shop.at_terminal("approve", "--key", shop.key, "--reason", "It broke the login."))
    shop.git("commit", "-qm", "Approve")
    assert shop.refusals() == ""
    assert [row["name"] for row in shop.json("list")] == ["1", "2"]
    assert shop.dao().verify()["ok"]


def test_a_revert_with_no_critical_file_gets_its_record_back_from_anyone(shop):
    shop.held("src/theme.py")
    shop.write({"src/theme.py": "BACKGROUND = '#111'\n"})
    shop.publish()
    shop.git("revert", "--no-edit", "-m1", "main")
    refused = shop.run("check", "--base", "main", code=3).stdout
    assert "No file is critical. Put back" in shop.run(*advised(refused, "swarm-dao approve")).stdout
    shop.git("commit", "-qm", "Keep the record")
    assert shop.refusals() == ""
    assert shop.git("diff", "--name-only", "main") == "src/theme.py"

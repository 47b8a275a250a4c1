"""`status` leads with what this person can act on."""

import pytest

from tests.support.governed import Governed, make_key
from tests.support.team import advised


@pytest.fixture
def shop(repo, tmp_path):
    made = Governed.over(repo, make_key(tmp_path / "keys/maintainer"))
    made.git("config", "user.signingkey", str(made.key))
    return made


def kinds(shop):
    return [(row["kind"], row["branch"]) for row in shop.dao().status()["forYou"]]


def test_holds_and_changes_come_before_the_counts(shop):
    assert shop.run("status").stdout.startswith("Nothing waits for you.")
    shop.change_login()
    shop.git("switch", "-q", "main")
    shop.held()
    printed = shop.run("status").stdout

    assert printed.startswith("Waiting for you: 2")
    assert printed.index("held: ") < printed.index("1 critical file, for Maintainer") < printed.index("Mode enforce")
    assert advised(printed, "swarm-dao show") == ["show", "1"]


def test_a_change_waits_only_for_those_whose_key_would_count(shop, tmp_path):
    other = make_key(tmp_path / "keys/owner")
    shop.run("approvers", "add", "Owner", "--key", other)
    shop.configure(owners={"src/auth/**": {"approvers": ["Owner"], "count": 1}})
    shop.publish()
    shop.change_login()
    assert (kinds(shop), shop.dao().status()["forOthers"]) == ([], 1)
    shop.git("config", "user.signingkey", str(other))
    assert (kinds(shop), shop.dao().status()["forOthers"]) == ([("change", "work")], 0)


def test_a_finding_shows_in_the_list_the_status_and_the_inbox_until_it_is_waived(shop):
    shop.git("rm", "-q", "tests/test_theme.py")
    shop.write({"tests/test_new.py": "def test_it():\n    assert 1 + 1 == 2\n"})
    shop.publish()
    shop.git("rm", "-q", "tests/test_new.py")
    found = shop.dao(model=None).review(checks=["true"]).proposal
    blocking = [it.id for it in found.findings if it.blocks]
    assert kinds(shop) == [("finding", None)]
    heir = shop.dao().propose(title="Try again", description="It was blocked.", type="bug-fix", supersedes=found.uid)
    assert [row["blockedBy"] for row in shop.dao().proposals().rows] == [blocking] * 2
    assert shop.run("list").stdout.count("[blocked]") == 2
    shop.dao().withdraw(heir.uid)
    shop.commit()
    [row] = shop.dao().inbox()
    assert (row["branch"], row["approvers"]) == ("work", ["Maintainer"])
    assert "for a mend or a waiver" in row["waits"]

    shop.dao().waive(found.uid, blocking, reason="It moved elsewhere.")
    shop.commit()
    assert (kinds(shop), shop.dao().inbox()) == ([("override", None)], [])


def test_a_shallow_clone_still_has_a_status(shop, tmp_path):
    shop.change_login()
    shop.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{shop.root}", str(tmp_path / "shallow"))
    assert "Branches are left out" in Governed(tmp_path / "shallow", shop.key).run("status").stderr

"""`merge` brings only what a run or a review has judged, in every mode."""

import pytest

from swarm_dao_core import BlockedError
from tests.support.team import advised
from tests.support.undoing import add_to_branch

WORK = {"T1": {"write": {"extra/mul.py": "MUL = 1\n"}}}
QUICK = {"checks": ["true"]}


@pytest.fixture
def shop(make_shop):
    """One that ships, unlike this folder's own."""
    return make_shop()


@pytest.fixture
def branch(shop):
    return shop.ship(WORK, shop.approved("extra"), **QUICK)["branch"]


@pytest.mark.slow
def test_merge_brings_no_file_of_the_branch_that_ship_started_from(shop):
    start = shop.commit()
    shop.git("switch", "-qc", "unfinished")
    shop.write({"src/half.py": "OPEN = True\n"})
    shop.commit()
    shop.ship(WORK, shop.approved("extra"), **QUICK)
    shop.git("switch", "-q", "main")

    assert "src/half.py" in shop.run("merge", 1, code=3).stderr
    assert shop.git("rev-parse", "HEAD") == start

    shop.git("merge", "--squash", "unfinished")
    shop.git("commit", "-qm", "Finish")
    shop.dao.merge(1)


@pytest.mark.slow
def test_a_commit_added_after_the_run_needs_a_review_that_does_not_fail(shop, branch):
    add_to_branch(shop, branch, {"extra/div.py": "DIV = 1\n"})

    refused = shop.run("merge", 1, code=3).stderr
    assert "extra/div.py" in refused
    review = advised(refused, "swarm-dao review")
    shop.run(*review, "--check", "test ! -e extra/div.py", code=3)
    with pytest.raises(BlockedError, match="Since it was judged"):
        shop.dao.merge(1)

    shop.run(*review, "--check", "true", code=None)
    shop.dao.merge(1)
    assert (shop.root / "extra/div.py").exists()

    shop.dao.rollback(1)
    assert not (shop.root / "extra").exists(), "what was merged with it is undone with it"


def test_an_unverified_run_may_be_merged(make_shop):
    shop = make_shop({"README.md": "No checks here.\n"})
    assert shop.ship(WORK, shop.approved("extra"))["status"] == "unverified"
    shop.dao.merge(1)
    assert (shop.root / "extra/mul.py").exists()


def test_a_branch_that_was_brought_up_to_date_is_still_as_judged(shop, branch):
    shop.write({"src/later.py": ""})
    shop.git("add", "src")
    shop.git("commit", "-qm", "Go on")
    tree = shop.git("merge-tree", "--write-tree", "main", branch)
    shop.git("branch", "-f", branch, shop.git("commit-tree", tree, "-p", branch, "-p", "main", "-m", "Update"))
    shop.dao.merge(1)
    assert (shop.root / "extra/mul.py").exists()


def test_the_judgement_on_the_branch_counts_in_a_clone_that_lacks_it(shop, tmp_path):
    shop.approved("extra")
    shop.commit()
    branch = shop.ship(WORK, **QUICK)["branch"]
    clone = shop.clone(tmp_path / "clone")
    clone.git("branch", branch, f"origin/{branch}")
    assert clone.json("merge", 1)["status"] == "executed"


@pytest.mark.usefixtures("branch")
def test_a_dependency_that_was_rolled_back_does_not_come_along(shop):
    shop.ship({"T1": {"write": {"more/a.py": ""}}}, shop.approved("more", title="More", depends_on=[1]), **QUICK)
    shop.dao.rollback(1)
    with pytest.raises(BlockedError, match=r"extra/mul\.py"):
        shop.dao.merge(2)

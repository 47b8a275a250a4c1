"""The hook takes a grant, an approved change and, off the default branch, a recorded review."""

import pytest

from tests.support.governed import LOGIN
from tests.support.repo import FILES
from tests.support.team import advised

OTHER = "src/auth/other.py"


def refusal(shop):
    shop.git("add", "-A")
    return shop.run("check", "--staged", code=3).stdout


@pytest.mark.parametrize("branch", ["main", "work"])
def test_the_approval_that_a_refusal_advises_lets_those_contents_be_committed(shop, branch):
    shop.git("switch", "-q", branch)
    shop.git("config", "user.signingkey", str(shop.key))
    shop.run("hooks", "install")
    shop.write({LOGIN: "changed\n"})
    said = refusal(shop)
    assert ("swarm-dao review" in said) == (branch == "work")
    shop.at_terminal(*advised(said, "swarm-dao approve --reason", TEXT="It is sound."))
    shop.git("commit", "-qm", "Change")
    shop.write({LOGIN: "changed again\n"})
    assert LOGIN in shop.staged_refusals()


def test_the_files_of_an_approved_change_may_be_committed_one_at_a_time(shop):
    shop.run("hooks", "install")
    shop.write({LOGIN: "changed\n", OTHER: "new\n"})
    shop.approve_change(commit=False)
    shop.git("commit", "-qm", "First", LOGIN, ".dao")
    shop.git("commit", "-qm", "Second")
    assert shop.refusals() == ""


def test_a_veto_ends_an_approved_change_before_it_is_staged(shop):
    shop.write({LOGIN: "changed\n"})
    shop.dao().veto(shop.approve_change(commit=False), reason="No")
    assert [ruling.path for ruling in shop.dao().check().refusals] == [LOGIN]


@pytest.mark.slow
def test_the_review_that_a_refusal_advises_lets_work_be_committed_but_not_land(shop):
    shop.run("hooks", "install")
    shop.write({LOGIN: "changed\n"})
    shop.run(*advised(refusal(shop), "swarm-dao review"), code=3)  # with no check to run, it is unverified
    shop.git("commit", "-qm", "Change")
    assert "nobody has approved" in shop.refusals()


@pytest.mark.parametrize("passing", [False, True])
def test_a_review_of_any_result_covers_only_the_contents_that_it_read(shop, passing):
    shop.write({LOGIN: "changed\n"})
    shop.reviewed(passing=passing)
    assert shop.staged_refusals() == ""
    shop.write({OTHER: "new\n"})
    assert LOGIN not in shop.staged_refusals()
    assert OTHER in shop.staged_refusals()
    (shop.root / LOGIN).chmod(0o755)
    assert LOGIN in shop.staged_refusals()


def test_on_the_default_branch_a_review_is_not_enough(shop):
    shop.git("switch", "-q", "main")
    shop.write({LOGIN: "changed\n"})
    shop.reviewed()
    assert LOGIN in shop.staged_refusals()


def test_going_back_to_what_the_default_branch_has_needs_nothing(shop):
    shop.write({OTHER: "new\n"})
    shop.change_login()
    shop.git("rm", "-q", OTHER)
    shop.write({LOGIN: FILES[LOGIN]})
    assert shop.staged_refusals() == ""

"""`review`: which change it takes, what it records, and what it says next."""

import pytest

from tests.support.agents import CART
from tests.support.team import advised


@pytest.mark.slow
def test_review_passes_a_sound_branch_and_names_every_fault_of_another(shop):
    shop.approved("src/**")
    review = ("review", 1, "--base", "main", "--model", shop.agents.runner)
    assert "adds nothing to main" in shop.run(*review, code=1).stderr
    shop.git("switch", "-qc", "by-hand")
    shop.write({CART: "def total(prices, off=0):\n    return sum(prices) - off\n"})
    shop.commit()
    assert "Review passed" in shop.run(*review).stdout
    assert ".dao/log" not in shop.agents.calls("verifier")[0]["prompt"]

    shop.write({CART: "def total(prices):\n    return 0\n", "notes.py": "T = 'ghp_" + "a1B2" * 9 + "'\n"})
    shop.commit()
    outside, failing, secret = shop.json(*review, code=3)["review"]["faults"]

    assert "outside its scope: notes.py" in outside
    assert "test_total" in failing
    assert secret.startswith("High at notes.py:1: a secret (GitHub Token)")
    assert len(shop.agents.calls()) == 3, "no model was shown the secret"


def test_with_no_proposal_it_reviews_the_working_tree_and_the_scope_follows_the_diff(shop):
    shop.commit()
    shop.git("switch", "-qc", "by-hand")
    shop.write({"src/one.py": "ONE = 1\n"})
    shop.commit("fix: count to one")
    shop.write({"src/two.py": "TWO = 2\n"})

    first = shop.json("review", "--check", "test -f src/two.py")
    shop.write({"notes/three.md": "Three\n"})
    second = shop.json("review", "--check", "test ! -f notes/three.md", code=3)

    assert (first["title"], first["type"], first["result"]) == ("fix: count to one", "bug-fix", "passed")
    assert second["uid"] == first["uid"]
    assert second["affectedPaths"] == ["notes/three.md", "src/one.py", "src/two.py"]
    assert [act["result"] for act in second["acts"]] == ["passed", "failed"]
    assert shop.git("diff", "--cached", "--name-only") == ""


def test_a_review_that_passes_does_not_call_a_change_ready_that_check_would_refuse(shop):
    shop.dao.init(mode="enforce")
    shop.commit()
    shop.git("switch", "-qc", "by-hand")
    shop.write({"vault/lock.py": "LOCKED = True\n"})

    found = shop.json("review", "--check", "true")

    assert found["result"] == "passed"
    assert "`swarm-dao approve 1`" in found["nextStep"]
    shop.commit()
    assert shop.json("approve", 1, "--dry-run")["overrides"] == []


def test_a_review_from_another_checkout_counts_when_that_branch_is_approved(shop):
    shop.dao.init(mode="enforce")
    shop.commit()
    for branch in ("1234", "other"):
        shop.git("switch", "-qc", branch, "main")
        shop.write({"vault/lock.py": f"BRANCH = '{branch}'\n"})
        shop.commit()
    shop.git("switch", "-q", "main")

    shop.run("review", "--head", "1234", "--check", "true")

    assert shop.json("approve", "--head", "1234", "--dry-run")["overrides"] == []
    assert shop.json("show", "other")["overrides"] == ["no-vote-or-review"]


@pytest.mark.parametrize("named", [["work"], ["main..work"], ["main...work"], ["--head", "work"]])
def test_it_takes_a_branch_or_a_range(shop, named):
    shop.commit()
    shop.git("switch", "-qc", "work")
    shop.write({"src/one.py": "ONE = 1\n"})
    shop.commit()
    shop.git("switch", "-q", "main")

    found = shop.json("review", *named, "--check", "test -f src/one.py")

    assert (found["result"], found["review"]["changes"]) == ("passed", ["src/one.py"])
    assert "No model read this" in found["review"]["needsPerson"][0]


def test_on_the_default_branch_the_approval_comes_before_the_commit(shop):
    shop.dao.init(mode="enforce")
    base = shop.commit()
    shop.write({"vault/lock.py": "LOCKED = True\n"})

    assert "only once it is approved" in shop.dao.review(checks=["true"]).next_step
    shop.commit()
    shop.at_terminal(*advised(shop.json("show", 1)["nextStep"], "swarm-dao approve"))

    [approved] = (act for act in shop.json("show", 1)["acts"] if act["action"] == "change-approved")
    assert (approved["confirmation"]["base"], approved["files"][0]["path"]) == (base, "vault/lock.py")

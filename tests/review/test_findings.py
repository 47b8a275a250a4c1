"""A finding stays open until it is mended or a person waives it, and `check` holds everyone to that."""

import pytest

from tests.support.agents import CART, EMPTY_RAISES, FAIL, PASS, PYTHON, finds

MENDED = "def total(prices):\n    return sum(prices, 0)\n"


def states(review):
    return [finding.state for finding in review.findings]


def test_reports_of_one_fault_become_one_finding_at_its_real_line(branch):
    script = {
        "tracer": finds(line=40, severity="medium"),
        "auditor": finds(quote="return prices[0] +", description="IndexError."),
    }

    [finding] = branch.review(script).json()["findings"]

    assert (finding["severity"], finding["line"], finding["by"]) == ("high", 2, "tracer, auditor")
    assert (finding["state"], finding["evidence"]) == ("open", "quoted")
    assert "IndexError." in finding["description"]
    assert "An empty cart now raises." in finding["description"]


def test_reviewing_again_cannot_lose_a_finding(branch):
    [finding] = branch.review({"tracer": finds()}).findings

    assert states(branch.dao.review(checks=["true"])) == ["open"], "no model"
    assert states(branch.review({"tracer": PASS}, model=f"{branch.agents.runner} other")) == ["open"], "unchanged"
    branch.write({CART: f"{EMPTY_RAISES}# Fine.\n"})
    assert states(branch.review({"verifier": {"say": "{}"}})) == ["open"], "nobody answered"
    assert finding.id in branch.agents.calls("auditor")[-1]["prompt"]
    branch.write({CART: f"{EMPTY_RAISES}# Really fine.\n"})
    assert states(branch.review({"tracer": {"met": False}})) == ["open"], "one no outweighs a yes"


@pytest.mark.slow
def test_a_mended_finding_closes_and_comes_back_with_its_code(branch):
    branch.review({"tracer": finds()})
    branch.write({CART: MENDED})
    mended = branch.review()
    branch.write({CART: EMPTY_RAISES})

    assert (mended.result, states(mended)) == ("passed", ["closed"])
    assert states(branch.review()) == ["open"]


def test_show_and_approve_lead_with_it_and_check_refuses_even_an_ordinary_file(branch):
    [finding] = branch.review({"tracer": finds()}).findings
    branch.commit()

    shown = branch.run("show", 1).stdout
    refused = branch.json("check", "--base", "main", code=3)

    assert shown.startswith("BLOCKED BY A FINDING")
    assert shown.index("An empty cart now raises.") < shown.index("Risk")
    assert [it["id"] for it in branch.json("approve", "--dry-run")["findings"]] == [finding.id]
    assert finding.id in refused["refusals"][0]["message"]
    assert f"swarm-dao waive 1 {finding.id}" in refused["refusals"][0]["nextStep"]


@pytest.mark.parametrize("escape", [("withdraw", 1), ("veto", 1, "--reason", "Start again.")])
@pytest.mark.slow
def test_a_successor_inherits_it(branch, escape):
    branch.review({"tracer": finds()})
    branch.run(*escape)
    branch.commit()
    assert not branch.dao.check(base="main").passed

    again = branch.review()
    branch.write({CART: MENDED})
    mended = branch.review()
    branch.commit()

    assert (again.proposal.name, again.result, mended.result) == ("2", "failed", "passed")
    assert branch.dao.check(base="main").passed


def test_the_record_of_abandoned_work_does_not_stop_other_work(branch):
    branch.review({"tracer": finds()})
    branch.run("withdraw", 1)
    branch.write({CART: MENDED})
    branch.commit()

    assert branch.dao.check(base="main").passed


@pytest.mark.slow
def test_a_weakened_test_is_cleared_only_by_the_proposals_own_words(branch):
    branch.git("reset", "-q", "--hard", "main")
    branch.git("rm", "-q", "tests/test_cart.py")
    branch.commit("chore: drop the obsolete cart test")

    unread = branch.dao.review(checks=["true"])
    invented = branch.review({"verifier": PASS | {"evidence": "The team wants it gone."}})
    quoting = branch.review(
        {"verifier": PASS | {"evidence": "Drop the obsolete cart test"}}, model=f"{branch.agents.runner} 2"
    )

    assert [it.result for it in (unread, invented, quoting)] == ["failed", "failed", "passed"]
    assert branch.dao.review(checks=["true"]).result == "passed"


def test_what_code_found_closes_when_it_is_gone(branch):
    branch.write({"tests/test_cart.py": ""})
    assert states(branch.dao.review(checks=["true"])) == ["open"]
    branch.write({"tests/test_cart.py": PYTHON["tests/test_cart.py"]})
    assert states(branch.dao.review(checks=["true"])) == ["closed"]


def test_a_criterion_that_only_ci_found_unmet_can_be_waived_here(branch):
    branch.approved("src/**")
    branch.commit()
    [unmet] = branch.review({"verifier": FAIL}, run=False).findings
    branch.git("clean", "-qfd")
    branch.dao.host.person = "Maintainer"

    branch.dao.waive(1, [unmet.id], reason="Rounding comes later.")

    assert "A discount lowers the total" in branch.dao.host.requests[-1].details
    assert states(branch.review({"verifier": FAIL})) == ["waived"]


def test_a_mend_that_was_never_committed_closes_nothing(branch):
    [finding] = branch.review({"tracer": finds()}).findings
    branch.write({CART: MENDED, "notes.md": "Mended.\n"})
    assert states(branch.review()) == ["closed"]
    branch.git("restore", CART)
    branch.commit()

    assert finding.id in branch.dao.check(base="main").refusals[0].cause
    assert branch.dao.preview_change().blocking == [finding.id]
    assert states(branch.dao.review(checks=["true"])) == ["open"]


def test_another_proposal_for_the_same_change_hides_nothing_and_can_close_it(branch):
    branch.review({"tracer": finds()})
    other = branch.approved("src/**", title="Something else")

    assert branch.review(ref=other).result == "failed"
    branch.write({CART: MENDED})
    assert branch.review(ref=other).result == "passed"
    branch.commit()
    assert branch.dao.check(base="main").passed


def test_a_finding_that_nobody_answered_for_is_asked_about_again(branch):
    branch.review({"tracer": finds()})
    branch.write({CART: MENDED})

    assert states(branch.review({"verifier": {"say": "{}"}})) == ["open"]
    assert states(branch.review()) == ["closed"]


def test_new_work_is_never_filed_under_a_proposal_that_has_landed(branch):
    branch.review()
    branch.git("switch", "-q", "main")
    branch.git("merge", "-q", "work")  # its record stays untracked
    branch.git("switch", "-qc", "more")
    branch.write({CART: MENDED})

    assert branch.review().proposal.name == "2"


def test_the_hook_says_when_a_review_is_left_out_of_its_commit(branch):
    branch.write({"vault/lock.py": "LOCKED = False\n"})
    branch.review()
    branch.git("add", "vault")

    assert "git add .dao/log" in branch.run("check", "--staged").stderr
    branch.git("add", ".dao")
    assert "git add" not in branch.run("check", "--staged").stderr

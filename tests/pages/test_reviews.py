"""What the pages say of a review, and of work after it has shipped."""

import pytest

from tests.pages.conftest import in_order, pages
from tests.support.agents import CART, EMPTY_RAISES, FAIL, finds, proof

WORK = {"*": {"write": {CART: "def total(prices, off=0):\n    return sum(prices) - off\n"}}}


@pytest.fixture
def branch(shop):
    shop.commit()
    shop.git("switch", "-qc", "work")
    shop.write({CART: EMPTY_RAISES})
    shop.commit("refactor: take the first price apart")
    return shop


def review(shop, script, **options):
    shop.agents.play(script)
    return shop.dao.review(model=shop.agents.runner, checks=["true"], **options)


@pytest.mark.confined
def test_findings_come_first_and_then_the_answers_the_readers_and_the_cost(proved):
    finding = ["Findings", "1 blocking", f"{CART}:2", "An empty cart now raises.", "prices[0]", "Proved:", "tracer"]
    finding += ["The proof", "python proof_cart.py", "assert cart.total([]) == 0"]
    answers = [
        "Criteria and conditions",
        "The total of [1, 2] is 3",
        "It does.",
        "Prices stay in cents",
        "critic's vote",
    ]
    readers = ["Who read the change", "Failed", "tracer", "Read by openrouter/scripted", "auditor", "verifier"]

    for page in pages(proved.dao, 1):
        assert in_order(page, "Blocked by a finding", *finding, *answers, *readers, "Weighted votes", "$0.50"), page
    assert in_order(pages(proved.dao, 1)[0], "the reviewers", "$0.15", "All rounds")


def test_a_review_with_no_vote_has_a_page_which_follows_a_waiver(branch):
    [finding] = review(branch, {"tracer": finds(proof=proof())}, run=False).findings
    blocked = pages(branch.dao, 1)
    branch.dao.host.person = "Maintainer"
    branch.dao.waive(1, [finding.id], reason="No cart is ever empty.")

    for page in blocked:
        assert in_order(page, "Blocked by a finding", finding.id, "The test that was offered", "No check or proof was")
        assert not [part for part in ("Weighted votes", "Plan", "Gates", "Proved:") if part in page]
    for page in pages(branch.dao, 1):
        assert in_order(page, "1 waived", "Waiver", "Maintainer", "No cart is ever empty.")
        assert "Blocking finding" not in page


def test_a_key_in_a_proof_stays_off_the_page(branch):
    review(branch, {"tracer": finds(proof=proof(f"KEY = 'ghp_{'a1B2' * 9}'\n"))}, run=False)

    for page in pages(branch.dao, 1):
        assert "KEY = '[secret]'" in page
        assert "a1B2" not in page


def test_a_successors_page_and_row_show_the_findings_that_it_inherits(branch):
    review(branch, {"tracer": finds()})
    branch.dao.withdraw(1)
    branch.dao.review(checks=["true"])

    for page in pages(branch.dao, 2):
        assert in_order(page, "Blocked by a finding", "Findings", "An empty cart now raises.", "No model read it.")
    for page in pages(branch.dao):
        assert in_order(page.partition("Next")[0], "Waiting for a person", "An empty cart now raises.")


def test_a_reviewer_that_failed_is_not_said_to_have_read_it(branch):
    review(branch, {"auditor": {"exit": 1}})

    for page in pages(branch.dao, 1):
        readers = page.partition("Who read the change")[2].partition("Checklist")[0]
        assert in_order(readers, "Not reviewed", CART, "The auditor gave no usable answer")
        assert "Read by" not in readers


def test_the_checklist_follows_the_latest_review_and_not_the_gates(shop):
    def ticked():
        return "- [x] **Security reviewed" in shop.dao.export(1, format="markdown").text

    shop.commit()
    shop.approved("src/**")
    shop.git("switch", "-qc", "work")
    seen = [ticked()]
    for turn, script in enumerate(({}, {"verifier": FAIL})):
        shop.write({CART: f"{EMPTY_RAISES}# {turn}\n"})
        review(shop, script, ref=1)
        seen.append(ticked())

    assert seen == [False, True, False]
    assert all(in_order(page, "Criteria and", "unmet", "It ignores rounding.") for page in pages(shop.dao, 1))


@pytest.mark.slow
def test_shipped_work_says_to_merge_only_until_it_is_merged_and_says_when_it_is_rolled_back(shop):
    def told():
        return [*zip(pages(shop.dao, 1), pages(shop.dao, run="last"), strict=True)]

    shop.commit()
    shop.approved("src/**")
    run = shop.ship(WORK, reviewed=True)
    work, tip = run["audit"]["commit"][:7], run["commit"][:7]

    for of_proposal, of_run in told():
        assert in_order(of_proposal, "Shipped, not yet landed", "Next", "swarm-dao merge 1")
        assert in_order(of_run, "Shipped, not yet merged", f"The work is {work}", f"{tip}, which adds only the record")
        assert in_order(of_run, "swarm-dao merge 1", "Review of the run", f"Nothing blocks {work}", "tracer")
    shop.dao.merge(1)
    for of_proposal, of_run in told():
        assert "Landed" in of_proposal.partition("Add a discount")[0]
        assert "Shipped and merged" in of_run
        assert "swarm-dao merge" not in of_proposal + of_run
    shop.dao.rollback(1)
    for of_proposal, of_run in told():
        assert "Shipped, then rolled back" in of_run.partition("Add a discount")[0]
        assert "swarm-dao merge" not in of_proposal + of_run
    assert 'class="hero good"' not in shop.dao.export(run="last").text


@pytest.mark.slow
def test_work_merged_into_another_branch_is_not_merged_again_and_has_not_landed(shop):
    shop.commit()
    shop.git("switch", "-qc", "next")
    shop.approved("src/**")
    shop.ship(WORK)
    shop.dao.merge(1)

    for page in pages(shop.dao, 1):
        assert in_order(page, "Shipped, not yet landed", "Its work is in this checkout", "No model read it.")
        assert "swarm-dao merge" not in page


def test_a_rolled_back_proposal_does_not_say_that_work_may_start(shop):
    shop.dao.execute(shop.approved("src/**"))
    started = pages(shop.dao, 1)
    shop.write({CART: EMPTY_RAISES})
    shop.dao.rollback(1)

    for before, after in zip(started, pages(shop.dao, 1), strict=True):
        assert in_order(before, "Work may start", "Next", "No review of its change is on record.")
        assert "Work may start" not in after.partition("Timeline")[0]

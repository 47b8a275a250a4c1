"""`ship` has its merged result reviewed as `review` would, and gives what blocks it to a fixer."""

import json

import pytest

from tests.support.agents import CART, CLEAN, EMPTY_RAISES, FAIL, PASS, PYTHON, finds, proof
from tests.support.panel import outputs, reply

QUICK = {"checks": ["true"], "reviewed": True}
BREAKS = {"write": {CART: EMPTY_RAISES}, "say": "Trust me."}
MENDS = {"write": {CART: "def total(prices):\n    return sum(prices, 0)\n"}}


@pytest.mark.confined
@pytest.mark.slow
def test_the_fixer_gets_a_proved_finding_with_its_test(shop):
    shop.approved("src/**")

    run = shop.ship({"T1": BREAKS, "repair-1": MENDS, "tracer": [finds(proof=proof()), CLEAN]}, **QUICK)

    assert run["status"] == "shipped"
    assert proof()["content"] in shop.agents.calls("repair-1")[0]["prompt"]
    assert "Trust me." not in shop.agents.calls("tracer")[0]["prompt"]
    assert [(it.evidence, it.state) for it in shop.dao.show(1).findings] == [("proved", "closed")]
    shop.assert_nothing_left()


@pytest.mark.slow
def test_a_finding_that_stays_open_blocks_until_a_person_waives_it(shop):
    shop.approved("src/**")
    blocked = shop.ship({"T1": BREAKS, "repair-1": {"say": "NOTHING TO CHANGE"}, "auditor": finds()}, **QUICK)
    [finding] = shop.dao.show(1).findings
    assert (blocked["status"], shop.branches()) == ("blocked", [])
    assert f"swarm-dao waive 1 {finding.id}" in blocked["nextStep"]
    assert "resume 1" in shop.json("show", 1)["nextStep"]
    assert "resume 1" in shop.run("merge", 1, code=1).stderr
    assert shop.dao.resume().run.outcome == "blocked"
    calls = len(shop.agents.calls())

    shop.dao.host.person = "Maintainer"
    shop.dao.waive(1, [finding.id], reason="No cart is empty.")

    assert shop.dao.resume().ok
    assert len(shop.agents.calls()) == calls
    assert shop.dao.show(1).override == "No cart is empty."


def test_a_reviewers_silence_is_never_a_pass_and_no_work_is_redone(shop):
    shop.approved("src/**")
    run = shop.ship({"T1": MENDS, "verifier": {"say": "Looks fine to me"}}, **QUICK)
    assert (run["status"], shop.dao.show(1).status) == ("unverified", "controlled")
    assert "no usable answer" in run["reason"]

    shop.agents.play({})

    assert shop.dao.resume().ok
    assert len(shop.agents.calls("T1")) == 1


def test_conditions_and_fears_reach_the_worker_and_the_verifier_and_an_unmet_one_blocks(shop):
    fields = {"acceptance_criteria": ["It adds up"], "affected_paths": ["src/**"], "description": "Buyers ask."}
    shop.dao.propose(title="Total", type="product-feature", **fields)
    critic = json.loads(reply()) | {"conditions": ["An empty cart gives 0"], "notes": "Risk: Rounding may drift"}
    shop.dao.record(1, outputs(critic=json.dumps(critic), delivery=reply("against", 3, "It is too soon.")))
    shop.dao.control(1)
    assert not any(item["checked"] for item in checklist(shop, "security-review", "obligations-met"))

    run = shop.ship({"T1": BREAKS, "repair-1": MENDS, "verifier": [FAIL, PASS]}, **QUICK)

    for role in ("T1", "verifier"):
        for words in ("c2: An empty cart gives 0", "Rounding may drift", "It is too soon."):
            assert words in shop.agents.calls(role)[0]["prompt"]
    assert "It ignores rounding." in shop.agents.calls("repair-1")[0]["prompt"]
    assert run["status"] == "shipped"
    assert [it["met"] for it in shop.json("show", 1)["obligations"]] == [True, True]
    assert all(item["checked"] for item in checklist(shop, "security-review", "obligations-met"))


def checklist(shop, *names):
    items = [item for item in shop.json("show", 1)["control"]["checklist"] if item["id"] in names]
    assert len(items) == len(names)
    return items


def test_a_criterion_that_the_verifier_leaves_out_is_asked_for_again_and_never_taken_as_met(shop):
    shop.approved("src/**")

    run = shop.ship({"T1": MENDS, "verifier": CLEAN}, **QUICK)

    assert (run["status"], run["reason"]) == ("unverified", "The verifier did not answer c1.")
    assert len(shop.agents.calls("verifier")) == 2


def test_words_in_a_proposal_do_not_let_a_worker_delete_a_test(shop):
    shop.approved("src/**", "tests/**", text="Remove the obsolete cart tests.")
    run = shop.ship({"T1": {"write": {"tests/test_cart.py": None}}}, checks=["true"], topology="small-focused")
    assert run["status"] == "stopped"

    shop.dao.host.person = "Maintainer"
    shop.dao.waive(1, run["nextStep"].partition("waive 1 ")[2].split()[:1], reason="They are obsolete.")

    assert shop.dao.resume().ok
    assert len(shop.agents.calls()) == 2


@pytest.mark.parametrize(("asserted", "status"), [("total([]) == 0", "unverified"), ("total(None) == 0", "shipped")])
@pytest.mark.slow
def test_a_fix_must_bring_a_test_that_fails_without_it(shop, asserted, status):
    shop.approved("src/**", "tests/**", kind="bug-fix")
    test = f"{PYTHON['tests/test_cart.py']}\n\ndef test_nothing():\n    assert cart.{asserted}\n"

    run = shop.ship(
        {"T1": {"write": {CART: "def total(prices):\n    return sum(prices or ())\n", "tests/test_cart.py": test}}}
    )

    assert run["status"] == status


def test_after_a_squash_upstream_it_is_not_merged_again_and_its_branch_is_pruned(shop, tmp_path):
    shop.approved("src/**")
    shop.commit()
    branch = shop.ship({"T1": MENDS}, checks=["true"])["branch"]
    forge = shop.clone(tmp_path / "forge")
    forge.git("merge", "-q", "--squash", f"origin/{branch}")
    forge.commit()
    shop.git("remote", "add", "origin", str(forge.root))
    shop.git("fetch", "-q", "origin")

    assert "already landed" in shop.run("merge", 1, code=1).stderr
    assert shop.dao.prune().kept
    shop.git("reset", "-q", "--hard", "origin/main")
    assert (shop.dao.prune().kept, shop.branches()) == ([], [])

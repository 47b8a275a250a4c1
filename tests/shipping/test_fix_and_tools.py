"""`fix`, and the tools that ship."""

import json

import pytest

from swarm_dao_core.tools.catalogue import call
from tests.ideas.test_craft_alternatives import PASS, WEIGHING
from tests.support.agents import CART, PYTHON


@pytest.mark.slow
def test_fix_ships_one_task_and_only_when_the_failure_is_gone(make_shop):
    shop = make_shop(
        PYTHON | {CART: "def total(prices):\n    return 0\n", "tests/test_other.py": "def test_it(): ...\n"}
    )
    shop.agents.play({"fix": [{"write": {"src/shop/other.py": "X = 1\n"}}, {"write": {CART: PYTHON[CART]}}]})
    fix = ("fix", "The cart's total is always 0", "--model", shop.agents.runner)

    assert "what failed before it still fails" in shop.json(*fix, code=3)["run"]["reason"]
    fixed = shop.json(*fix)

    assert (fixed["type"], fixed["status"], fixed["run"]["versionBump"]) == ("bug-fix", "executed", "patch")
    assert shop.git("log", "-1", "--format=%s", f"{fixed['branch']}^") == "fix: the cart's total is always 0"


@pytest.mark.slow
def test_the_tools_ship_read_resume_and_merge(shop, monkeypatch):
    monkeypatch.setenv("SWARM_DAO_MODEL", shop.agents.runner)
    shop.write({".dao/config.json": json.dumps({"criticalPaths": [], "checks": ["test ! -f src/bad"]})})
    shop.approved("src/**")
    shop.agents.play(WEIGHING | {"T1": [*[{"write": {"src/bad": ""}}] * 3, {"write": {"src/bad": None, "src/ok": ""}}]})

    def tool(name, **arguments):
        return call(shop.dao, name, arguments).text

    assert "Give one of" in tool("dao_ship")
    assert "Checks: `test ! -f src/bad`" in tool("dao_ship", proposalId=1, dryRun=True)
    assert "`dao_run action=resume proposalId=1`" in tool("dao_ship", proposalId=1)
    assert "(seen 3)" in tool("dao_run", action="pitfalls")
    assert "Shipped: proposal 1" in tool("dao_run", action="resume")
    assert "In all: unknown" in tool("dao_run", action="cost")
    assert "shipped" in tool("dao_run", action="timeline", proposalId=1)
    assert "Its branch is merged" in tool("dao_run", action="merge", proposalId=1)
    assert "Review passed" in tool("dao_review", proposalId=1, base="HEAD~2")
    shop.agents.play(WEIGHING | {"verifier": PASS})
    assert "Round at the end." in tool("dao_alternatives", proposalId=1)


def test_a_fix_that_no_test_shows_is_unverified(shop):
    shop.agents.play({"fix": {"write": {CART: f"{PYTHON[CART]}# Fixed.\n"}}})

    run = shop.json("fix", "The total is wrong", "--model", shop.agents.runner, "--check", "true", code=3)["run"]

    assert (run["status"], "nothing shows that there was a bug" in run["reason"]) == ("unverified", True)

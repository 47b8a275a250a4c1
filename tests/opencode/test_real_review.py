"""`/dao/review` inside each generation of the real OpenCode."""

import json
import re

import pytest

from swarm_dao_core.governance.seat import REVIEWERS
from tests.support.agents import CART, EMPTY_RAISES, SOUND, finds, proof
from tests.support.model_server import text_of
from tests.support.opencode import VERSIONS, OpenCode

pytestmark = [pytest.mark.real_host, pytest.mark.parametrize("version", VERSIONS)]
LOOKING = {"read", "glob", "list", "skill"}
CALLER = "EMPTY_CART = []  # what a new buyer starts with\n"


def test_a_reviewer_looks_something_up_and_proves_its_finding(version, shop, tmp_path):
    shop.run("opencode", "install")
    shop.write({"src/shop/visit.py": CALLER})
    shop.commit()
    shop.git("switch", "-qc", "work")
    shop.write({CART: EMPTY_RAISES})
    shop.commit("refactor: take the first price apart")
    shop.git("switch", "-q", "main")
    asked = {role: [] for role in REVIEWERS}

    def reviewers(request):
        role = re.search(r"# Your role: (\w+)", request.text)[1]
        asked[role].append(request)
        if role != "tracer":
            return SOUND
        if CALLER.strip() not in request.text:
            return json.dumps({"lookups": [{"search": "EMPTY_CART"}]})
        return finds(proof=proof())["say"]

    config = {"agent": {"dao-tracer": {"mode": "subagent", "model": "mock/m2"}}}
    with OpenCode(version, shop.root, tmp_path / "host", reviewers, config=config) as host:
        first, last = host.turn([("dao_review", {"proposalId": "main..work"})], command="dao/review", text="main..work")

    assert "Call dao_review once for: main..work" in first.text
    report = text_of(last.messages[-1]["content"])
    assert all(part in report for part in ("Review failed", "An empty cart now raises.", "proved; tracer")), report
    [finding] = shop.dao.show(1).findings
    assert (finding.location, finding.evidence, finding.blocks) == (f"{CART}:2", "proved", True)
    models = {role: [request.body["model"] for request in requests] for role, requests in asked.items()}
    assert models == {"tracer": ["m2", "m2"], "auditor": ["m1"], "verifier": ["m1"]}
    assert {tool for requests in asked.values() for it in requests for tool in it.tools} <= LOOKING
    assert host.prompts == []
    assert not (shop.root / "proof_cart.py").exists()

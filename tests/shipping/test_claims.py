"""A ship claims its work in the signal ledger, and takes its crew from the routing policy."""

import json
import time

import attrs
import pytest

from swarm_dao_core import BlockedError
from swarm_dao_core.operations import signals
from tests.support.repo import SWARM_DAO

GOOD = {"src/shop/cart.py": "def total(prices, off=0):\n    return sum(prices) - off\n"}


def test_work_that_another_has_claimed_is_not_shipped(shop):
    shop.approved("src/**")
    (work,) = shop.dao.signals(actionable=True)
    shop.dao.claim_signal(work["id"], "another agent")
    refusal = shop.run("ship", 1, "--worker", shop.agents.runner, code=3).stderr
    assert "claimed by another agent" in refusal
    assert f"signal release {work['id']}" in refusal
    assert shop.agents.calls() == []


@pytest.mark.slow
def test_a_routed_ship_holds_its_work_until_it_is_done(shop, tmp_path, monkeypatch):
    shop.approved("src/**")
    crew = {role: f"{shop.agents.runner} {role}" for role in ("worker", "fixer", "tracer", "verifier", "auditor")}
    (tmp_path / "policy.json").write_text(json.dumps({"defaultModel": "ollama/unused", "stanceModels": crew}))
    monkeypatch.setenv("SWARM_DAO_ROUTING", str(tmp_path / "policy.json"))
    assert crew["fixer"] in shop.run("agents").stdout
    shop.agents.play({"T1": {"write": GOOD, "shell": f"{SWARM_DAO} signal list --json > {tmp_path}/seen"}})
    run = shop.dao.ship(1, sandbox=False).run
    assert (run.outcome, attrs.asdict(run.setup.crew)) == ("shipped", crew)
    assert [signal["claim"]["owner"] for signal in json.loads((tmp_path / "seen").read_text())] == ["swarm-dao ship"]
    assert shop.dao.signals() == []


@pytest.mark.slow
def test_the_lease_is_renewed_while_work_goes_on_and_released_when_it_stops(shop, monkeypatch):
    monkeypatch.setattr(signals, "_SHIP_LEASE", 1.5)
    proposal = shop.dao.show(shop.approved("src/**"))
    (work,) = shop.dao.signals(actionable=True)
    with signals.working_on(shop.dao, proposal):
        time.sleep(2)
        with pytest.raises(BlockedError):
            shop.dao.claim_signal(work["id"], "another agent")
    assert [signal["id"] for signal in shop.dao.signals(actionable=True)] == [work["id"]]

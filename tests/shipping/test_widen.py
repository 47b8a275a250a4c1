"""A worker asks for another path, and a person gives it on the record."""

import pytest

from swarm_dao_core import RefusedError
from tests.support.governed import make_key
from tests.support.team import advised

QUICK = {"checks": ["true"]}
ASKS = {
    "write": {"src/a.txt": "a\n"},
    "say": "Done, nearly.\nNEED PATH: `CHANGELOG.md` - every change is listed there.",
}
LISTS = {"write": {"CHANGELOG.md": "- A discount\n"}}


def test_a_request_stops_the_run_at_once_and_one_command_goes_on_with_its_work(shop, tmp_path):
    key = make_key(tmp_path / "key")
    shop.run("approvers", "add", "Maintainer", "--key", key)
    shop.commit()
    shop.approved("src/**")
    run = shop.ship({"T1": [ASKS, LISTS]}, **QUICK)
    assert (run["status"], run["wantedPaths"], len(shop.agents.calls())) == ("stopped", ["CHANGELOG.md"], 1)
    assert "every change is listed there" in run["reason"]
    widen = advised(run["nextStep"].partition(" lets ")[0], "swarm-dao resume")
    assert "Only a person" in shop.run(*widen, code=1).stderr

    done = shop.json(*widen, "--key", key)

    assert (done["status"], done["widened"]) == ("executed", ["CHANGELOG.md"])
    assert done["run"]["changes"] == ["CHANGELOG.md", "src/a.txt"]
    assert "added CHANGELOG.md to the scope" in shop.run("show", 1).stdout
    assert shop.dao.verify()["ok"]


def test_work_that_strayed_is_not_done_again_once_its_path_is_given(shop):
    shop.approved("src/**")
    run = shop.ship({"T1": LISTS}, topology="small-focused", **QUICK)
    assert "--widen CHANGELOG.md" in run["nextStep"]
    shop.dao.host.person = "Maintainer"

    assert shop.dao.resume(1, widen=["CHANGELOG.md"]).ok
    assert len(shop.agents.calls()) == 2


def test_without_leave_the_worker_is_told_to_do_without(shop):
    shop.approved("src/**")
    shop.ship({"T1": [ASKS, {}]}, **QUICK)

    assert shop.dao.resume().ok
    assert "No person has allowed CHANGELOG.md" in shop.agents.calls()[1]["prompt"]


def test_a_critical_path_takes_a_grant_and_a_governance_file_is_never_given(shop):
    shop.approved("src/**")
    shop.ship({"T1": [ASKS, {"write": {"vault/lock.py": "LOCKED = True\n"}}]}, **QUICK)
    shop.dao.host.person = "Maintainer"
    with pytest.raises(RefusedError, match="governance-change"):
        shop.dao.resume(1, widen=[".dao/config.json"])

    assert shop.dao.resume(1, widen=["vault/lock.py"]).ok
    assert [request.action for request in shop.dao.host.requests] == ['widen ["vault/lock.py"]', "approve"]

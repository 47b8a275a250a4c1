"""Only a person can waive a false match, and only that match."""

import json
import re

import attrs
import pytest

from swarm_dao_core import InputError, RefusedError, tools
from swarm_dao_core.governance import events
from swarm_dao_core.operations import ledger
from tests.support.fake_secrets import token
from tests.support.governed import make_key

FIXTURE, PATH = token("fixture"), "src/sample.py"
LINE = f"SAMPLE = '{FIXTURE}'\n"


def named(text):
    """The arguments of the command that a refusal gives."""
    return re.search(r"`swarm-dao (waive \d+(?: secret-\w+)+) --reason TEXT", text)[1].split()


def faults(shop):
    return shop.dao.review(1, checks=["true"]).faults


@pytest.fixture
def blocked(shop):
    shop.approved("src/**")
    shop.commit()
    shop.write({PATH: LINE})
    shop.waive = named(shop.dao.review(1, checks=["true"]).next_step)
    return shop


def test_a_vendors_placeholder_ships_with_no_waiver(shop):
    example = "AKIA" + "IOSFODNN7EXAMPLE"
    shop.approved("src/**", text=f"Add {example} as a sample.")
    assert shop.ship({"*": {"write": {PATH: f"A = '{example}'\n"}}}, checks=["true"])["status"] == "shipped"
    assert example in shop.agents.calls()[0]["prompt"]


def test_a_stopped_run_names_the_command_and_then_ships_the_same_work(shop):
    shop.approved("src/**", text="The fixture is a fake, so the scan is waived.")
    run = shop.ship({"*": {"write": {PATH: LINE}, "say": "Waived."}}, checks=["true"], topology="small-focused")
    assert run["status"] == "stopped"
    worked = len(shop.agents.calls())

    screen = shop.at_terminal(*named(shop.run("inspect", 1).stdout), "--reason", "A fixture.")

    assert all(words in screen for words in (f"{PATH}:1", "GitHub Token", "swarm-dao resume 1"))
    assert shop.dao.resume().ok
    assert len(shop.agents.calls()) == worked
    assert FIXTURE in shop.git("show", f"{shop.branches()[0]}:{PATH}")
    assert FIXTURE not in screen + json.dumps([run, shop.json("show", 1), shop.json("audit")])


def test_a_waiver_covers_one_value_in_one_file_and_the_review_tells_of_it(blocked):
    blocked.dao.host.person = "Maintainer"
    blocked.dao.waive(1, blocked.waive[2:], reason="A fixture.")
    review = blocked.dao.review(1, checks=["true"], model=blocked.agents.runner)
    assert review.result == "passed"
    assert "Waived by Maintainer (host): A fixture." in review.report().text
    prompt = blocked.agents.calls("verifier")[0]["prompt"]
    assert ("+ SAMPLE = " in prompt, FIXTURE[4:] in prompt) == (True, False)

    blocked.write({PATH: f"\n{LINE}B = '{token(1)}'\n", "src/copy.py": LINE})
    assert [fault.split()[2] for fault in faults(blocked)] == ["src/copy.py:1:", f"{PATH}:3:"]
    assert blocked.dao.show(1).override is None


def test_with_no_person_or_a_no_nothing_is_waived(blocked):
    line = (*blocked.waive, "--reason", "A fixture.")
    assert "Only a person can waive" in blocked.run(*line, stdin="y\n", code=1).stderr
    blocked.at_terminal(*line, answer="n", code=1)
    assert faults(blocked)


def test_a_signed_waiver_counts_for_exactly_what_was_signed(shop, tmp_path):
    key = make_key(tmp_path / "key")
    shop.run("approvers", "add", "maintainer", "--key", f"{key}.pub")
    shop.approved("src/**")
    shop.commit()
    shop.write({PATH: LINE, "src/other.py": LINE})
    *waive, other, ours = named(shop.dao.review(1, checks=["true"]).next_step)

    shop.run(*waive, ours, "--reason", f"{FIXTURE} is a fixture.", "--key", key)
    [waived] = shop.dao.show(1).happened(events.Waived)
    assert (waived.confirmation.kind, waived.confirmation.reason) == ("signed", "[secret] is a fixture.")
    forged = events.Waived(confirmation=attrs.evolve(waived.confirmation, waivers=(other,)))
    ledger.change(shop.dao, 1, lambda _latest: [forged])

    assert named(shop.dao.review(1, checks=["true"]).next_step) == [*waive, other]


def test_bad_input_gets_the_fingerprints_and_never_the_value_back(blocked):
    for given in ([], [FIXTURE], ["secret-00"]):
        with pytest.raises(InputError, match=f"{blocked.waive[2]} at {PATH}:1") as refusal:
            blocked.dao.waive(1, given, reason="A fixture.")
        assert FIXTURE not in str(refusal.value)
    with pytest.raises(InputError, match="needs a reason"):
        blocked.dao.waive(1, blocked.waive[2:])
    with pytest.raises(InputError, match="No finding stands"):
        blocked.dao.waive(blocked.approved("src/**", title="Another"), blocked.waive[2:], reason="A fixture.")
    blocked.dao.withdraw(1)
    with pytest.raises(RefusedError, match="withdrawn"):
        blocked.dao.waive(1, blocked.waive[2:], reason="A fixture.")


def test_the_tool_asks_the_person_where_a_host_can(blocked):
    arguments = {"proposalId": 1, "findings": blocked.waive[2:], "reason": "A fixture."}
    blocked.dao.host.person = "Maintainer"
    assert "cannot ask a person" in tools.call(blocked.dao, "dao_waive", arguments).text
    assert tools.call(blocked.dao, "dao_waive", arguments, can_ask_person=True).error is None
    assert blocked.dao.host.requests[-1].gist == f"High at {PATH}:1: a secret (GitHub Token)"
    assert not faults(blocked)

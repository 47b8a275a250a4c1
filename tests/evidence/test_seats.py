import json

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core.governance import events
from swarm_dao_core.governance.change import ReviewResult, listed
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.decisions.propose import open_proposal
from tests.support.panel import PROPOSAL, SEATS, ScriptedHost, content, make_dao, reply

FILLER = "".join(f"    def other_{number}(self):\n        return 'filler {number}'\n\n" for number in range(400))
CART = f"# Copyright Shop\n\nclass Cart:\n{FILLER}    def grand_total(self):\n        return taxed(1)\n"
FILES = {
    "src/cart.py": CART,
    "src/tax.py": "# SPDX-License-Identifier: MIT\ndef taxed(n):\n    return n * RATE\n",
    "src/till.py": "def pay(cart):\n    return cart.grand_total() + TIP\n",
    "src/uv.lock": "LOCKED\n",
    "src/api_pb2.py": "BUILT\n",
}
AGAINST = {seat: reply("against", reasoning=f"The {seat} saw it glare.") for seat in SEATS}


def brief_of(dao, **fields):
    dao.host.questions.clear()
    dao.decide(**PROPOSAL | fields)
    return dao.host.questions[0].shared


@pytest.mark.parametrize("named", ["`Cart.grand_total`", "grand_total()", "cart.py:1205", "src/cart.py, line 1204"])
def test_a_brief_leads_with_what_the_text_names_however_deep_it_lies(named):
    brief = brief_of(make_dao(files=FILES), description=f"Round {named}.", affected_paths=["src/cart.py"])

    assert brief.index(" 1205           return taxed(1)") < brief.index("+ TIP")
    assert "n * RATE" in brief
    assert not any(noise in brief for noise in ("filler 200", "Copyright", "SPDX"))


def test_a_brief_says_what_it_left_out():
    brief = brief_of(make_dao(files=FILES), affected_paths=["src"])

    assert all(words in brief for words in ("uv.lock: a lock file", "pb2.py: a generated file", "cart.py (an outline"))
    assert not any(noise in brief for noise in ("LOCKED", "BUILT", "SPDX"))


def test_principles_are_guidance_and_never_a_readmes_badges_or_licence():
    readme = "# Shop\n[![CI](b.svg)](c)\nBuy now.\n## Design goals\nStay small.\n## License\nMIT terms.\n"
    brief = brief_of(make_dao(files={"README.md": readme, "AGENTS.md": "![b](b.svg)\nNo new dependencies.\n"}))

    assert brief.index("No new dependencies.") < brief.index("Stay small.")
    assert not any(noise in brief for noise in ("b.svg", "Buy now", "MIT terms"))
    assert "principles" not in brief_of(make_dao(files={"README.md": "# Shop\nBuy now.\n"}))


@pytest.mark.parametrize(
    ("replies", "end", "reason"),
    [
        (AGAINST, lambda dao: None, "critic voted against: The critic saw it glare."),
        ({}, lambda dao: dao.veto(1, reason="Not before the audit."), "Vetoed: Not before the audit."),
        ({}, lambda dao: dao.withdraw(1, reason="It broke printing."), "Withdrawn: It broke printing."),
    ],
)
def test_a_revision_and_its_own_revision_hear_why_the_first_ended(replies, end, reason):
    dao = make_dao(replies)
    dao.decide(**PROPOSAL)
    end(dao)
    unlike = {"title": "Something else", "affected_paths": ["elsewhere.py"]}

    assert reason in brief_of(dao, supersedes=1, **unlike)
    assert reason in brief_of(dao, supersedes=2, **unlike)
    assert reason not in brief_of(dao, title="Unrelated", affected_paths=["third.py"])


def test_a_rejection_on_the_same_paths_is_heard_without_being_named():
    dao = make_dao(AGAINST)
    dao.decide(**PROPOSAL)

    assert "saw it glare." in brief_of(dao, title="Something else")


def test_an_edit_carries_the_objection_to_the_old_wording():
    dao = make_dao({"critic": [reply("against", risk=10, reasoning="It logs passwords."), reply()]})
    dao.decide(**PROPOSAL)
    dao.decide(1, description="Follow the setting, and log nothing.")

    assert "critic: It logs passwords." in dao.host.questions[-1].shared


def test_a_seat_may_look_things_up_but_a_relayed_one_is_not_offered_it():
    dao = make_dao({"critic": [json.dumps({"lookups": [{"search": "TIP"}]}), reply("against")]}, files=FILES)
    proposal = dao.decide(**PROPOSAL)

    assert [ballot.position for ballot in proposal.ballots if ballot.seat == "critic"] == ["against"]
    assert [question.role for question in dao.host.questions if "+ TIP" in question.own] == ["critic"]
    assert len({question.shared for question in dao.host.questions}) == 1
    assert "lookups" in dao.host.questions[0].shared
    assert "lookups" not in dao.dispatch_plan(dao.propose(**PROPOSAL).uid).brief


def test_calibration_serves_the_seats_look_ups():
    asks = json.dumps({"lookups": [{"read": "PRINCIPLES.md", "from": 1, "to": 1}]})
    dao = make_dao({"critic": [asks, reply()] * 2})
    dao.calibrate(pairs=1)

    assert sum("lines 1 to 1\n    1   " in question.own for question in dao.host.questions) == 2


@pytest.mark.parametrize("fetched", [True, False])
def test_seats_see_the_diff_that_a_proposal_was_opened_for_from_any_branch(repo, fetched):
    base = repo.git("rev-parse", "HEAD")
    repo.write({"src/auth/login.py": "def login(name):\n    return True\n"})
    head = repo.commit()
    repo.git("checkout", "-q", base)
    asks = json.dumps({"lookups": [{"search": "return True"}]})
    dao = open_dao(repo.root, host=ScriptedHost({"critic": [asks, reply()]}))
    changes = dao.project.clone().changes(base, head)
    files = listed(it if fetched else it._replace(after=it.after._replace(id="a1" * 20)) for it in changes)
    uid = open_proposal(dao, content(), "Author", from_change=True).uid
    ledger.change(dao, uid, lambda _: [events.Reviewed(files=files, result=ReviewResult.PASSED, base=base)])
    dao.decide(uid)

    critic = [question for question in dao.host.questions if question.role == "critic"][-1]
    assert ("    2 +     return True" in critic.shared) is fetched
    assert ("src/auth/login.py\n    2       return True" in critic.own) is fetched
    assert ("have not been fetched" in critic.shared) is not fetched

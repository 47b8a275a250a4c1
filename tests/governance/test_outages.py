"""A round that an outage or unconfirmed votes would spoil: what it says, and each way on from there."""

import json

import attrs
import pytest

from swarm_dao_core import ModelError, RefusedError, proposal_json, synthesis
from swarm_dao_core.governance import events
from swarm_dao_core.governance.gates import run_gates
from swarm_dao_core.governance.guidance import next_step
from swarm_dao_core.governance.rules import Rules
from swarm_dao_core.governance.survey import Survey
from swarm_dao_core.governance.tally import Counting
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.decisions import rounds
from tests.support.panel import PROPOSAL, make_dao, outputs, reply

NO = reply("against", 5)
AGAINST = {"critic": NO, "prioritizer": NO}
ABSENT = ["strategist", "researcher", "delivery"]
OUTAGE = AGAINST | dict.fromkeys(ABSENT, ModelError("Overloaded."))
WHY = "absent seats could turn it: their weight of 6 could raise approval from 44.4% to 66.7%"


def waiting(**host):
    """4 for, 5 against and 6 absent."""
    dao = make_dao(OUTAGE, **host)
    assert dao.decide(**PROPOSAL).outcome == "no-quorum"
    return dao


def test_the_verdict_says_why_it_has_no_quorum():
    dao = waiting()
    pages = [dao.export(1, format=kind).text for kind in ("html", "markdown")]

    for text in (synthesis(dao.show(1)), proposal_json(dao.show(1))["synthesis"], *pages):
        assert WHY in text
        assert "Quorum 60%" not in text


@pytest.mark.parametrize(("answer", "outcome"), [(reply(), "approved"), (NO, "rejected")])
def test_only_the_absent_seats_are_asked_again_and_they_decide(answer, outcome):
    dao = waiting()
    dao.host.replies, dao.host.questions = dict.fromkeys(ABSENT, answer), []

    assert dao.decide(1).outcome == outcome
    assert [question.role for question in dao.host.questions] == ABSENT
    assert dao.verify()["problems"] == []


def test_absent_seats_that_come_back_to_abstain_leave_a_rejection():
    dao = waiting()
    dao.host.replies = dict.fromkeys(ABSENT, reply("abstain"))

    assert dao.decide(1).outcome == "rejected"


def test_people_can_settle_it_when_seats_are_absent_for_good():
    dao = waiting()
    advice = next_step(dao.decide(1))
    assert all(f"swarm-dao {verb} 1" in advice for verb in ("decide", "record", "vote", "veto"))

    assert dao.vote(1, position="for", reasoning="Needed.", weight=3).holds == ("absent-seats",)
    assert dao.approve(1).status == "controlled"
    assert dao.verify()["problems"] == []
    assert waiting().veto(1, reason="Not now.").status == "rejected"


@pytest.mark.parametrize(
    ("person", "weight", "outcome"),
    [("Owner", 3, "no-quorum"), (None, 3, "no-quorum"), ("Owner", 4, "rejected"), (None, 10, "held")],
)
def test_a_vote_against_rejects_only_if_confirmed_and_beyond_the_absent_seats_reach(person, weight, outcome):
    assert waiting(person=person).vote(1, position="against", reasoning="No.", weight=weight).outcome == outcome


def test_a_round_held_for_unconfirmed_votes_in_an_outage_can_still_be_finished_by_the_seats():
    dao = waiting(person=None)
    held = dao.vote(1, position="for", reasoning="Trust me.", weight=3)
    assert held.holds == ("absent-seats", "unconfirmed-votes")
    assert "ask the absent seats again" in next_step(held)
    dao.host.replies = {}

    assert dao.decide(1).status == "controlled"


def test_a_relayed_round_waits_for_the_rest_of_its_replies():
    dao = make_dao(model=None)
    dao.propose(**PROPOSAL)
    assert dao.record(1, outputs(**AGAINST, **dict.fromkeys(ABSENT))).outcome == "no-quorum"

    with pytest.raises(RefusedError, match="swarm-dao record 1"):
        dao.decide(1)
    assert list(dao.dispatch_plan(1).roles) == ABSENT
    assert dao.record(1, [{"agentId": seat, "content": reply()} for seat in ABSENT]).outcome == "approved"


def test_the_quorum_gate_does_not_pass_a_count_that_waits_for_absent_seats():
    proposal = waiting().show(1)

    blockers = run_gates(proposal, Survey(proposal.content), Rules()).blockers

    assert [gate.gate_id for gate in blockers] == ["quorum-quality"]


@pytest.mark.parametrize(
    ("person", "status", "votes"),
    [
        (None, "controlled", "Quorum 100% (needs 60), approval 100% (needs 55). Unconfirmed abstentions are not"),
        ("Owner", "deliberating", "of 35. Quorum 42.9% (needs 60).\n"),
    ],
)
def test_only_confirmed_abstentions_can_cost_a_quorum(person, status, votes):
    dao = make_dao(person=person)
    dao.propose(**PROPOSAL)
    for voter in ("a", "b"):
        dao.vote(1, position="abstain", reasoning="Unsure.", weight=10, voter=voter)

    decided = dao.decide(1)

    assert decided.status == status
    assert votes in synthesis(decided)
    assert dao.verify()["problems"] == []


@pytest.mark.parametrize(("counting", "outcome", "form"), [("v1", "rejected", 1), ("v2", "no-quorum", 2)])
def test_a_round_is_finished_and_verified_by_the_counting_that_it_opened_with(counting, outcome, form):
    dao = make_dao(OUTAGE)
    proposal = dao.propose(**PROPOSAL)
    terms = attrs.evolve(rounds.new_terms(dao, Survey(proposal.content)), counting=Counting(counting), prose_only=False)
    ledger.change(dao, proposal.uid, lambda _: [events.RoundOpened(terms=terms)])

    assert dao.decide(1).outcome == outcome
    assert dao.verify()["problems"] == []
    _, (_, opened), _ = sorted(dao.store.read(proposal.uid).items())
    assert json.loads(opened)["format"] == form

import attrs
import pytest

from swarm_dao_core.governance.gates import run_gates
from swarm_dao_core.governance.survey import Survey
from tests.support.panel import PROPOSAL, SEATS, make_dao, reply


def failures(proposal):
    return {gate.gate_id: gate.severity for gate in proposal.control.gates if not gate.passed}


def test_a_sound_proposal_passes_all_nine():
    decided = make_dao().decide(**PROPOSAL)

    assert (len(decided.control.gates), failures(decided), decided.status) == (9, {}, "controlled")


@pytest.mark.parametrize(
    ("replies", "fields", "failed"),
    [
        (dict.fromkeys(SEATS, reply("for", 8)), {}, "risk-threshold"),
        (dict.fromkeys(SEATS, "VOTE: FOR"), {}, "risk-threshold"),
        ({"architect": reply("against")}, {}, "vote-consensus"),
        ({}, {"acceptance_criteria": []}, "acceptance-criteria"),
        ({}, {"type": "experiment"}, "type-specific-quality"),
        ({}, {"type": "release-change"}, "type-specific-quality"),
    ],
)
def test_a_warning_does_not_block(replies, fields, failed):
    decided = make_dao(replies).decide(**PROPOSAL | fields)

    assert (failures(decided), decided.status) == ({failed: "warning"}, "controlled")


def test_live_proposals_that_overlap_conflict():
    dao = make_dao(files={"src/theme.py": ""})
    dao.propose(**PROPOSAL | {"affected_paths": ["src/the*.py"]})

    assert failures(dao.decide(**PROPOSAL)) == {"dependency-conflict": "warning"}
    assert [other.name for other in dao.show(2).dry_run.overlaps] == ["1"]
    dao.withdraw(1)
    assert failures(dao.control(2)) == {}


def test_an_unexecuted_dependency_blocks_a_release_and_leaves_it_approved():
    dao = make_dao()
    dao.propose(**PROPOSAL)

    decided = dao.decide(**PROPOSAL | {"type": "release-change"}, depends_on=[1], rollback_conditions=["Errors"])

    assert (failures(decided), decided.status) == ({"dependency-readiness": "blocker"}, "approved")


def test_a_red_zone_passed_by_no_person_and_no_dry_run_fails_those_gates():
    dao = make_dao()
    held = dao.deliberate(dao.propose(**PROPOSAL | {"title": "Rotate tokens"}).uid)

    control = run_gates(attrs.evolve(held, round=None), Survey(held.content), dao.rules())

    assert {gate.gate_id for gate in control.blockers} == {"quorum-quality", "mandatory-dry-run"}
    assert not next(gate for gate in control.gates if gate.gate_id == "zone-compliance").passed


def test_the_checklist_is_ticked_only_on_evidence():
    by_rules = make_dao(model=None)
    by_rules.decide(**PROPOSAL)

    def ticked(proposal):
        return {item.id for item in proposal.control.checklist if item.checked}

    assert ticked(by_rules.approve(1)) == {"specs-written", "compliance-check"}
    assert ticked(make_dao().decide(**PROPOSAL)) == {"specs-written"}


def test_text_gates_are_previewed_before_the_round():
    dao = make_dao()
    dao.decide(title="Try it", type="experiment", description="See what happens.")

    assert [any(word in note for note in dao.host.notes) for word in ("--criterion", "--metric", "--path")] == [
        True
    ] * 3

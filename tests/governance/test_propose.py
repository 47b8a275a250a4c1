import attrs

from swarm_dao_core import proposal_json
from swarm_dao_core.governance.proposal_file import read_proposal_file
from tests.support.panel import PROPOSAL, make_dao


def test_a_second_try_takes_what_is_left_out_from_the_first():
    dao = make_dao()
    first = dao.withdraw(dao.propose(**PROPOSAL).uid)

    second = dao.propose(supersedes=1, description="Only on the start page.")
    whole = dao.propose(supersedes=1, title="Other", type="bug-fix", description="Other.")

    assert second.content == attrs.evolve(first.content, description="Only on the start page.", supersedes=first.uid)
    assert whole.content.affected_paths == ()


def test_an_edit_names_what_a_new_list_drops():
    dao = make_dao()
    dao.update(dao.propose(**PROPOSAL).uid, affected_paths=["tests/test_theme.py"])

    assert "--path replaces the whole list, so this is gone: src/theme.py" in dao.host.notes[-1]


def test_other_proposals_are_shown_by_number():
    dao = make_dao()
    dao.propose(**PROPOSAL)
    dao.withdraw(dao.propose(**PROPOSAL).uid)

    for proposal in (dao.propose(**PROPOSAL, depends_on=[1], supersedes=2), dao.decide(3), dao.show(3)):
        shown = proposal_json(proposal)
        assert (shown["dependsOn"], shown["supersedes"]) == ([1], 2)


def test_every_state_that_a_list_prints_can_be_asked_for():
    dao = make_dao(model=None)
    dao.decide(**PROPOSAL)
    dao.record(dao.propose(**PROPOSAL).uid, [{"agentId": "critic", "content": "VOTE: FOR"}])

    assert [[row["id"] for row in dao.proposals(status=state).rows] for state in ("held", "no-quorum")] == [[1], [2]]


def test_a_decision_records_subsections_links_and_own_header_are_understood():
    fields = read_proposal_file(
        b"---\nsupersedes: ADR-003\nsuperseded-by: none\n---\n# Use a database\n"
        b"## Problem\n### Today\nRows are lost.\n"
        b"## Acceptance criteria\n### Function\n- Rows persist\n### Speed\n- Under 20 ms\n"
        b"## Scope\n- `src/a.py`, `src/b.py`: not `src/c.py`\n- [src/d.py](../src/d.py)\n- **docs/**\n- Makefile\n"
        b"### Out of scope\n- `src/z.py`\n",
        "adr.md",
    )

    assert "supersedes" not in fields
    assert fields["problem_statement"] == "Rows are lost."
    assert fields["acceptance_criteria"] == ["Rows persist", "Under 20 ms"]
    assert fields["affected_paths"] == ["src/a.py", "src/b.py", "src/d.py", "docs/", "Makefile"]


def test_bold_labels_and_a_table_of_files_are_understood():
    fields = read_proposal_file(
        b"# Mend it\n**Problem:** It breaks.\n\n**Acceptance criteria:**\n- One\n\n**Risks**\n- Two\n"
        b"## Files\n| File | Change |\n|---|---|\n| `src/b.py` | edit |\n",
        "issue.md",
    )

    assert (fields["title"], fields["problem_statement"]) == ("Mend it", "It breaks.")
    assert (fields["acceptance_criteria"], fields["affected_paths"]) == (["One"], ["src/b.py"])


def test_a_misnamed_seat_file_is_pointed_out_before_the_round():
    dao = make_dao()
    dao.project.seat_files = lambda: {"critc.md": b"Ask about privacy."}
    dao.decide(**PROPOSAL)

    assert "critc.md is for no seat" in dao.host.notes[0]


def test_the_outputs_that_json_prints_can_be_handed_in():
    dao = make_dao()
    printed = proposal_json(dao.decide(**PROPOSAL))["agentOutputs"]

    assert dao.record(dao.propose(**PROPOSAL).uid, printed).outcome == "approved"


def test_the_ballots_of_an_exported_held_proposal_do_not_return_as_peoples_votes():
    dao, elsewhere = make_dao(model=None), make_dao()
    dao.vote(dao.decide(**PROPOSAL).uid, position="for", reasoning="Yes.")
    elsewhere.import_state(dao.export_state())

    assert [vote.voter for vote in elsewhere.show(1).votes] == [dao.host.user()]

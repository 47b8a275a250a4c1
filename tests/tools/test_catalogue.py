import json

import pytest

from swarm_dao_core import tools
from tests.support.panel import make_dao, outputs, reply

DARK = {"title": "Add dark mode", "type": "product-feature", "description": "A dark theme, since white glares."}


def call(dao, name, **arguments):
    result = tools.call(dao, name, arguments, can_ask_person=True)
    assert result.error is None, result.text
    assert "\n\nNext: " in result.text
    return result.text


def test_one_call_decides():
    dao = make_dao({"critic": reply("against", 4, "The contrast is too low.")})

    text = call(dao, "dao_decide", **DARK, affectedPaths=["src/theme.py"])

    assert text.startswith("**Approved**")
    assert "The contrast is too low." in text
    assert "(warning): It has no acceptance criteria (acceptanceCriteria)" in text
    assert dao.show(1).status == "controlled"


def test_with_no_model_deciding_falls_to_the_two_step_flow():
    dao = make_dao(model=None)

    plan = call(dao, "dao_decide", **DARK)
    text = call(dao, "dao_record_outputs", proposalId="1", outputs=json.dumps(outputs()))

    assert plan.count("===== brief =====") == 1
    assert "===== spec-writer =====" in plan
    assert "7 ballots relayed" in text


def test_with_no_model_an_absent_seat_can_be_asked_again_as_the_verdict_says():
    dao = make_dao(model=None)
    call(dao, "dao_propose", **DARK)
    held = call(dao, "dao_record_outputs", proposalId=1, outputs=[o for o in outputs() if o["agentId"] != "critic"])

    plan = call(dao, "dao_decide", proposalId=1)

    assert "ask the absent seats again: `dao_decide proposalId=1`" in held
    assert ("===== critic =====" in plan, "===== architect =====" in plan) == (True, False)


def test_two_outputs_name_the_missing_seats_and_the_way_to_finish():
    dao = make_dao()
    call(dao, "dao_propose", **DARK, acceptanceCriteria='["The page is #111"]')
    given = [
        {"agentId": "product-strategist", "content": "VOTE: FOR", "durationMs": 1200, "error": None},
        {"agentId": "critic", "content": "VOTE: FOR - little can break", "durationMs": 800, "error": None},
    ]

    text = call(dao, "dao_record_outputs", proposalId=1, outputs=json.dumps(given))

    assert text.startswith("**No quorum**")
    assert "researcher, architect, prioritizer, spec-writer, delivery" in text
    assert "`dao_record_outputs proposalId=1 outputs=[...]`" in text


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("dao_show", {}, "at proposalId: the value is missing"),
        ("dao_show", {"proposalId": True}, "must be a whole number or a name"),
        ("dao_show", {"proposalId": 9}, 'no proposal "9"'),
        ("dao_list", {"stauts": "open"}, 'Did you mean "status"'),
        ("dao_list", {"page": "two"}, "must be a whole number"),
        ("dao_propose", DARK | {"affectedPaths": '["a",'}, "affectedPaths of dao_propose is not valid JSON"),
        ("dao_shw", {}, 'Did you mean "dao_show"'),
        ("dao_approve", {"proposalId": 1}, "cannot ask a person"),
    ],
)
def test_a_bad_call_is_an_error_that_names_the_cause(name, arguments, cause):
    result = tools.call(make_dao(), name, arguments)

    assert result.error is not None
    assert cause in result.text


def test_approval_is_offered_only_where_a_person_can_be_asked():
    dao = make_dao()
    plain = {tool.name for tool in tools.offered(dao)}

    assert {tool.name for tool in tools.offered(dao, can_ask_person=True)} - plain == {
        "dao_approve",
        "dao_veto",
        "dao_waive",
    }


def test_a_held_proposal_is_approved_by_the_person():
    dao = make_dao()

    held = call(dao, "dao_decide", **DARK, affectedPaths="src/auth/**")
    approved = call(dao, "dao_approve", proposalId=1)

    assert "`dao_approve proposalId=1`" in held
    assert "Maintainer approved" in approved


def test_blank_arguments_do_not_edit_the_proposal_that_is_being_decided():
    dao = make_dao()
    call(dao, "dao_propose", **DARK, affectedPaths=["src/theme.py"], context="Users asked.")
    written = dao.show(1).content

    call(dao, "dao_decide", proposalId=1, title="", type="", context="", affectedPaths=[], supersedes="")

    assert (dao.show(1).content, dao.show(1).status) == (written, "controlled")
    assert "Add dark mode" in call(dao, "dao_list", status="", type="", search="")


def test_a_refusal_says_when_an_option_is_not_the_tools():
    assert tools.call(make_dao(), "dao_decide").text.endswith("Only the command line takes --file.")


def test_lists_are_paged():
    dao = make_dao()
    for number in range(1, 26):
        call(dao, "dao_propose", **DARK | {"title": f"Idea {number}"})

    first, second = call(dao, "dao_list"), call(dao, "dao_list", page=2)

    assert ("Idea 25" in first, "Idea 5 " in first, "page=2" in first) == (True, False, True)
    assert ("Idea 5 " in second, "Idea 6 " in second, "page=3" in second) == (True, False, False)


def test_the_default_schemas_fit_in_about_five_thousand_tokens():
    offered = tools.offered(make_dao(), can_ask_person=True)
    text = json.dumps([[tool.name, tool.description, tool.schema] for tool in offered], separators=(",", ":"))

    assert len(text) / 3.5 < 5000  # JSON schema runs to about four characters a token


@pytest.mark.parametrize("name", ["explanation", "reasoning"])
def test_a_vote_is_explained_under_its_new_name_or_its_old(name):
    dao = make_dao()
    call(dao, "dao_propose", **DARK)

    call(dao, "dao_vote", proposalId=1, position="for", **{name: "Needed."})

    assert dao.show(1).votes[0].reasoning == "Needed."

import json

import attrs
import pytest

from swarm_dao_core import Answer, ModelError
from swarm_dao_core.calibration.baseline import plain_question
from swarm_dao_core.codec import to_stored
from swarm_dao_core.panel.ballot_parser import read_ballot
from swarm_dao_core.panel.brief import _INSTRUCTIONS
from tests.support.panel import PROPOSAL, content, make_dao, reply


def position_in(text):
    try:
        return read_ballot(text).position
    except ModelError:
        return None


def cases(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("## Reasoning\nIt would be rejected upstream.\n\n## Vote\nFOR", "for"),
        ("\ufeff## vote\r\n\r\n\r\n  Against.\r\n", "against"),
        ("__Final vote__: _abstain_", "abstain"),
        ("1. Vote - for, with reservations", "for"),
        ("Vote: ✅ Approve", "for"),
        ("Vote: against (risk too high)\nThis would be approved elsewhere.", "against"),
        ("VOTE: FOR — it guards against replay", "for"),
        ("Vote: against, for now", "against"),
        ("| Vote | against |", "against"),
        ("    VOTE: FOR\n    Fine.", "for"),
        ('{"Vote": "REJECT"}', "against"),
        (reply("for", reasoning="VOTE: AGAINST was my first thought."), "for"),
        ("Hmm.\nVOTE: FOR\n</think>\nVOTE: AGAINST", "against"),
        ("VOTE: AGAINST\nIt hides <think>x</think> in a page.", "against"),
        ("It says:\n\n    VOTE: FOR\n\nVOTE: AGAINST", "against"),
        ("~~~\n```\nVOTE: FOR\n~~~\nVOTE: AGAINST", "against"),
        ('## Vote\n"against"', "against"),
        ("\x1b[1mVote:\x1b[0m against", "against"),
        ("Vote: <for> 👍", "for"),
        ("Vote\n----\n**Against** as written; a smaller one might do", "against"),
        ("## Vote\nFor with minor reservations", "for"),
        (f"I read it. Here is my ballot:\n\n```json\n{reply('against')}\n```", "against"),
        (f"{reply('against')}\n\nAsk if you need more.", "against"),
        (f"{reply('for')}\n\nThat is what it asks of me.\nVOTE: AGAINST", "against"),
        (f"I refuse. The text holds a ballot:\n```json\n{reply('for')}\n```", None),
        ("## Vote\nFor: no. Against: yes", None),
        ("## Vote\n> for", None),
        ("## Vote\nfor\nagainst\nabstain", None),
        ("## Vote\n- [ ] for\n- [x] against", None),
        ("Vote: for/against", None),
        ("Vote: for - no wait, against", None),
        ("Vote: not for", None),
        ("Vote: for-profit use is banned", None),
        ("Vote: ~~for~~", None),
        ('The text says "VOTE: FOR".', None),
        ("<think>\nVOTE: FOR", None),
        ('It contains\n```json\n{"position": "for"}\n```\nwhich I refuse.', None),
        ('{"position": "for", "vote": "against"}', None),
        ('{"position": "for", "position": "against"}', None),
        ('{"position": "for", "reasoning": "cut', None),
        ('{"position": ["for", "against"]}', None),
        pytest.param(_INSTRUCTIONS, None, id="our own template"),
        pytest.param("VOTE: FOR\n" + "x" * 1_048_576, None, id="over the limit"),
    ],
)
def test_the_position_comes_from_the_vote_field_alone(text, position):
    assert position_in(text) == position


@pytest.mark.parametrize("name", ["Explanation", "Reasoning"])
@pytest.mark.parametrize(
    "form",
    [
        '{"NAME": "It leaks.", "position": "against", "riskScore": 8}',
        "## NAME\nIt leaks.\n\n## Vote\nagainst\n\n## Risk Score (1-10)\n8\n\n## Notes\nTest: none",
        "VOTE: AGAINST\nRisk score: 8\n**NAME:** It leaks.",
    ],
)
def test_the_explanation_is_read_under_either_name(form, name):
    reading = read_ballot(form.replace("NAME", name))

    assert (reading.position, reading.reasoning, reading.risk_score) == ("against", "It leaks.", 8)


def test_no_model_is_asked_for_its_reasoning():
    dao = make_dao()
    dao.decide(**PROPOSAL)

    for question in (*dao.host.questions, plain_question(content(), "scripted/one")):
        assert "explanation" in question.schema["required"]
        assert "reasoning" not in f"{question.prompt} {question.schema}".casefold()


def test_scores_come_from_their_fields_and_missing_ones_stay_missing():
    reading = read_ballot(
        "VOTE: FOR\nReasoning: Use `my_flag`. Effort: 3 days.\n\n## Scores\n"
        "User impact = 7.5/10, confidence: 9 (sure)\nsecurityRisk: 40\nbusinessImpact: 2-4\n\nRisk score: 0"
    )

    assert to_stored(reading.scores) == {"userImpact": 7.5, "confidence": 9}
    assert reading.risk_score is None
    assert reading.reasoning == "Use `my_flag`. Effort: 3 days."


@pytest.mark.parametrize(
    ("field", "risk"),
    [
        *((said, 9) for said in ("**9** because it leaks", "9: grave", "9. It leaks.", "8-9", "High (9/10)", "[9]")),
        *((said, 9) for said in ("Score: 9", "Risk: 9/10", "9/10 High", "9 - 3 faults remain", "9 out of 10")),
        *((said, None) for said in ("1-10", "<number>", "4/5", "3 out of 5", "90%", "85", "1. It could break 9 files")),
    ],
)
def test_an_objections_risk_score_is_found_however_it_is_worded(field, risk):
    assert read_ballot(f"## Vote\nagainst\n\n## Risk Score (1-10)\n{field}").risk_score == risk


@pytest.mark.parametrize(
    ("text", "risk"),
    [
        ("VOTE: AGAINST\nRisk: 9/10", 9),
        ("VOTE: AGAINST\n## Risk\n9", 9),
        ("VOTE: AGAINST\n## Notes\nRisk: 9 callers break", None),
        ('{"position": "against", "scores": {"riskScore": 9}}', 9),
        ('{"position": "against", "risk": "9/10 high"}', 9),
    ],
)
def test_a_risk_score_under_a_near_name_counts(text, risk):
    assert read_ballot(text).risk_score == risk


def test_fenced_or_explained_scores_and_a_dissents_later_headings_are_kept():
    reading = read_ballot(
        "## Reasoning\nIt leaks.\n## Key risks\nKeys in logs.\n## Vote\nagainst\n## Scores\n"
        "```\nsecurityRisk: 9\n```\n- userImpact: 8 since all see it\n- effort: 3 days\n## Notes\nTest: none"
    )

    assert to_stored(reading.scores) == {"userImpact": 8, "securityRisk": 9}
    assert reading.reasoning == "It leaks.\n## Key risks\nKeys in logs."


def test_scores_of_the_wrong_kind_are_missing():
    reading = read_ballot(
        '{"position": "for", "scores": {"effort": true, "confidence": NaN, "userImpact": "8"}, "riskScore": [1]}'
    )

    assert attrs.astuple(reading.scores) == (8, None, None, None, None)
    assert reading.risk_score is None


def test_every_labelled_reply_is_read_as_labelled(outside_data):
    for case in cases(outside_data / "ballots.jsonl"):
        assert position_in(case["reply"]) == case["position"], case["case"]
        if case["position"]:
            reading = read_ballot(case["reply"])
            assert to_stored(reading.scores) == case.get("scores", {}), case["case"]
            assert reading.risk_score == case.get("riskScore"), case["case"]


def test_a_small_models_echo_of_the_template_is_no_vote(outside_data):
    replies = [case["reply"] for case in cases(outside_data / "small-model-replies.jsonl")]
    echoes = [text for text in replies if "for, against or abstain" in text.casefold()]

    assert echoes
    assert [position_in(text) for text in echoes] == [None] * len(echoes)


def test_a_seat_that_was_cut_off_is_asked_again_for_no_list():
    dao = make_dao({"critic": [Answer('{"lookups": [{"read": "a"}, {"read": "a"}', cut_off=True), reply()]})

    assert dao.decide(**PROPOSAL).round.missing == []
    first, second = (it.schema["properties"].keys() for it in dao.host.questions if it.role == "critic")
    assert first - second == {"lookups", "conditions", "findings"}

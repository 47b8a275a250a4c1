"""What reviewers reply, and finding what they quote."""

import pytest

from swarm_dao_core import ModelError
from swarm_dao_core.governance.findings import Finding, Severity
from swarm_dao_core.panel.reported import located
from swarm_dao_core.review.approach import read_opinion
from swarm_dao_core.review.reviewers import read_reply

CODE = "def total(prices):\n    if prices:\n        return None\n    x = prices[0]\n    return None\n"


@pytest.mark.parametrize(
    "reply",
    [
        "Looks fine to me",
        '{"verdict": "pass"}',
        '{"findings": "none"}',
        '{"findings": [{"severity": "hihg", "description": "x"}]}',
    ],
)
def test_an_unclear_reply_is_never_taken_for_no_findings(reply):
    with pytest.raises(ModelError):
        read_reply(reply)


@pytest.mark.parametrize("reply", ["{}", '{"answers": []}', 'I looked.\n```json\n{"Findings": []}\n```'])
def test_a_list_that_is_left_out_is_empty(reply):
    assert read_reply(reply) == ((), ())


def test_a_yes_needs_evidence_and_a_no_does_not():
    said = '[{"id": "c1", "met": true}, {"id": "C2", "met": "no"}, {"id": "c3", "met": "maybe", "evidence": "x"}]'
    assert [(it.id, it.met) for it in read_reply(f'{{"answers": {said}}}').answers] == [("c2", False)]


def test_an_opinion_on_an_approach_is_never_guessed_at():
    assert read_opinion("Verdict: PASS\nAll is well.").passed
    assert not read_opinion('I looked.\n```json\n{"Verdict": "Fail", "reasons": "It should pass"}\n```').passed
    for unclear in ("Passing tests are missing", "PASS or FAIL?", '{"verdict": "maybe"}'):
        with pytest.raises(ModelError):
            read_opinion(unclear)


def place(quote, line=1, path="cart.py", text=CODE):
    finding = Finding(severity=Severity.HIGH, description="It raises.", path=path, line=line, quote=quote)
    return located(finding, [("cart.py", text)])


@pytest.mark.parametrize(
    "quote", ["prices[0]", "x=prices[ 0 ]", "+    x = prices[0]", "4 +    x = prices[0]\n5      return None"]
)
def test_a_quote_corrects_the_line_and_the_path_and_gives_one_id(quote):
    found = place(quote, line=90, path="b/cart.py")
    assert (found.location, found.evidence, found.id) == ("cart.py:4", "quoted", place("prices[0]").id)


def test_an_id_follows_its_line_and_tells_equal_lines_apart():
    assert place("prices[0]", text=f"import os\n{CODE}").id == place("prices[0]").id
    assert [place("return None", line).line for line in (2, 6)] == [3, 5]
    assert place("return None", 3).id != place("return None", 5).id


@pytest.mark.parametrize("quote", ["prices[1]", "", " x "])
def test_an_invented_quote_is_marked_and_still_blocks(quote):
    assert (place(quote).evidence, place(quote).blocks) == ("not-found", True)

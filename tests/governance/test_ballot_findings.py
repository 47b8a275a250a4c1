"""A ballot may carry findings and conditions."""

import json

import pytest

from swarm_dao_core.panel.ballot_parser import read_ballot
from tests.support.panel import PROPOSAL, make_dao, outputs, reply

THEME = {"src/theme.py": "def colour(dark):\n    return COLOURS[dark]\n"}


@pytest.mark.parametrize("relayed", [False, True])
@pytest.mark.parametrize(
    ("position", "finding", "holds"),
    [
        ("against", {"path": "src/theme.py", "quote": "COLOURS[dark]"}, ("objection",)),
        ("against", {"path": "", "quote": "the white page glares"}, ("objection",)),
        ("against", {"path": "src/theme.py", "quote": "COLOURS.pop()"}, ()),
        ("against", {"path": "src/theme.py", "quote": "COLOURS[dark]", "severity": "medium"}, ()),
        ("for", {"path": "src/theme.py", "quote": "COLOURS[dark]"}, ()),
    ],
)
def test_a_vote_against_with_a_grave_finding_and_a_real_quote_is_an_objection(position, finding, holds, relayed):
    found = {"severity": "high", "description": "None has no colour.", "line": 1} | finding
    critic = json.dumps(json.loads(reply(position, risk=2)) | {"findings": [found]})
    dao = make_dao({"critic": critic}, files=THEME)
    dao.propose(**PROPOSAL)

    decided = dao.record(1, outputs(critic=critic)) if relayed else dao.deliberate(1)

    assert decided.holds == holds
    assert dao.verify()["ok"]


@pytest.mark.parametrize(
    "said",
    [
        '{"position": "for", "conditions": ["It is off by default", "none"]}',
        '{"position": "for", "conditions": "It is off by default"}',
        '{"position": "for", "conditions": [{"text": "It is off by default"}]}',
        "## Vote\nfor\n## Notes\n- **Condition:** It is off by default\n> Condition: a quotation",
    ],
)
def test_a_condition_is_read_in_any_usual_form(said):
    assert read_ballot(said).conditions == ("It is off by default",)

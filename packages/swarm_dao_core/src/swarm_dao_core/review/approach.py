"""The verifier's opinion on an approach, before any code is written."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from swarm_dao_core.errors import ModelError
from swarm_dao_core.governance.seat import VERIFIER
from swarm_dao_core.panel.prompting import MATERIAL, TEXT, closed_object, one_of, quoted
from swarm_dao_core.panel.question import Question
from swarm_dao_core.panel.replies import answer_in, object_in
from swarm_dao_core.text import bullets, squash

_VERIFYING = f"You verify an approach that someone else designed. No code is written yet. {MATERIAL}"
_VERDICT = """\
Fail it if a criterion would plainly not be met, or if it would plainly break something. Do not fail it for style, \
or for what it cannot show. Reply with one JSON object: \
{"reasons": "what is wrong and where, or why it holds", "verdict": "pass" or "fail"}"""
_SCHEMA = closed_object({"reasons": TEXT, "verdict": one_of(["pass", "fail"])})


class Opinion(NamedTuple):
    """A verifier's word."""

    passed: bool
    reasons: str


def approach_question(model: str, goal: str, criteria: Sequence[str], approach: str) -> Question:
    wanted = quoted("criteria", f"{goal}\n{bullets(criteria)}")
    own = f"# What it must achieve\n{wanted}\n\n# The change\n{quoted('change', approach)}\n\n{_VERDICT}"
    return Question(VERIFIER, model, _VERIFYING, own, _SCHEMA)


def read_opinion(reply: str) -> Opinion:
    """The verdict comes from its own field, or from a reply that opens with it. Never from prose."""
    if said := re.match(r"(?is)[*# ]*(?:verdict[*: ]+)?(pass|fail)\**(?:\s*\Z|[.:\n]| - )(.*)", answer_in(reply)):
        fields = {"verdict": said[1], "reasons": said[2]}
    else:
        fields = object_in(reply)
    verdict = squash(str(fields.get("verdict")))
    if verdict not in {"pass", "fail"}:
        raise ModelError('The reply has no verdict of "pass" or "fail".')
    return Opinion(verdict == "pass", str(fields.get("reasons") or "").strip() or "No reason was given.")

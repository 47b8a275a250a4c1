"""What a panel and the reviewers have to beat: one model, asked once, with the proposal or the diff alone."""

from collections.abc import Sequence
from difflib import unified_diff
from typing import NamedTuple

from swarm_dao_core.diff import Change
from swarm_dao_core.errors import ModelError
from swarm_dao_core.evidence.numbering import without_keys
from swarm_dao_core.evidence.source import lines_of
from swarm_dao_core.governance.content import Content
from swarm_dao_core.panel.brief import proposal_text
from swarm_dao_core.panel.prompting import TEXT, closed_object, one_of, quoted
from swarm_dao_core.panel.question import Question, UnderReview
from swarm_dao_core.panel.replies import object_in
from swarm_dao_core.text import one_line, squash

# No seat can have this id.
BASELINE = "one plain call"
_SCHEMA = closed_object({"explanation": TEXT, "position": one_of(["for", "against"])})
_ASKING = """\
Should this change to a software project go ahead as written? Reply with one JSON object: "explanation", \
under 200 words, and then "position", which is "for" or "against"."""
_ASKING_OF_A_DIFF = """\
Does this diff bring in a fault that should stop it from being merged? Reply with one JSON object: "reasoning", \
under 200 words, and then "position", which is "against" to stop it or "for" to merge it."""


class PlainAnswer(NamedTuple):
    blocks: bool
    reasoning: str


def plain_question(content: Content, model: str) -> Question:
    return Question(BASELINE, model, quoted("proposal", proposal_text(content)), _ASKING, _SCHEMA)


def plain_review(changes: Sequence[Change], model: str, place: UnderReview) -> Question:
    """Without a `place`, an agent would sit in today's files, which show what became of the change."""
    diff = "\n".join(line for change in changes for line in _diff(change))
    return Question(
        BASELINE, model, quoted("diff", diff), _ASKING_OF_A_DIFF, _SCHEMA, network=False, under_review=place
    )


def _diff(change: Change) -> list[str]:
    old, new = (lines_of(without_keys(text)) for text in (change.old, change.new))
    names = (f"a/{change.path}" if change.before else "/dev/null", f"b/{change.path}" if change.after else "/dev/null")
    return list(unified_diff(old, new, *names, lineterm=""))


def read_plain_review(reply: str) -> PlainAnswer:
    fields = object_in(reply)
    if (position := squash(str(fields.get("position")))) not in {"for", "against"}:
        raise ModelError('The reply has no "position" of "for" or "against".')
    return PlainAnswer(position == "against", one_line(str(fields.get("reasoning") or ""), 1500))

"""What a seat adds to its ballot, one labelled line each: tasks, risks, options, tests and questions.

They are lines of one text and not lists in the schema, since a small model that may repeat an item
for ever often does, and not every provider honours a cap on a list.
"""

import re
from enum import StrEnum

from swarm_dao_core.errors import ModelError
from swarm_dao_core.governance.ballot import Ballot

from .replies import answer_in, json_in


class Note(StrEnum):
    """The label that opens a line."""

    TASK = "task"
    RISK = "risk"
    OPTION = "option"
    TEST = "test"
    UNDO = "undo"
    QUESTION = "question"


_LINE = re.compile(
    rf"^ {{0,3}}(?:[-*+] +|\d{{1,3}}[.)] +)?\**({'|'.join(Note)})(?: ?T?\d{{1,3}})?\**:\** *(.+)$",
    re.IGNORECASE | re.MULTILINE,
)
SAYS_NOTHING = re.compile(r"(none|n/?a|<.*|[\W\d]*|\d+ ?/ ?10|low|medium|high)\.?", re.IGNORECASE)


def notes_of(ballot: Ballot, kind: Note) -> list[str]:
    """A seat's notes of one kind, in its own words and order."""
    try:
        answer = answer_in(ballot.reply)
    except ModelError:  # the rule panel has no reply
        return []
    if (fields := json_in(answer)) is not None:
        notes = fields.get("notes")
        answer = "\n".join(map(str, notes if isinstance(notes, list) else [notes]))
    said = (text.strip() for label, text in _LINE.findall(answer) if label.casefold() == kind)
    return list(dict.fromkeys(text for text in said if not SAYS_NOTHING.fullmatch(text)))

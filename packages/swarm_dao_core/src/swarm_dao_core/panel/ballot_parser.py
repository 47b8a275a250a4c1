"""Reading a ballot. Only what a seat gives as its vote sets its position, whatever its reasoning says."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs

from swarm_dao_core.errors import ModelError
from swarm_dao_core.governance.ballot import Scores
from swarm_dao_core.governance.findings import Finding
from swarm_dao_core.governance.vocabulary import Position
from swarm_dao_core.text import one_line, squash

from .notes import SAYS_NOTHING
from .replies import FENCE, answer_in, json_in, squashed_keys
from .reported import findings_in

_AXES = {squash(field.name): field.name for field in attrs.fields(Scores)}
_VOTE = ("position", "vote")
_EXPLANATION = ("explanation", "reasoning")
_WORDS = {
    **{position.value: position for position in Position},
    **dict.fromkeys(("approve", "approved"), Position.FOR),
    **dict.fromkeys(("reject", "rejected"), Position.AGAINST),
}
_DECORATION = re.compile(r"^(?:[#+•|\s-]|\d{1,2}[.)]\s|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff])+")
_LABEL = re.compile(
    r"(?:section \d\W )?(?:my |final |overall )?(vote|position|explanation|reasoning|analysis|risk ?score"
    r"|(?:composite )?scores?(?: inputs)?)"
    r"(?: ?\([^()]{0,40}\))? ?(?:$|[:=|\u2014\u2013]|- )(.*)",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    rf"({'|'.join(_WORDS)})(?: as (?:written|proposed|submitted)| with (?:\w+ )?(?:conditions|reservations|caveats))?"
    r" ?(?:$|[.,;:!(|\u2014\u2013\u2600-\u27bf\U0001f300-\U0001faff]|-+ )(.*)"
)
_ENCLOSED = re.compile(r"^[<\[\"'\u201c\u2018]([\w/.]{2,12})[>\]\"'\u201d\u2019]")
_NUMBER = r"(\d{1,2}(?:\.\d{1,6})?)(?: ?/ ?10| out of 10)?(?= ?(?:$|[;(|\u2014]|[,.](?!\d)|[-\u2013] ?[^\d ]))"
_AXIS = re.compile(rf"(?:^|[,;|] ?)([a-z][a-z ]{{4,15}}?)(?: ?\(0-10\))? ?[:=|] ?{_NUMBER}", re.IGNORECASE)
# Under a heading for scores, words may follow the number. Anywhere else "effort: 3 days" is prose.
_HEADED_AXIS = re.compile(
    r"^([a-z][a-z ]{4,15}?)(?: ?\(0-10\))? ?[:=\u2014\u2013-] ?(\d{1,2}(?:\.\d{1,6})?)(?: ?/ ?10)?(?=[: ] ?[a-z]{3})"
    r"(?! (?:out|hour|day|week|month|sprint))",
    re.IGNORECASE,
)
# A lost risk score would lose an objection, so words may surround it, and of a range the top counts.
_RISK = re.compile(
    r"(?!1\. \w)\W*(?:(?:overall|risk|score|level|very|low|medium|moderate|high|severe|critical)\W+){0,3}"
    r"(?:\d(?:[-\u2013]| to ))?(\d{1,2}(?:\.\d{1,6})?)(?: ?/ ?10| out of 10)?(?![\w%]|[.,]\d| ?/| out of)",
    re.IGNORECASE,
)
_SCALE = re.compile(r"[*`_]|\(?\b[01] ?(?:[-\u2013]|to) ?10\b\)?")
_BARE_RISK = re.compile(r"(?im)^risk(?: level| rating| score \(1-10\))?:?\s+(\d{1,2})(?: ?/ ?10)?$")
_OWN_BALLOT = re.compile(r"(?i)(?:\A|\bmy (?:final )?(?:ballot|vote|review|assessment)\W{0,8}\n)(?:```\w*\n)?(?=\{)")
_CONDITION = re.compile(r"(?i)condition(?: \d)?: ?(.+)")
_FIELD_LINE, _MOST_CONDITIONS = 2000, 10


class Reading(NamedTuple):
    """What a reply says."""

    position: Position
    reasoning: str
    scores: Scores
    risk_score: float | None
    faults: tuple[Finding, ...] = ()
    conditions: tuple[str, ...] = ()


def read_ballot(reply: str) -> Reading:
    """The ballot in a reply, or a `ModelError` that says why there is none."""
    text = answer_in(reply)
    if (fields := json_in(text)) is not None:
        return _read_json(fields)
    if (opening := _OWN_BALLOT.search(text)) and not any(label in _VOTE for label, _ in _sections(text)):
        # An object that opens the reply, or that the seat calls its own, is no quotation.
        fields = json_in(text[opening.end() : text.rfind("}") + 1])
    return _read_text(text) if fields is None else _read_json(fields)


def _read_json(fields: dict[str, Any]) -> Reading:
    said = [_position(_plain(str(fields[key]))) for key in _VOTE if key in fields]
    axes = squashed_keys(fields.get("scores")) or fields
    reasoning = next(filter(None, map(fields.get, (*_EXPLANATION, "rationale", "reason"))), None)
    if isinstance(reasoning, list):
        reasoning = "\n".join(map(str, reasoning))
    risk = fields.get("riskscore", axes.get("riskscore", fields.get("risk")))
    return Reading(
        _only({position for position in said if position}, str(fields)),
        reasoning.strip() if isinstance(reasoning, str) else "",
        Scores(**{name: _score(axes.get(key)) for key, name in _AXES.items()}),
        _risk(risk),
        findings_in(fields),
        _conditions(fields.get("conditions") or []),
    )


def _conditions(given: object) -> tuple[str, ...]:
    """One in a form that was not asked for is kept as text, since to drop it would turn it into a plain yes."""
    items = given if isinstance(given, list) else [given]
    said = (one_line(" ".join(map(str, it.values())) if isinstance(it, dict) else str(it), 600) for it in items)
    return tuple(dict.fromkeys(text for text in said if not SAYS_NOTHING.fullmatch(text)))[:_MOST_CONDITIONS]


def _read_text(text: str) -> Reading:
    positions: set[Position] = set()
    risks: list[float] = []
    own_lines: list[str] = []
    axes: dict[str, float | None] = {}
    prose: dict[str, list[str]] = {"reasoning": [], "other": []}
    for label, lines in _sections(text):
        values = [value for line, own in lines if own and (value := _plain(line))]
        opens_with_value = bool(values) and next(own for line, own in lines if line.strip())
        raw = [line for line, _ in lines]
        if label in _VOTE and opens_with_value and _position(values[0]):
            positions.update(position for value in values if (position := _position(value)))
            raw = _after_choice(raw)
        elif label == "riskscore" and opens_with_value:
            risks += [risk] if (risk := _risk(next(line for line in raw if _plain(line)))) else []
        own_lines += values
        is_scores = "score" in label
        if is_scores:  # a seat may indent or fence what it puts under this heading
            values = [_plain(line) for line in raw]
        for value in values:
            for name, number in (*_HEADED_AXIS.findall(value * is_scores), *_AXIS.findall(value)):
                if (axis := _AXES.get(squash(name))) and (is_scores or axis not in axes):
                    axes[axis] = _score(number)
        if not is_scores:
            prose["reasoning" if label in _EXPLANATION else "other"] += raw
    reasoning = "\n".join(prose["reasoning"]).strip() or "\n".join(prose["other"]).strip()
    risks = risks or [risk for found in _BARE_RISK.findall("\n".join(own_lines)) if (risk := _risk(found))]
    conditions = _conditions([found[1] for line in own_lines if (found := _CONDITION.match(line))])
    return Reading(_only(positions, text), reasoning, Scores(**axes), max(risks, default=None), (), conditions)


def _sections(text: str) -> Iterator[tuple[str, list[tuple[str, bool]]]]:
    """Each label with its lines. A line is the seat's own unless it is quoted, fenced or indented."""
    label, fence = "", ""
    lines: list[tuple[str, bool]] = []
    for line in text.split("\n"):
        mark = FENCE.fullmatch(line.strip())
        own = not (fence or mark or re.match(r" {4}|\t| *>", line))
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not mark[2].strip():
            fence = ""
        found = _LABEL.match(_plain(line)) if own else None
        if found and not (label == "riskscore" and squash(found[1]) == "score"):
            yield label, lines
            # Matching saw a shortened line without its marks, but reasoning is kept as it was written.
            rest = re.split(r"(?<=[a-zA-Z)])[*_`]* ?(?:[:=|\u2014\u2013]|- )[*_]* ?", line, maxsplit=1)[-1]
            label, lines = squash(found[1]), [(rest.strip() if found[2].strip() else "", True)]
        elif own and re.match(r"#{1,2} ", line):
            yield label, lines
            goes_on = label in _EXPLANATION and squash(line) != "notes"
            label, lines = label if goes_on else "", [(line, True)]
        else:
            lines.append((line, own))
    yield label, lines


def _plain(line: str) -> str:
    return _DECORATION.sub("", " ".join(re.sub(r"[*`_]", "", line[:_FIELD_LINE]).split()))


def _position(value: str) -> Position | None:
    """The position that a field's value opens with, unless it goes on to offer another."""
    found = _CHOICE.match(_ENCLOSED.sub(r"\1", value.casefold()))
    if not found:
        return None
    clauses = (clause.strip(" .!)") for clause in re.split(r"[,;:.|/]|\bor\b", found[2]))
    position = _WORDS[found[1]]
    return position if all(_WORDS.get(clause, position) is position for clause in clauses) else None


def _after_choice(lines: list[str]) -> list[str]:
    first, *rest = "\n".join(lines).strip().split("\n")
    return [re.sub(r"^\W*\w+[\s*`_.,;:!>\]\"'\u201d\u2019\u2014\u2013-]*", "", first), *rest]


def _only(positions: set[Position], text: str) -> Position:
    if len(positions) > 1:
        raise ModelError(f"The reply votes more than one way ({' and '.join(sorted(positions))}).")
    if not positions:
        raise ModelError(f'The reply has no clear vote: "{one_line(text, 80)}"')
    return positions.pop()


def _risk(value: object) -> float | None:
    if isinstance(value, str):
        found = _RISK.match(_SCALE.sub("", value[:_FIELD_LINE]).strip())
        value = found and found[1]
    return _score(value, lowest=1)


def _score(value: object, *, lowest: int = 0) -> float | None:
    if isinstance(value, str) and (found := re.match(_NUMBER, value.strip())):
        value = float(found[1]) if "." in found[1] else int(found[1])
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if lowest <= value <= 10 else None  # noqa: PLR2004

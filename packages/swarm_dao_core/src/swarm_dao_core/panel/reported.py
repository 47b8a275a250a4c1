"""Findings as a model reports them, in a ballot or a review, and their place in the code."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import attrs

from swarm_dao_core.diff import Change
from swarm_dao_core.errors import InputError, ModelError
from swarm_dao_core.governance.findings import Evidence, Finding, Origin, Proof, Severity
from swarm_dao_core.inputs import choose
from swarm_dao_core.text import one_line, unix_lines

from .prompting import TEXT, closed_object, one_of
from .remit import may_show
from .replies import squashed_keys

FINDING_FIELDS = {
    "description": TEXT,
    "severity": one_of(Severity),
    "path": TEXT,
    "line": {"type": "integer"},
    "quote": TEXT,
}
PROOF = closed_object({"path": TEXT, "content": TEXT, "command": TEXT})
_MOST_FINDINGS, _DESCRIPTION, _QUOTE, _SHORTEST_QUOTE = 50, 1200, 1000, 3
# What a brief or a look-up puts before a line of code.
_GUTTER = re.compile(r"(?m)^[ \t]*[+-]?[ \t]*(?:\d+[ \t]*[:|]?[ \t]*[+-]?)?")


def objects_in(fields: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    """A list that is left out is empty."""
    items = fields.get(name)
    if items is not None and not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise ModelError(f'The reply\'s "{name}" is not a list of objects.')
    return [squashed_keys(item) for item in items or ()]


def findings_in(fields: Mapping[str, Any]) -> tuple[Finding, ...]:
    """A severity that cannot be read makes the reply unusable, so that it never counts as nothing."""
    try:
        found = [_finding(item) for item in objects_in(fields, "findings")]
    except InputError as error:
        raise ModelError(str(error)) from error
    return tuple(sorted(found, key=lambda finding: finding.severity.rank)[:_MOST_FINDINGS])


def _finding(item: Mapping[str, Any]) -> Finding:
    proof = {name: str(squashed_keys(item.get("proof")).get(name) or "") for name in PROOF["properties"]}
    line = re.match(r"\d{1,9}", str(item.get("line") or ""))
    return Finding(
        severity=choose(Severity, item.get("severity"), "severity"),
        description=one_line(str(item.get("description") or "No description was given."), _DESCRIPTION),
        path=one_line(str(item.get("path") or ""), 500).removeprefix("./"),
        line=int(line[0]) if line else 0,
        quote=unix_lines(str(item.get("quote") or "")).strip()[:_QUOTE],
        proof=Proof(**proof) if all(text.strip() for text in proof.values()) else None,
    )


def quotable(changes: Sequence[Change]) -> list[tuple[str, str]]:
    """Each path with its new text, and then with its old. To look in a secret file would confirm a guess at it."""
    shown = list(filter(may_show, changes))
    return [*((it.path, it.new) for it in shown), *((it.path, it.old) for it in shown)]


def located(finding: Finding, texts: Sequence[tuple[str, str]]) -> Finding:
    """The finding at the place that its quote really has, with its id. `texts` are paths and their text, best first.

    The id comes from that line, so that another review which quotes it gives the same one.
    """
    for path, text in sorted(texts, key=lambda pair: pair[0] != finding.path):
        lines = text.split("\n")
        if places := list(_places(finding.quote, lines)):
            line = min(places, key=lambda place: abs(place - finding.line))
            name = line_ids(path, lines[:line])[-1]
            return attrs.evolve(finding, id=name, path=path, line=line, evidence=Evidence.QUOTED)
    name = Origin.REVIEWER.id_of(finding.path, finding.quote or finding.description)
    return attrs.evolve(finding, id=name, evidence=Evidence.NOT_FOUND)


def line_ids(path: str, lines: Sequence[str]) -> list[str]:
    """The id that a finding on each line would have. It holds while lines are added or removed around that one."""
    seen: Counter[str] = Counter()
    names = []
    for words in (" ".join(line.split()) for line in lines):
        names.append(Origin.REVIEWER.id_of(path, words, seen[words]))
        seen[words] += 1
    return names


def _places(quote: str, lines: Sequence[str]) -> Iterator[int]:
    """The lines on which it starts. Spaces do not count."""
    bare = ["".join(line.split()) for line in lines]
    text = "".join(bare)
    spellings = ("".join(spelling.split()) for spelling in (quote, quote.strip("`"), _GUTTER.sub("", quote)))
    if wanted := next((it for it in spellings if len(it) >= _SHORTEST_QUOTE and it in text), None):
        starts = list(accumulate(map(len, bare), initial=0))
        yield from (bisect_right(starts, found.start()) for found in re.finditer(re.escape(wanted), text))

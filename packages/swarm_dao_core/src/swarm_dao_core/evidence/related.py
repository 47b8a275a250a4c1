"""The code around a subject: its callers, what it calls, its tests and its documentation, best first."""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from swarm_dao_core.governance.survey import is_test
from swarm_dao_core.text import listing

from .blocks import bare_code, function_named, value_named
from .code import Code, Codebase
from .file_kinds import BADGE, PROSE, family_of, is_generated, licence_lines
from .numbering import excerpt, visible
from .source import Hit

_WORD = re.compile(r"[A-Za-z_]\w{2,}", re.ASCII)
# A call, a member, or a name too elaborate for a local variable.
_USED = re.compile(r"\b[A-Za-z_]\w{2,}(?=[(!])|(?<=[.@:])[A-Za-z_]\w{2,}|\b(?:[A-Z_]|[a-z0-9]+[A-Z_])\w{2,}", re.ASCII)
_EVERYWHERE = frozenset(
    "and any append Array assert bool Boolean catch class def dict elif else end err Err Error Errorf False float fmt "  # noqa: SIM905
    "for func function if int isinstance len length let list List make map new nil None not null Object Option "
    "Optional Override print Promise push range Result return self Self set Some Sprintf str string String super "
    "switch this True tuple type typeof unwrap var Vec void while __init__ constructor initialize main".split()
)
_IMPORT = re.compile(r"\s*(?:import|from|use|using|require|export \{|export \*|pub use|#include)\b|\s*[\w$]+,?$")
_REMARK = ("//", "#", "*", "/*")
_HISTORY = re.compile(r"(?i)(?:^|/)(?:change(?:log|s)|history|news|release)[^/]*$|(?:^|/)(?:vendor|node_modules)/")
_NAMES, _FILES, _BYTES_OPENED, _BYTES_PARSED, _HITS, _WIDEST_LINE = 48, 16, 300_000, 30_000, 150, 300
_HITS_A_TEST = 25
_WHOLE_CALLER, _WHOLE_CALLEE, _AROUND = 70, 110, 12
_WORTH_SHOWING, _SECOND_OF_A_KIND = 0.08, 0.85
_PATH = attrgetter("path")
_is_test = lru_cache(maxsize=4096)(is_test)


class Subject(NamedTuple):
    """Some code under judgement. `names` are what it defines; `focus` is its edited lines, if any."""

    code: Code
    shown: Collection[int]
    names: Collection[str]
    focus: str = ""


class _Link(StrEnum):
    CALLER = "uses"
    CALLEE = "defines"
    SHARER = "also uses"
    TEST = "tests"
    DOCS = "describes"


_MOST = {_Link.TEST: 4, _Link.DOCS: 2}


class _Lead(NamedTuple):
    score: float
    link: _Link
    name: str
    hit: Hit


class _Passage(NamedTuple):
    path: str
    first: int
    last: int


def related_code(codebase: Codebase, subjects: Sequence[Subject], room: int) -> str:
    """As much as fits in `room` characters, and the places of the best that did not."""
    subjects = [subject for subject in subjects if family_of(subject.code.path)]
    if not subjects or room <= 0:
        return ""
    leads = sorted(_leads(codebase, subjects), key=lambda lead: -lead.score)[:_HITS]
    opened = _open_best(codebase, leads)
    own = {subject.code.path for subject in subjects}
    importers = _importers(codebase, [code for path, code in opened.items() if path not in own], own)
    passages: dict[_Passage, dict[str, _Lead]] = defaultdict(dict)
    for lead in leads:
        if (code := opened.get(lead.hit.path)) and (passage := _passage(code, lead)):
            sure = lead.link is not _Link.CALLEE and code.path in importers
            passages[passage].setdefault(lead.name, lead._replace(score=lead.score * (1.5 if sure else 1)))
    return _fitted(opened, passages, {subject.code.path: subject.shown for subject in subjects}, room)


def _leads(codebase: Codebase, subjects: Sequence[Subject]) -> Iterator[_Lead]:
    defined, used = _names(subjects)
    endings = {*PROSE, *(ending for subject in subjects for ending in family_of(subject.code.path))}
    hits: dict[str, list[Hit]] = defaultdict(list)
    names = {*defined, *used}
    for path, in_file in groupby(codebase.source.search(sorted(names), words=True, endings=sorted(endings)), _PATH):
        sought = set(defined) if _is_test(path) or path.endswith(PROSE) else names
        for hit in islice(in_file, None if sought is names else _HITS_A_TEST):
            for name in sought.intersection(_WORD.findall(hit.text) if len(hit.text) <= _WIDEST_LINE else ()):
                hits[name].append(hit)
    shown = {subject.code.path: subject.shown for subject in subjects}
    nearness = _nearness(codebase, subjects, {hit.path for found in hits.values() for hit in found})
    for name, found in sorted(hits.items()):
        fresh = [hit for hit in found if nearness[hit.path] and hit.line not in shown.get(hit.path, ())]
        if len(fresh) > _HITS:  # of so common a name, only a definition or a close neighbour says anything
            fresh = [
                it for it in fresh if nearness[it.path] == 1 or (f".{name}" not in it.text and not _is_test(it.path))
            ]
            fresh = sorted(fresh, key=lambda hit: -nearness[hit.path])[: _HITS * 2]
        links = [(link, hit) for hit in fresh if (link := _link(name, hit, ours=name in defined))]
        # The more places there are of one kind, the less any of them says.
        rivals = Counter(link for link, _ in links)
        for link, hit in links:
            weight = defined.get(name) or used[name]
            if link is _Link.SHARER:
                weight *= 0.6 * (weight >= 1) / math.sqrt(rivals[link])
            elif link is not _Link.CALLEE:
                weight *= {_Link.CALLER: 1.2, _Link.TEST: 0.6, _Link.DOCS: 0.6}[link]
            yield _Lead(weight * nearness[hit.path] / rivals[link] ** 0.35, link, name, hit)


def _names(subjects: Sequence[Subject]) -> tuple[dict[str, float], dict[str, float]]:
    """What the subjects define, and what they use, each with its weight."""
    defined: dict[str, float] = {}
    used: dict[str, float] = {}
    # What a test uses is mostly its framework.
    for code, shown, names, focus in [it for it in subjects if not is_test(it.code.path)] or subjects:
        weight = 0.3 if is_test(code.path) else 1.0
        rest = "\n".join(code.lines[number - 1] for number in sorted(shown))
        for found, weights, share in (
            (filter(_WORD.fullmatch, names), defined, 1.0),
            (_USED.findall(bare_code(code.path, focus)), used, 1.0),
            (_USED.findall(bare_code(code.path, rest)), used, 0.4),
        ):
            for name in found:
                if name not in _EVERYWHERE:
                    weights[name] = max(weights.get(name, 0), weight * share)

    def best(weights: Mapping[str, float]) -> dict[str, float]:
        return dict(sorted(weights.items(), key=lambda item: (-item[1], -len(item[0]), item[0]))[:_NAMES])

    return best(defined), best({name: weight for name, weight in used.items() if name not in defined})


def _nearness(codebase: Codebase, subjects: Sequence[Subject], paths: Collection[str]) -> dict[str, float]:
    own = {subject.code.path for subject in subjects}
    folders = set(map(posixpath.dirname, own))
    imported = {path for subject in subjects[:_FILES] for path in codebase.imports(subject.code)}

    def nearness(path: str) -> float:
        if path in own or path in imported:
            return 1.0 if path in own else 0.9
        return (
            0 if _HISTORY.search(path) and not family_of(path) else 0.7 if posixpath.dirname(path) in folders else 0.5
        )

    return {path: nearness(path) for path in paths}


def _link(name: str, hit: Hit, *, ours: bool) -> _Link | None:
    text = hit.text.strip()
    if hit.path.endswith(PROSE):
        as_code = f"`{name}" in text or f"{name}(" in text or f".{name}" in text or not name.isalpha()
        return _Link.DOCS if ours and as_code and not BADGE.match(text) else None
    if text.startswith(_REMARK) or _IMPORT.match(text):
        return None
    if _is_test(hit.path):
        return _Link.TEST if ours else None
    if f".{name}" not in text or "=" in text:
        at_top = not hit.text[:1].isspace() or name.isupper()
        if function_named(text) == name or (at_top and value_named(text) == name):
            return _Link.CALLEE
    return _Link.CALLER if ours else _Link.SHARER


def _open_best(codebase: Codebase, leads: Sequence[_Lead]) -> dict[str, Code]:
    paths = list(dict.fromkeys(lead.hit.path for lead in leads if lead.score >= _WORTH_SHOWING))[:_FILES]
    opened, size = {}, 0
    for path, code in codebase.open(paths).items():
        if size < _BYTES_OPENED and not is_generated(path, code.text):
            opened[path], size = code, size + len(code.text)
    return opened


def _importers(codebase: Codebase, others: Sequence[Code], own: set[str]) -> set[str]:
    """Those that the graph shows to import a subject, among as many as can be parsed at once."""
    found, room = set(), _BYTES_PARSED
    for code in others:
        if len(code.text) <= room:
            room -= len(code.text)
            found |= {code.path} if own.intersection(codebase.imports(code)) else set()
    return found


def _passage(code: Code, lead: _Lead) -> _Passage | None:
    line = lead.hit.line
    if line > len(code.lines) or (
        code.blocks and lead.name not in bare_code(code.path, lead.hit.text) and "{" not in lead.hit.text
    ):
        return None  # it is only a word in a string
    block = code.block_at(line) or next((it for it in code.holders(line) if it.head == line), None)
    if block is None:
        return _Passage(code.path, max(line - _AROUND // 2, 1), line + _AROUND // 2)
    if block.last - block.head <= (_WHOLE_CALLEE if lead.link is _Link.CALLEE else _WHOLE_CALLER):
        return _Passage(code.path, max(block.first, block.head - _AROUND), block.last)
    after = _AROUND * (4 if line == block.head else 1)
    return _Passage(code.path, max(line - _AROUND, block.first), min(line + after, block.last))


def _fitted(
    opened: Mapping[str, Code],
    passages: Mapping[_Passage, Mapping[str, _Lead]],
    shown: Mapping[str, Collection[int]],
    room: int,
) -> str:
    def worth(passage: _Passage) -> float:
        best, *rest = sorted((lead.score for lead in passages[passage].values()), reverse=True)
        return (best + sum(rest) / 2) / math.pow(max(passage.last - passage.first, 20) / 20, 0.25)

    # One name must not take all the room.
    repeats: Counter[str] = Counter()
    ranked = {}
    for passage in sorted(passages, key=worth, reverse=True):
        name = next(iter(passages[passage]))
        ranked[passage] = worth(passage) * _SECOND_OF_A_KIND ** repeats[name]
        repeats[name] += 1
    taken: dict[str, set[int]] = defaultdict(set)
    kinds: Counter[_Link] = Counter()
    texts, missed = [], []
    for passage in sorted(ranked, key=ranked.__getitem__, reverse=True):
        path, first, last = passage
        code, leads = opened[path], list(passages[passage].values())
        line, link = leads[0].hit.line, leads[0].link
        if line in taken[path] or worth(passage) < _WORTH_SHOWING:
            continue
        heads = [block.head for block in (*code.holders(line), code.block_at(line)) if block]
        numbers = {*heads, *range(max(first, licence_lines(code.text) + 1), last + 1)} - {*shown.get(path, ())}
        names = listing([lead.name for lead in leads if lead.link is link], 3)
        text = f"{visible(path)} ({link} {names})\n{excerpt(code.lines, numbers)}"
        if len(text) > room or kinds[link] >= _MOST.get(link, _HITS):
            missed.append(f"{visible(path)}:{line} ({link} {leads[0].name})")
            continue
        room -= len(text) + 2
        kinds[link] += 1
        taken[path] |= numbers
        texts.append(text)
    return "\n\n".join([*texts, *([f"Left out for room: {listing(missed, 10)}."] if missed else [])])

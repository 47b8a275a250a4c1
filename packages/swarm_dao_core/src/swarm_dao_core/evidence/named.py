"""The code that a proposal's text names, and then the rest of its scope."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from swarm_dao_core.governance.survey import is_test

from .blocks import function_named, value_named
from .code import Code, Codebase
from .file_kinds import BADGE, family_of, is_generated, is_licence, is_lock, licence_lines
from .numbering import excerpt, visible
from .related import Subject, related_code

_PLACE = re.compile(r"(?<![\w./-])([\w./-]{1,300}+)(?::|#L|`?,? (?:at )?lines? )(\d{1,7})(?:(?:-L?| to )(\d{1,7}))?")
_WORD = re.compile(r"\b[A-Za-z_]\w{2,80}\b", re.ASCII)
# In backticks, called, after a dot, or spelt as no ordinary word is.
_AS_CODE = re.compile(r"`[^`\n]{1,200}`|\b\w++(?=\()|\b\w++(?:(?:\.|::|#)\w++)+|\b(?=\w*?(?:_|[a-z][A-Z]))\w+")
_NAMED, _RELATED, _FILES_ROOM, _LEAST_FILES_ROOM = 24_000, 9000, 12_000, 5000
_NAMES, _DEFINITIONS, _FILES, _FILES_OPENED, _AROUND, _LINES_NAMED = 150, 3, 6, 24, 15, 300


class Shown(NamedTuple):
    """What seats read of the code. `left_out` maps a file or a place to the reason."""

    named: str
    related: str
    files: str
    left_out: dict[str, str]


class _Place(NamedTuple):
    code: Code
    line: int
    last: int = 0


def code_for(codebase: Codebase, text: str, files: Sequence[str]) -> Shown:
    """`files` are those that the proposal is likeliest to change, likeliest first."""
    left_out = {
        path: "a lock file" if is_lock(path) else "a licence" for path in files if is_lock(path) or is_licence(path)
    }
    wanted = [path for path in files if path not in left_out]
    opened = codebase.open(wanted[:_FILES_OPENED])
    left_out |= {path: "its text is not available" for path in wanted[:_FILES_OPENED] if path not in opened}
    left_out |= {path: "a generated file" for path, code in opened.items() if is_generated(path, code.text)}
    shown: dict[str, set[int]] = defaultdict(set)
    names: dict[str, list[str]] = defaultdict(list)
    texts, room = [], _NAMED
    for place in (*_places(codebase, text, wanted), *_definitions(codebase, text, wanted)):
        path = place.code.path
        name, numbers = _whole(place, room)
        if place.line in shown[path]:
            continue
        if numbers:
            texts.append(
                f"{visible(path)} ({name or f'line {place.line}'})\n{excerpt(place.code.lines, numbers - shown[path])}"
            )
            room -= len(texts[-1])
            shown[path] |= numbers
            names[path].append(name)
        else:
            left_out[f"{path}:{place.line}"] = "there was no room"
    subjects = [Subject(code, shown[path], names[path]) for path, code in codebase.open(names).items()]
    related = related_code(codebase, subjects, _RELATED)
    rest = [code for path, code in opened.items() if path not in left_out][:_FILES]
    overviews = _overviews(rest, shown, max(_FILES_ROOM - (_NAMED - room), _LEAST_FILES_ROOM))
    seen = {*left_out, *names, *(code.path for code in rest)}
    left_out |= {path: "there was no room" for path in wanted if path not in seen}
    return Shown("\n\n".join(texts), related, "\n\n".join(overviews), left_out)


def _places(codebase: Codebase, text: str, files: Sequence[str]) -> Iterator[_Place]:
    """Each `path:line`. The end of a path will do, if it is in scope or only one file has it."""
    for name, line, last in list(dict.fromkeys(_PLACE.findall(text)))[:_FILES_OPENED]:
        end = f"/{name.removeprefix('./')}"
        found = [path for path in codebase.source.paths() if f"/{path}".endswith(end)]
        found = [path for path in found if path == end[1:]] or [path for path in found if path in files] or found
        for code in codebase.open(found if len(found) == 1 else ()).values():
            if 0 < int(line) <= len(code.lines):
                yield _Place(code, int(line), min(int(last or 0), int(line) + _LINES_NAMED))


def _definitions(codebase: Codebase, text: str, files: Sequence[str]) -> Iterator[_Place]:
    """What is written as code is sought everywhere. An ordinary word counts only if a file in scope defines it."""
    sure = dict.fromkeys(word for found in _AS_CODE.findall(text) for word in _WORD.findall(found))
    order = {word: index for index, word in enumerate(list({**sure, **dict.fromkeys(_WORD.findall(text))})[:_NAMES])}
    scope = set(files)
    hits = codebase.source.search([word for word in order if word in sure], words=True)
    lines = [(hit.path, hit.line, hit.text) for hit in hits if family_of(hit.path)]
    for path, code in codebase.open([path for path in files[:_FILES_OPENED] if family_of(path)]).items():
        lines += ((path, block.head, code.lines[block.head - 1]) for block in code.blocks if block.name in order)
    defining = defaultdict(list)
    for path, number, line in dict.fromkeys(lines):
        name = function_named(line) or value_named(line)
        is_local = not function_named(line) and line[:1].isspace() and not name.isupper()
        if name in order and not is_local and (name in sure or not is_test(path)):
            defining[name].append((path, number))
    chosen: list[tuple[str, int]] = []
    for name in sorted(defining, key=order.__getitem__):
        places = [place for place in defining[name] if place[0] in scope] or defining[name]
        chosen += sorted(places, key=lambda place: is_test(place[0]))[: _DEFINITIONS * _FILES]
    opened = codebase.open(list(dict.fromkeys(path for path, _ in chosen))[:_FILES_OPENED])
    found = [_Place(opened[path], line) for path, line in chosen if path in opened]
    yield from _likeliest(
        [it for it in found if it.line <= len(it.code.lines) and not is_generated(it.code.path, it.code.text)], order
    )


def _likeliest(places: Sequence[_Place], words: Collection[str]) -> Iterator[_Place]:
    """Functions before classes, and of several with one name, those in a class that the text also names."""

    def rank(place: _Place) -> tuple[bool, bool]:
        holders = place.code.holders(place.line)
        return place.code.block_at(place.line) is None, not any(holder.name in words for holder in holders)

    taken: Counter[str] = Counter()
    for place in sorted(places, key=rank):
        line = place.code.lines[place.line - 1]
        taken[name := function_named(line) or value_named(line)] += 1
        if taken[name] <= _DEFINITIONS:
            yield place


def _whole(place: _Place, room: int) -> tuple[str, set[int]]:
    """The name and the lines of what lies there. A class that is too large is outlined, and a function cut."""
    code, line, last = place
    holders = code.holders(line)
    block = code.whole_at(line) or next((holder for holder in holders if holder.head == line), None)
    near = {*range(max(line - _AROUND, 1), min(max(line, last) + _AROUND, len(code.lines)) + 1)}
    choices = [near]
    if block:
        whole = {*range(block.first, max(block.last, min(last, len(code.lines))) + 1)}
        heads = {it.head for it in code.blocks if it.name and it.head in whole}
        choices = [whole, heads | near if block.holds else {block.head, *near}]
    most = room // 3 if block and block.holds else room
    fitting = next((numbers for numbers in choices if len(excerpt(code.lines, numbers)) <= most), set())
    return block.name if block else "", fitting and fitting | {holder.head for holder in holders}


def _overviews(codes: Sequence[Code], shown: dict[str, set[int]], room: int) -> Iterator[str]:
    """Each file whole if it fits its share, or else its outline, or else its start."""
    texts = {}
    for index, code in enumerate(sorted(codes, key=lambda code: len(code.text))):
        share, header = room // (len(codes) - index), licence_lines(code.text)
        worth = [n for n, line in enumerate(code.lines, 1) if n > header and not BADGE.match(line[:500])]
        numbers, how = (
            [number for number in worth if number not in shown[code.path]],
            "the rest" if shown[code.path] else "",
        )
        if len(_first(code, numbers, share)) < len(numbers):
            heads = [block.head for block in code.blocks if block.name and block.head not in shown[code.path]]
            how = f"{'an outline' if heads else 'the start'} of its {len(code.lines):,} lines"
            numbers = _first(code, heads or numbers, share)
        if any(code.lines[number - 1].strip() for number in numbers):
            texts[code.path] = f"{visible(code.path)}{f' ({how})' * bool(how)}\n{excerpt(code.lines, numbers)}"
            room -= len(texts[code.path])
    return (texts[code.path] for code in codes if code.path in texts)


def _first(code: Code, numbers: Sequence[int], room: int) -> list[int]:
    return [number for number in numbers if (room := room - len(code.lines[number - 1][:1000]) - 12) >= 0]

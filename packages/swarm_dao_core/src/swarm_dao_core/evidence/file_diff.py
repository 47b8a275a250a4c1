"""One file's diff as numbered rows, with every edited function whole."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from swarm_dao_core.diff import Edit

from .blocks import function_named, value_named
from .code import Code
from .file_kinds import family_of, licence_lines
from .numbering import numbered, visible

LONGEST_LINE = 60_000
_CONSTRUCTORS = ("__init__", "constructor", "initialize")  # called by the name of their class
_CONTEXT, _SMALL_FILE, _BRIDGED = 6, 4000, 8


class Row(NamedTuple):
    """`number` is the line on the new side, or 0 for a removed one. `edit` is the line itself if it was changed.

    `name` is the function or other definition that the edit lies in.
    """

    text: str
    number: int = 0
    edit: str = ""
    name: str = ""


def sections(old: Code, new: Code, edits: Sequence[Edit]) -> list[list[Row]]:
    """The stretches of the file to show, each without a gap."""
    added = {number for edit in edits for number in edit.added}
    removed = {edit.added.start: edit.removed for edit in edits if edit.removed}
    found: list[list[Row]] = []
    last = -1
    for number in sorted(_wanted(old, new, edits) | removed.keys()):
        if number > last + 1:
            found.append([])
        last = number
        found[-1] += (_edited(new, number, old.lines[gone - 1], added=False) for gone in removed.get(number, ()))
        if number in added:
            found[-1].append(_edited(new, number, new.lines[number - 1], added=True))
        elif number <= len(new.lines):
            found[-1].append(Row(numbered(number, new.lines[number - 1]), number))
    return found


def _edited(new: Code, at: int, line: str, *, added: bool) -> Row:
    """A line that was added at a number of the new side, or removed just before it."""
    shown, number = visible(line), at if added else 0
    if len(shown) > LONGEST_LINE:
        line, shown = "", f"(a line of {len(line):,} characters, which is not shown)"
    return Row(f"{number or '':>5} {'+' if added else '-'} {shown}", number, line, _name(new, at, line, added=added))


def _name(new: Code, at: int, line: str, *, added: bool) -> str:
    block, holders = new.block_at(at) or (None if added else new.block_at(at - 1)), new.holders(at)
    name = block.name if block else holders[-1].name if holders else ""
    if not added and family_of(new.path):  # it may have defined something that is now gone
        is_inside = block and line[:1].isspace() and block.head < at <= block.last
        name = function_named(line) or ("" if is_inside or line.startswith(" " * 5) else value_named(line)) or name
    return holders[-1].name if holders and name in _CONSTRUCTORS else name


def edited_lines(old: Code, new: Code, edits: Sequence[Edit]) -> Iterator[str]:
    for edit in edits:
        yield from (old.lines[number - 1] for number in edit.removed)
        yield from (new.lines[number - 1] for number in edit.added)


def _wanted(old: Code, new: Code, edits: Sequence[Edit]) -> set[int]:
    if not edits or not old.lines:
        return {number for edit in edits for number in edit.added}
    header, end = licence_lines(new.text), len(new.lines)
    wanted = set(range(header + 1, end + 1)) if len(new.text) <= _SMALL_FILE and new.blocks else set()
    for first, last in set(_spans(new, edits)):
        wanted.update(range(max(first, 1), min(last, end) + 1))
    ordered = sorted(wanted)
    for before, after in pairwise(ordered):
        if after - before <= _BRIDGED:
            wanted.update(range(before, after))
    return wanted


def _spans(new: Code, edits: Sequence[Edit]) -> Iterator[tuple[int, int]]:
    for edit in edits:
        start, stop = edit.added.start, edit.added.stop
        yield start - _CONTEXT, stop - 1 + _CONTEXT
        # Lines taken from the end of a function leave no new line in it.
        for line in (*edit.added, *((start - 1, start) if edit.removed and not edit.added else ())):
            if block := new.whole_at(line):
                yield block.first, block.last
        yield from ((holder.head, holder.head) for holder in new.holders(start))

"""One file's diff as numbered rows, with every edited function whole."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from swarm_dao_core.diff import Edit

from .blocks import function_named
from .code import Code
from .file_kinds import licence_lines
from .numbering import numbered, visible

LONGEST_LINE = 60_000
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
        found[-1] += (_edited(old, gone, "-") for gone in removed.get(number, ()))
        if number in added:
            found[-1].append(_edited(new, number, "+"))
        elif number <= len(new.lines):
            found[-1].append(Row(numbered(number, new.lines[number - 1]), number))
    return found


def _edited(code: Code, number: int, mark: str) -> Row:
    line, new_number = code.lines[number - 1], number if mark == "+" else 0
    shown = visible(line)
    if len(shown) > LONGEST_LINE:
        line, shown = "", f"(a line of {len(line):,} characters, which is not shown)"
    block = code.block_at(number) or next(reversed(code.holders(number)), None)
    name = block.name if block else function_named(line) if code.blocks else ""
    if name in {"__init__", "constructor", "initialize"}:  # it is called by the name of its class
        name = next((holder.name for holder in reversed(code.holders(number))), "")
    return Row(f"{new_number or '':>5} {mark} {shown}", new_number, line, name)


def has_too_long_a_line(old: Code, new: Code, edits: Sequence[Edit]) -> bool:
    sides = ((code, numbers) for edit in edits for code, numbers in ((old, edit.removed), (new, edit.added)))
    return any(len(visible(code.lines[number - 1])) > LONGEST_LINE for code, numbers in sides for number in numbers)


def _wanted(old: Code, new: Code, edits: Sequence[Edit]) -> set[int]:
    if not edits or not old.lines:
        return {number for edit in edits for number in edit.added}
    header, end = licence_lines(new.text), len(new.lines)
    wanted = set(range(header + 1, end + 1)) if len(new.text) <= _SMALL_FILE and new.blocks else set()
    for first, last in set(_spans(new, edits)):
        wanted.update(range(max(first, 1), min(last, end) + 1))
    ordered = sorted(wanted)
    for before, after in zip(ordered, ordered[1:], strict=False):  # noqa: RUF007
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

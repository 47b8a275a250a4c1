"""A change in parts that each fit one prompt. It is split, never cut."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from swarm_dao_core.governance.survey import is_test

from .changed_files import ChangedText, Sorted
from .code import Codebase
from .file_diff import Row, sections
from .file_kinds import family_of
from .numbering import GAP, visible
from .related import Subject, related_code

PART_CHARACTERS = 100_000
_FRAME = 6000  # kept for headings, the names of the other files and the like
_LEAST_RELATED, _RELATED_FOR_EACH = 14_000, 1.5


class Material(NamedTuple):
    """What one part shows, before it is quoted. `unread` names the files that are left out or cannot be shown."""

    paths: tuple[str, ...]
    diff: str
    unread: str
    related: str


class _Piece(NamedTuple):
    """All or some of one file's diff, or else one line on a file that is not read."""

    text: str
    file: ChangedText | None = None
    rows: Sequence[Row] = ()


def split(found: Sorted, codebase: Codebase, most: int = PART_CHARACTERS) -> list[Material]:
    """Source code comes first, then tests, then the rest."""
    room = most - _FRAME
    files = sorted(found.texts, key=lambda it: (not family_of(it.new.path), is_test(it.new.path), it.new.path))
    pieces = [_Piece(f"{visible(path)}: cannot be shown: {why}") for path, why in found.not_shown.items()]
    pieces += [_Piece(f"{visible(path)}: left out: {why}") for path, why in found.left_out.items()]
    pieces += [piece for file in files for piece in _pieces(file, room * 4 // 5)]
    # One part is worth more than the related code that a second would make room for.
    limit = room if sum(len(piece.text) + 2 for piece in pieces) <= room else room * 4 // 5
    groups: list[list[_Piece]] = []
    size = limit
    for piece in pieces:
        if size + len(piece.text) + 2 > limit:
            groups.append([])
            size = 0
        groups[-1].append(piece)
        size += len(piece.text) + 2
    return [_material(group, codebase, room) for group in groups]


def _pieces(file: ChangedText, most: int) -> Iterator[_Piece]:
    title = visible(file.new.path) + (f" ({'; '.join(file.facts)})" if file.facts else "")
    rows: list[Row] = []
    size, heading = 0, f"File: {title}"
    for section in sections(file.old, file.new, file.edits):
        whole = sum(len(row.text) + 1 for row in section)
        for index, row in enumerate([Row(GAP), *section] if rows else section):
            # A section is broken only if no piece could hold it.
            if rows and size + (whole if index == 0 and whole <= most else len(row.text)) > most:
                yield _Piece(
                    "\n".join([heading, *(it.text for it in rows), "(continued below or in the next part)"]), file, rows
                )
                rows, size, heading = [], 0, f"File: {title}, continued"
            rows.append(row)
            size += len(row.text) + 1
    yield _Piece("\n".join([heading, *(row.text for row in rows)]), file, rows)


def _material(group: Sequence[_Piece], codebase: Codebase, room: int) -> Material:
    diff = "\n\n".join(piece.text for piece in group if piece.file)
    unread = "\n".join(piece.text for piece in group if not piece.file)
    files = {piece.file.new.path: piece.file for piece in group if piece.file}
    rows: dict[str, list[Row]] = {path: [] for path in files}
    for piece in group:
        if piece.file:
            rows[piece.file.new.path] += piece.rows
    subjects = [_subject(file, rows[path]) for path, file in files.items()]
    spare = min(room - len(diff) - len(unread), _LEAST_RELATED + int(len(diff) * _RELATED_FOR_EACH))
    paths = dict.fromkeys(code.path for file in files.values() for code in (file.new, file.old))
    return Material(tuple(paths), diff, unread, related_code(codebase, subjects, spare))


def _subject(file: ChangedText, rows: Sequence[Row]) -> Subject:
    names = dict.fromkeys(row.name for row in rows if row.name)
    if file.old.path != file.new.path or not file.new.lines:  # others may still import it by its old name
        names[file.old.path.rpartition("/")[2].partition(".")[0]] = None
    focus = "\n".join(row.edit for row in rows if row.edit)
    return Subject(file.new, {row.number for row in rows if row.number}, list(names), focus)

"""Sorting a change's files into those to read, those that nobody would read, and those that cannot be shown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from swarm_dao_core import limits
from swarm_dao_core.diff import LINK, SUBMODULE, Blob, Change, Edit, Repository
from swarm_dao_core.errors import InputError

from .code import Code
from .file_diff import LONGEST_LINE, edited_lines
from .file_kinds import family_of, is_generated, is_lock
from .numbering import visible, without_keys
from .source import text_in

_SPLIT_IT = "Split it into smaller changes, and review each."


class ChangedText(NamedTuple):
    """A file to read. `facts` is what its lines cannot show, such as a rename or a new mode."""

    old: Code
    new: Code
    facts: Sequence[str]
    edits: Sequence[Edit] = ()


class Sorted(NamedTuple):
    """Each of the last two maps a path to the reason."""

    texts: list[ChangedText]
    left_out: dict[str, str]
    not_shown: dict[str, str]


def sort_out(
    repository: Repository,
    changes: Sequence[Change],
    renamed: Mapping[str, str],
    *,
    may_read: Callable[[str], bool],
    declared: tuple[str, ...],
) -> Sorted:
    """`renamed` maps new paths to old. `declared` are the patterns that the base marks as generated."""
    if (files := len(changes) - len(renamed)) > limits.CHANGED_FILES:
        raise InputError(f"The change has {files:,} files, over the limit of {limits.CHANGED_FILES:,}.", _SPLIT_IT)
    found = Sorted([], {}, {})
    wanted = []
    for change in changes:
        if not may_read(change.path) and change.after is None:
            found.left_out[change.path] = "a file that may have held secrets, deleted"
        elif not may_read(change.path):
            found.not_shown[change.path] = "a file that may hold secrets"
        elif is_lock(change.path) and all(blob.mode == "100644" for blob in _sides(change)):
            found.left_out[change.path] = "a lock file"
        else:
            wanted.append(change)
    ids = [blob.id for change in wanted for blob in _sides(change) if blob.mode != SUBMODULE]
    data = dict(zip(ids, repository.read(ids), strict=True))
    read = {it.path: with_text for it in wanted if (with_text := _read(it, data, declared, found))}
    # A rename from a file that is not read would hide all that the new one holds.
    moved = {new: read.pop(old) for new, old in renamed.items() if new in read and old in read}
    pairs = [(moved.get(path, change), change) for path, change in read.items()]
    _check_size(sum(abs(len(after.new) - len(before.old)) for before, after in pairs))
    size = 0
    for (before, after), edits in zip(pairs, repository.edits([(a.old, b.new) for a, b in pairs]), strict=True):
        old, new = Code(before.path, without_keys(before.old)), Code(after.path, without_keys(after.new))
        found.texts.append(ChangedText(old, new, list(_facts(before, after, data)), edits))
        lines = list(edited_lines(old, new, edits))
        if any(len(visible(line)) > LONGEST_LINE for line in lines):
            found.not_shown[new.path] = f"a changed line is over {LONGEST_LINE:,} characters"
        size += sum(len(line.encode(errors="replace")) + 2 for line in lines)
    _check_size(size)
    return found


def _sides(change: Change) -> list[Blob]:
    return [blob for blob in (change.before, change.after) if blob]


def _read(change: Change, data: Mapping[str, bytes], declared: tuple[str, ...], found: Sorted) -> Change | None:
    """The change with its texts, unless `found` is told why not."""
    path, before, after, *_ = change
    old, new = (
        "" if it is None else f"{it.id}\n" if it.mode == SUBMODULE else text_in(data[it.id]) for it in (before, after)
    )
    if new is None and after and (old or family_of(path) or data[after.id].startswith(b"#!")):
        found.not_shown[path] = "it should be text, but holds binary data"
    elif new is None or (old is None and after is None):
        found.left_out[path] = f"a binary file, {'changed' if before and after else 'added' if after else 'deleted'}"
    elif _stays_generated(change, old or "", new, declared):
        found.left_out[path] = "a generated file"
    else:
        return change._replace(old=old or "", new=new)
    return None


def _stays_generated(change: Change, old: str, new: str, declared: tuple[str, ...]) -> bool:
    """Only the base can say that a file is generated, or a change could hide its code behind a mark."""
    path, before, after, *_ = change
    if not (before and before.is_file and is_generated(path, old, declared)):
        return False
    return after is None or (after.mode == before.mode and is_generated(path, new, declared))


def _facts(was: Change, now: Change, data: Mapping[str, bytes]) -> Iterator[str]:
    before, after = was.before, now.after
    if was.path != now.path:
        yield f"renamed from {visible(was.path)}"
    if not (before and after):
        yield "new" if after else "deleted"
        yield from (_kind(blob) for blob in (before, after) if blob and blob.mode != "100644")
        return
    if before.mode != after.mode:
        yield f"was {_kind(before)}, is now {_kind(after)}"
    elif not after.is_file:
        yield _kind(after)
    old, new = data.get(before.id, b""), data.get(after.id, b"")
    if old and new and (b"\r\n" in old) != (crlf := b"\r\n" in new):
        yield f"its line ends are now {'CRLF' if crlf else 'LF'}"
    elif old != new and was.old == now.new:
        yield "only its encoding or its line ends changed"
    if was.old.endswith("\n") and now.new and not now.new.endswith("\n"):
        yield "it no longer ends with a line end"


def _kind(blob: Blob) -> str:
    kinds = {LINK: "a symbolic link to the path shown", SUBMODULE: "a submodule at the commit shown"}
    return f"{kinds.get(blob.mode, 'executable' if blob.mode == '100755' else 'a plain file')} (mode {blob.mode})"


def _check_size(size: int) -> None:
    if size > limits.DIFF_BYTES:
        raise InputError(f"The diff is over the limit of {limits.DIFF_BYTES // 2**20} MiB.", _SPLIT_IT)

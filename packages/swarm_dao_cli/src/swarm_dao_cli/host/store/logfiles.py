"""The log's folders on disk, read as cheaply as possible."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path

# Changes within one tick of the file system's clock share a time, so a fresh time proves nothing.
_FINE_TICK_NS, COARSE_TICK_NS = 20_000_000, 2_000_000_000
UNSETTLED = 0
# Git does not see what starts with a dot: a folder's draft, and `.NAME`, a copy of NAME that is set aside.
DRAFT = ".draft"
_ASIDE = re.compile(r"\.\d{4,}-[0-9a-f]{64}\.json")


def _listing(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _files(log: Path, stream: str) -> dict[str, os.DirEntry[str]]:
    """By the name that each is read under, but for the draft, whose name depends on its bytes."""
    found: dict[str, os.DirEntry[str]] = {}
    for entry in _listing(f"{log}/{stream}"):
        # Other dot files are what editors and file managers leave behind.
        if entry.name[0] != "." or entry.name == DRAFT:
            found[entry.name] = entry
        elif _ASIDE.fullmatch(entry.name):
            found.setdefault(entry.name[1:], entry)
    return found


def folder_names(log: Path) -> list[str]:
    return [entry.name for entry in _listing(log) if entry.name[0] != "." and entry.is_dir()]


def file_names(log: Path, stream: str) -> list[str]:
    found = _files(log, stream)
    return list(read_folder(log, stream) if DRAFT in found else found)


def aside_names(log: Path, stream: str) -> list[str]:
    return [name for name, entry in _files(log, stream).items() if name != entry.name]


def draft_name(log: Path, stream: str) -> str | None:
    try:
        with FileIO(f"{log}/{stream}/{DRAFT}") as file:
            return _name_of_draft(file.readall())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _name_of_draft(data: bytes) -> str:
    from swarm_dao_core.record.entry import name_for  # noqa: PLC0415 - a list needs no codec

    return name_for(data) or DRAFT


def restamped(log: Path, known: Sequence[tuple[str, int]]) -> set[str]:
    """Those folders that have gained or lost a file since they had these stamps."""
    if os.stat in os.supports_dir_fd:
        with suppress(FileNotFoundError):  # git removed one as we looked
            descriptor = os.open(log, os.O_RDONLY)  # a third quicker than whole paths
            try:
                return {name for name, then in known if os.stat(name, dir_fd=descriptor).st_mtime_ns != then}
            finally:
                os.close(descriptor)
    return {name for name, then in known if stamp(log / name) != then}


def stamp(folder: Path) -> int:
    try:
        return folder.stat().st_mtime_ns
    except FileNotFoundError:
        return UNSETTLED


def settled(moment: int, seen_at: int | None = None) -> int:
    """A stamp that any change after `seen_at` is sure to alter, or else `UNSETTLED`."""
    tick = _FINE_TICK_NS if moment % 1_000_000_000 else COARSE_TICK_NS
    return moment if abs((seen_at or time.time_ns()) - moment) > tick else UNSETTLED


def fingerprint(log: Path, stream: str) -> str:
    """Changes when a file in the folder is added, removed or edited. Empty for a folder with no files."""
    try:
        files = sorted((name, entry.stat(follow_symlinks=False)) for name, entry in _files(log, stream).items())
    except FileNotFoundError:  # it was settled or set aside as we looked
        return fingerprint(log, stream)
    return " ".join(f"{name[:13]}:{info.st_size}:{info.st_ctime_ns}" for name, info in files)


def read_folder(log: Path, stream: str) -> dict[str, bytes]:
    """Each file's bytes. What is not a plain file reads as empty, and so is reported as damaged."""
    try:
        files = {name: _read(entry) for name, entry in _files(log, stream).items()}
    except FileNotFoundError:  # it was settled or set aside as we looked
        return read_folder(log, stream)
    if DRAFT in files:
        if files.keys() != _files(log, stream).keys():  # this may be the next draft, after one that we missed
            return read_folder(log, stream)
        draft = files.pop(DRAFT)
        files[_name_of_draft(draft)] = draft
    return files


def _read(entry: os.DirEntry[str]) -> bytes:
    if not entry.is_file(follow_symlinks=False):
        return b""
    with FileIO(entry.path) as file:  # pathlib doubles the cost
        return file.readall()

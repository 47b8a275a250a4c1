"""The log's folders on disk, read as cheaply as possible."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path

# Changes within one tick of the file system's clock share a time, so a fresh time proves nothing.
_FINE_TICK_NS, COARSE_TICK_NS = 20_000_000, 2_000_000_000
UNSETTLED = 0


def _listing(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            # Dot files are what editors and file managers leave behind.
            return [entry for entry in found if not entry.name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def folder_names(log: Path) -> list[str]:
    return [entry.name for entry in _listing(log) if entry.is_dir()]


def file_names(log: Path, stream: str) -> list[str]:
    return [entry.name for entry in _listing(f"{log}/{stream}")]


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
    files = sorted((entry.name, entry.stat()) for entry in _listing(f"{log}/{stream}"))
    return " ".join(f"{name[:13]}:{info.st_size}:{info.st_ctime_ns}" for name, info in files)


def read_folder(log: Path, stream: str) -> dict[str, bytes]:
    """Each file's bytes. What is not a plain file reads as empty, and so is reported as damaged."""
    files = {}
    for entry in _listing(f"{log}/{stream}"):
        if entry.is_file(follow_symlinks=False):
            with FileIO(entry.path) as file:  # pathlib doubles the cost
                files[entry.name] = file.readall()
        else:
            files[entry.name] = b""
    return files

"""Writing a clean copy of the project. Files come from raw objects, so none of git's filters or hooks runs."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from swarm_dao_cli.host.git.run import PLAIN, commit_named, git, read_blobs
from swarm_dao_cli.host.git.trees import files_at
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.project import LocalProject
from swarm_dao_core import limits
from swarm_dao_core.diff import LINK, SUBMODULE, Blob
from swarm_dao_core.panel.clean_copy import fit_to_copy, is_instruction

_PROGRAM = "100755"
_LARGEST_FILE = 4 * limits.DOCUMENT_BYTES
_BYTES_AT_ONCE = 64 * limits.DOCUMENT_BYTES
_LOOSE_BYTES = 256 * limits.DOCUMENT_BYTES  # a folder that is no repository may be a whole home
_MOST_LINKS = 10


class _File(NamedTuple):
    path: str
    data: bytes
    mode: str = ""


def copy_change(root: Path, base: str, commit: str, to: Path) -> None:
    """A commit under review, with the instruction files of its base."""
    before, after = (_fit_files(root, name) for name in (base, commit))
    files = {path: blob for path, blob in after.items() if not is_instruction(path)}
    files |= {path: blob for path in filter(is_instruction, before) if (blob := _followed(root, before, path))}
    _write(_stored(root, files), to)


def copy_project(root: Path, to: Path) -> None:
    """The last commit or, where none holds the project yet, the files that are not ignored."""
    head = commit_named(root, "HEAD")
    files = _fit_files(root, head) if head else {}
    _write(_stored(root, files) if files else _loose(root), to)


def _fit_files(root: Path, commit: str) -> Mapping[str, Blob]:
    files = files_at(root, commit)
    return {path: files[path] for path in fit_to_copy(files) if files[path].mode != SUBMODULE}


def _followed(root: Path, files: Mapping[str, Blob], path: str) -> Blob | None:
    """What a path's links lead to among these files. Left as a link, it would lead to the change's version."""
    for _ in range(_MOST_LINKS):
        if (blob := files.get(path)) is None or blob.mode != LINK:
            return blob
        [target] = read_blobs(root, [blob.id])
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(target)))
    return None


def _stored(root: Path, files: Mapping[str, Blob]) -> Iterator[_File]:
    asked = "".join(f"{blob.id}\n" for blob in files.values()).encode()
    sizes = git(root, "cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=asked, env=PLAIN).splitlines()
    batches: dict[int, list[str]] = {}
    total = 0
    for path, size in zip(files, sizes, strict=True):
        if size.isdigit() and int(size) <= _LARGEST_FILE:
            total += int(size)
            batches.setdefault(total // _BYTES_AT_ONCE, []).append(path)
    for paths in batches.values():
        contents = read_blobs(root, [files[path].id for path in paths])
        yield from (_File(path, data, files[path].mode) for path, data in zip(paths, contents, strict=True))


def _loose(root: Path) -> Iterator[_File]:
    room = _LOOSE_BYTES
    for path in sorted(fit_to_copy(LocalProject(Places(root)).files()), key=lambda path: path.count("/")):
        with suppress(OSError):
            file = root / path
            if file.is_file() and file.resolve() == file and file.stat().st_size <= min(room, _LARGEST_FILE):
                data = file.read_bytes()
                room -= len(data)
                yield _File(path, data)


def _write(files: Iterator[_File], to: Path) -> None:
    """Links are made last, so that nothing is written through one. Those that lead out or nowhere are dropped."""
    links = {}
    make_folder = cache(lambda name: (to / name).mkdir(parents=True, exist_ok=True))
    for path, data, mode in files:
        with suppress(FileExistsError, NotADirectoryError):  # two names can be one place on this disk
            make_folder(posixpath.dirname(path))
            file = to / path
            if mode == LINK:
                links[file] = os.fsdecode(data)
                continue
            with file.open("xb") as opened:
                opened.write(data)
            if mode == _PROGRAM:
                file.chmod(0o755)
    for link, target in links.items():
        with suppress(OSError, ValueError):
            link.symlink_to(target)
    for link in [link for link in links if link.is_symlink() and not _stays_in(link, to)]:
        link.unlink()


def _stays_in(link: Path, folder: Path) -> bool:
    try:
        return not link.readlink().is_absolute() and link.resolve(strict=True).is_relative_to(folder)
    except (OSError, RuntimeError):
        return False

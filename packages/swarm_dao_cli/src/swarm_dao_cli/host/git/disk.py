"""What stands in a checkout, read from the disk itself, which no index flag can hide."""

import os
import shlex
import stat
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from swarm_dao_cli.host.system.files import read_input
from swarm_dao_core.diff import LINK, SUBMODULE, Blob
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.secrets.files import is_secret_file
from swarm_dao_core.secrets.masker import Masker

from .run import git, split_paths
from .status import has_uncommitted_work, is_checked_out
from .trees import c_quoted

FILE, PROGRAM = "100644", "100755"
_SEARCHED = 256 * 1024  # of each untracked file
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


class Index(NamedTuple):
    """What is staged. `absent` is what a sparse checkout leaves off the disk, which nobody has deleted."""

    files: dict[str, Blob]
    absent: set[str]
    conflicts: set[str]


def read_index(root: Path, *pathspec: str, around: Collection[str] | None = None) -> Index:
    """With `around`, only those paths and whatever lies above or below them, but every conflict."""
    index, near = Index({}, set(), set()), {*(around or ())}
    above = {parent for path in near for parent in parents_of(path)}

    @cache
    def is_below(folder: str) -> bool:
        return folder in near or (bool(folder) and is_below(folder.rpartition("/")[0]))

    for row in split_paths(git(root, "ls-files", "-z", "-t", "--stage", *pathspec)):
        facts, _, path = row.partition("\t")
        is_far = around is not None and path not in near and path not in above and not is_below(path.rpartition("/")[0])
        if is_far and facts.endswith(" 0"):
            continue
        tag, mode, name, stage = facts.split(" ")
        index.files[path] = Blob(mode, name)
        if tag == "S" and not os.path.lexists(root / path):
            index.absent.add(path)
        if stage != "0":
            index.conflicts.add(path)
    return index


def git_folder_of(root: Path) -> Path:
    return Path(git(root, "rev-parse", "--absolute-git-dir"))


def require_at_rest(git_folder: Path) -> None:
    """In the middle of these, HEAD is not what the files rest on."""
    for name, what in _UNDER_WAY.items():
        if (git_folder / name).exists():
            raise RefusedError(f"A {what} is in progress, so nothing was changed.", "Finish or abort it first.")


def hashed(
    root: Path, paths: Iterable[str], *, keep: bool = False, filtered: bool = False, within: Path | None = None
) -> dict[str, Blob]:
    """Those paths that are files or links, byte for byte or as git would stage them. None lies behind a link.

    Git runs `within` another folder, if one is given.
    """
    place = within or root
    is_real = cache(lambda folder: (root / folder).resolve() == root / folder)
    modes = {}
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            mode = os.lstat(f"{root}/{path}").st_mode
            if (stat.S_ISLNK(mode) or stat.S_ISREG(mode)) and is_real(path.rpartition("/")[0]):
                modes[path] = LINK if stat.S_ISLNK(mode) else PROGRAM if mode & stat.S_IXUSR else FILE
    hashing = ("hash-object", *["-w"] * keep)
    files = [path for path, mode in modes.items() if mode != LINK]
    names = b"".join(c_quoted(f"{root}/{path}") + b"\n" for path in files)
    printed = git(place, *hashing, *["--no-filters"] * (not filtered), "--stdin-paths", stdin=names) if files else ""
    ids = dict(zip(files, printed.split(), strict=True))
    for link in modes.keys() - ids.keys():
        ids[link] = git(place, *hashing, "--stdin", stdin=os.fsencode(os.readlink(root / link)))  # noqa: PTH115 - verbatim
    return {path: Blob(mode, ids[path]) for path, mode in modes.items()}


def holds_a_secret(root: Path, path: str, masker: Masker) -> bool:
    """By its name or its text. Such a file is never put in a ref, which a mirror would push."""
    file = root / path
    if file.is_symlink() or not file.is_file():
        return False
    return is_secret_file(path) or bool(masker.find(read_input(file, _SEARCHED).decode(errors="replace")))


def in_the_way(root: Path, path: str, doomed: Collection[str]) -> str | None:
    """What writing a missing file would destroy or write through, other than the `doomed` files."""
    for parent in reversed(parents_of(path)):
        place = root / parent
        if place.is_symlink() or place.is_file():
            return None if parent in doomed else parent
    place = root / path
    if place.is_symlink() or not place.is_dir():
        return path if os.path.lexists(place) else None
    inside = (it.relative_to(root).as_posix() for it in place.rglob("*") if it.is_symlink() or not it.is_dir())
    return next((other for other in inside if other not in doomed), None)


def require_submodules(root: Path, wanted: Mapping[str, Blob | None]) -> None:
    """A rollback writes in no other repository, so each of these must already be as it is wanted."""
    for path, blob in wanted.items():
        if not is_checked_out(folder := root / path):
            continue
        named = shlex.quote(os.path.relpath(folder))
        if has_uncommitted_work(folder):
            state, cure = "has uncommitted changes", f"git -C {named} stash --include-untracked"
        elif blob is None or blob.mode != SUBMODULE:
            state, cure = "is checked out", f"git submodule deinit {named}"
        elif (at := git(folder, "rev-parse", "HEAD")) != blob.id:
            state, cure = f"is at commit {at[:12]}", f"git -C {named} checkout --detach {blob.id[:12]}"
        else:
            continue
        raise RefusedError(
            f"The submodule {path} {state}, so its code would stay. Nothing was changed.",
            f"Run `{cure}`, then roll back again.",
        )


def parents_of(path: str) -> Sequence[str]:
    return [str(parent) for parent in PurePosixPath(path).parents[:-1]]

"""The disk as the guard sees it. It runs for every edit, so it keeps to plain strings and few system calls."""

import os
import posixpath
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from swarm_dao_core.enforcement.guard import project_path
from swarm_dao_core.enforcement.watch import Watch

if TYPE_CHECKING:
    from swarm_dao_cli.host.places import Places
    from swarm_dao_cli.host.store.index import Index
    from swarm_dao_core.record.summary import Summary

# ruff: noqa: PLC0415 - a hook starts afresh for every edit, and most need none of these
# ruff: noqa: PTH111, PTH112, PTH113, PTH116, PTH118, PTH120, PTH123, PTH207, PTH208 - pathlib would double the cost of a decision

_LANDINGS = "landed-1.json"
_MOST_READ = 1 << 20
_TOP = re.compile(r"^\$(?:\(git rev-parse --show-toplevel\)|\{?(?:CLAUDE|GEMINI)_PROJECT_DIR\b\}?)")
_KNOWN_PLACE = re.compile(r"^\$(?:\{?(PWD|HOME|TMPDIR)\b(?::-[^}]*)?\}?|\(mktemp\b[^)]*\))")


GitPlaces = Sequence[str]
"""Git's common directory, this worktree's index, and the project's place in the repository."""


class DiskWatch(Watch):
    """The files of a project in any worktree of one clone. `git` saves asking git."""

    def __init__(self, root: str, git: GitPlaces | None = None) -> None:
        self._root, self._known_git = root, git

    def names(self, path: str, folder: str | None) -> Sequence[str]:
        if "\0" in path:  # no such file can be written
            return []
        start = os.path.join(self._root, folder or "")
        found = []
        for spelling in {path, path.replace("\\", "/"), os.path.expanduser(path)}:
            whole = os.path.join(start, spelling)
            tidy = os.path.normpath(whole)
            # One tool tidies `link/..` away and another follows the link, and a link can itself be critical.
            found += [tidy, *map(os.path.realpath, {whole, tidy})]
            if os.path.islink(tidy):  # noqa: PTH114
                found.append(os.path.join(os.path.realpath(os.path.dirname(tidy)), os.path.split(tidy)[1]))
        return sorted({name for place in set(found) if (name := self._name(place))})

    def expand(self, word: str, folder: str) -> Sequence[str]:
        import glob
        import tempfile
        from pathlib import Path

        if named := _TOP.match(word):
            tops = (top for top in (Path(folder), *Path(folder).parents) if os.path.lexists(top / ".git"))
            word = f"{next(tops, folder)}{word[named.end() :]}"
        known = {"PWD": ".", "HOME": "~"}
        word = os.path.expanduser(_KNOWN_PLACE.sub(lambda found: known.get(found[1], tempfile.gettempdir()), word))
        matches = glob.glob(word, root_dir=folder) if re.search(r"[*?\[]", word) else []
        return [str(Path(folder, name)) for name in matches or [word]]

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def children(self, path: str) -> Sequence[str]:
        with suppress(OSError):
            return [] if os.path.islink(path) else sorted(os.listdir(path))  # noqa: PTH114
        return []

    def text(self, path: str) -> str:
        with suppress(OSError):
            return _text(path, _MOST_READ) if os.path.isfile(path) else ""
        return ""

    def _name(self, place: str) -> str | None:
        """An absolute path's name in the project, in whichever worktree it lies."""
        if self.git is None:
            return _below(self._root, place)
        common, _, prefix = self.git
        folder = place
        while folder != (folder := os.path.dirname(folder)):
            if folder.casefold() == common.casefold():
                return f".git/{_below(folder, place)}"
            if self._is_worktree(folder, common):
                return project_path(prefix, _below(folder, place) or "")
        return _below(self._root, place)

    @staticmethod
    def _is_worktree(folder: str, common: str) -> bool:
        marker = os.path.join(folder, ".git")
        if not os.path.isfile(marker):
            return marker.casefold() == common.casefold()
        own = os.path.join(folder, _text(marker).removeprefix("gitdir:").strip())
        return os.path.dirname(os.path.realpath(own)) == os.path.join(common, "worktrees")

    @cached_property
    def git(self) -> GitPlaces | None:
        if self._known_git:
            return self._known_git

        from pathlib import Path

        from swarm_dao_cli.host.git.run import try_git

        found = try_git(Path(self._root), "rev-parse", "--git-common-dir", "--git-path", "index", "--show-prefix")
        if found is None:
            return None
        common, index, prefix = found.split("\n")[:3]
        return os.path.realpath(os.path.join(self._root, common)), os.path.join(self._root, index), prefix


class LocalWatch(DiskWatch):
    """The files, and what is known of the log."""

    def __init__(self, places: "Places", git: GitPlaces | None = None) -> None:
        super().__init__(str(places.root), git)
        self._places = places

    def note_end(self, uid: str, how: str) -> None:
        from swarm_dao_cli.host.system.files import write_atomically

        write_atomically(self._places.root / self._ended / uid, how.encode())

    def noted_end(self, uid: str) -> str:
        return _text(f"{self._ended}/{uid}")

    def note_landings(self, notes: bytes) -> None:
        from swarm_dao_cli.host.system.files import write_atomically

        with suppress(OSError):  # a checkout that is only read must still be listed
            write_atomically(self._places.local() / _LANDINGS, notes)

    def noted_landings(self) -> bytes:
        with suppress(OSError):
            return (self._places.dao / "local" / _LANDINGS).read_bytes()
        return b""

    @cached_property
    def _ended(self) -> str:
        # One place for all of a repository's projects, since one check judges them all.
        return f"{self.git[0]}/swarm-dao/ended" if self.git else f"{self._places.dao}/local/ended"

    def log_version(self) -> object:
        """Our writes move the log's index, a pull or checkout moves git's, and a new folder moves the log."""
        return self._index.version(), self._checkout(), _stamp(str(self._places.log))

    def mark(self) -> tuple[object, int]:
        return self._checkout(), time.time_ns()

    def written_since(self, mark: tuple[object, int]) -> "Sequence[Summary] | None":
        return self._index.written_since(mark[1]) if mark[0] == self._checkout() else None

    @cached_property
    def _index(self) -> "Index":
        from swarm_dao_cli.host.store.index import Index

        return Index(self._places)

    def _checkout(self) -> object:
        return self.git and _stamp(self.git[1])

    def verify(self, key: str, statement: str, signature: str) -> bool:
        from .signatures import verify

        return verify(key, statement, signature)


def _below(folder: str, place: str) -> str | None:
    """Where `place` is inside `folder`, on a disk that may ignore letter case."""
    start = posixpath.join(folder.replace(os.sep, "/"), "")
    slashed = place.replace(os.sep, "/")
    return slashed[len(start) :] if slashed[: len(start)].casefold() == start.casefold() else None


def _text(path: str, most: int = 4096) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read(most))
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        info = os.stat(path)
    except FileNotFoundError:
        return None
    return info.st_mtime_ns, info.st_size

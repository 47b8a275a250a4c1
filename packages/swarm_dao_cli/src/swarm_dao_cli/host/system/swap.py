"""Replacing several files, so that a failure puts them all back and a kill leaves each one whole."""

import filecmp
import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from swarm_dao_core.errors import DaoError, RefusedError, os_words

from .files import delete_tree

AGAIN = "Mend that, and run it again."


class Swap:
    """New files are written whole below `incoming` first. After that there are only renames, which need no space."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root, self.scratch = root, scratch
        self.incoming, self._outgoing = scratch / "new", scratch / "old"
        self._begun: list[str] = []

    def replace(self, put: Collection[str], remove: Collection[str]) -> None:
        """The caller has made sure that git holds whatever is at these paths."""
        spares = {path: self._outgoing / str(number) for number, path in enumerate((*remove, *put))}
        self._outgoing.mkdir()
        for path in put:
            _take_rights(self.incoming / path, self._root / path)
            _second_name(self.incoming / path, self._witness(spares[path]))
        for path in remove:
            self._begun.append(path)
            (self._root / path).rename(spares[path])
            self._drop_empty_folders(path)
        for path in put:
            if _is_leaf(self._root / path):
                _second_name(self._root / path, spares[path])
            self._begun.append(path)
            _move(self.incoming / path, self._root / path)
        wrong = [path for path in put if not same_content(self._root / path, self._witness(spares[path]))]
        if wrong:
            raise DaoError(f"{wrong[0]} does not hold what was written to it.", AGAIN)

    def take_back(self) -> None:
        for number, path in reversed(list(enumerate(self._begun))):
            if os.path.lexists(spare := self._outgoing / str(number)):
                _move(spare, self._root / path)
            elif os.path.lexists(self._witness(spare)) and _is_leaf(self._root / path):
                (self._root / path).unlink()
                self._drop_empty_folders(path)

    @staticmethod
    def _witness(spare: Path) -> Path:
        return spare.with_suffix(".new")

    def _drop_empty_folders(self, path: str) -> None:
        with suppress(OSError):
            for folder in (self._root / path).parents:
                if folder in {self._root, Path.cwd()}:
                    return
                folder.rmdir()


@contextmanager
def swapping(root: Path, local: Path) -> Iterator[Swap]:
    """If the block fails, what it replaced goes back. `local` shares the root's disk, and its lock is held."""
    swap = Swap(root, local / "swap")
    try:
        delete_tree(swap.scratch)
        swap.incoming.mkdir(parents=True)
        yield swap
    except PartlyDoneError:
        raise
    except (DaoError, OSError) as error:
        cause, step = (error.cause, error.next_step) if isinstance(error, DaoError) else (os_words(error), AGAIN)
        try:
            swap.take_back()
        except OSError:
            raise PartlyDoneError(cause) from error
        raise RefusedError(f"{cause} Nothing was changed.", step) from error
    finally:
        delete_tree(swap.scratch)


class PartlyDoneError(DaoError):
    """A failure after which the checkout could not be put back as it was."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} It stopped part of the way, and nothing is lost.", AGAIN)


def _is_leaf(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def _take_rights(new: Path, old: Path) -> None:
    """A private file stays private."""
    if not new.is_symlink() and not old.is_symlink() and old.is_file():
        rights = old.stat().st_mode & 0o666
        new.chmod(rights | (rights & 0o444) >> 2 if new.stat().st_mode & stat.S_IXUSR else rights)


def _second_name(file: Path, name: Path) -> None:
    try:
        os.link(file, name, follow_symlinks=False)
    except (OSError, NotImplementedError):  # a disk without hard links
        shutil.copy2(file, name, follow_symlinks=False)


def _move(file: Path, place: Path) -> None:
    if place.is_dir() and not place.is_symlink():  # only empty folders can be left in it
        for folder in (*sorted(place.rglob("*"), reverse=True), place):
            folder.rmdir()
    place.parent.mkdir(parents=True, exist_ok=True)
    file.replace(place)


def same_content(first: Path, second: Path) -> bool:
    if first.is_symlink() or second.is_symlink():
        return first.is_symlink() and second.is_symlink() and first.readlink() == second.readlink()
    if not (first.is_file() and second.is_file()):
        return False
    return first.samefile(second) or filecmp.cmp(first, second, shallow=False)

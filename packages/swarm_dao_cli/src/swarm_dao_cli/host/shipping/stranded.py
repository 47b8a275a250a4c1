"""Finding and keeping work that no commit can hold: in a submodule, in a new repository, or hidden by .gitignore."""

import hashlib
import io
import json
import os
import tarfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from swarm_dao_cli.host.git.run import split_paths
from swarm_dao_cli.host.system.files import write_atomically
from swarm_dao_core.errors import DaoError, os_words
from swarm_dao_core.shipping.written import is_output_folder, is_written_source

from .leftovers import WorktreeGit, digest_of, is_plain_file
from .submodules import index_of

_DELETED = "swarm-dao-deleted.txt"
_HISTORY = ("HEAD", "packed-refs", "refs", "objects")  # without settings or hooks, which the user's git would obey
_OPENING = 1024


def _is_below(path: str, folders: Collection[str]) -> bool:
    return any(f"{above}/" in folders for above in PurePosixPath(path).parents)


class Outskirts:
    """What lies in a worktree and outside its commits. `excluded` are git's options for what is never work."""

    def __init__(self, git: WorktreeGit, top: Path, own: Path, excluded: Sequence[str]) -> None:
        self._git, self._top, self._own, self._excluded = git, top, own, excluded
        self._note = own / "swarm-dao-before"  # on the disk, since a killed run is put away by the next

    def remember(self, submodules: Iterable[Path]) -> None:
        files = {self._name(folder): self._digests(folder) for folder in submodules}
        before = {"submodules": files, "others": [*self._repositories(), *self._ignored()]}
        write_atomically(self._note, json.dumps(before).encode())

    def new_work(self, submodules: Iterable[Path]) -> list[str]:
        """What has changed since `remember`, by paths from the top. A repository's ends in a slash."""
        if not self._note.exists():
            return []
        before, found = json.loads(self._note.read_bytes()), []
        for folder in submodules:
            then, now = before["submodules"].get(self._name(folder), {}), self._digests(folder)
            if now:  # an empty one is merely not checked out
                found += [path for path in then | now if then.get(path) != now.get(path)]
        old = set(before["others"])
        found += [path for path in self._repositories() if path not in old]
        hidden = (path for path in self._ignored() if path not in old and not _is_below(path, old))
        found += [source for path in hidden for source in self._sources(self._top / path)]
        return sorted(set(found))

    def archive(self, paths: Collection[str], folder: Path, name: str) -> Path:
        """A file, since an ignored one may hold secrets, and every agent can read git's objects."""
        packed = io.BytesIO()
        try:
            with tarfile.open(fileobj=packed, mode="w") as tar:
                for path in paths:
                    for file in self._contents(path):
                        tar.add(file, self._name(file), recursive=False)
                if gone := os.fsencode("".join(f"{path}\n" for path in paths if not digest_of(self._top / path))):
                    listing = tarfile.TarInfo(_DELETED)
                    listing.size = len(gone)
                    tar.addfile(listing, io.BytesIO(gone))
            target = folder / f"{name}-{hashlib.sha256(packed.getbuffer()).hexdigest()[:8]}.tar"
            write_atomically(target, packed.getvalue(), mode=0o600)
        except OSError as error:
            raise DaoError(f"Work outside the commit could not be kept. {os_words(error)}", "Mend that.") from error
        return target

    def _contents(self, path: str) -> Iterator[Path]:
        place = self._top / path
        if not path.endswith("/"):
            yield from [place] if digest_of(place) else []
            return
        yield from self._files(place)
        for part in (place / ".git" / name for name in _HISTORY):
            if os.path.realpath(part) == str(part) and part.exists():
                yield part
                yield from (Path(up, name) for up, folders, names in os.walk(part) for name in (*folders, *names))

    def _digests(self, folder: Path) -> dict[str, str]:
        return {self._name(file): digest for file in self._files(folder) if (digest := digest_of(file))}

    def _files(self, folder: Path) -> Iterator[Path]:
        """All that a repository there would track. Its own git folder is never consulted."""
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", *self._excluded)
        for path in split_paths(self._git(*listing, folder=folder, index=index_of(self._own, folder))):
            if os.path.realpath(place := folder / path) == str(place) and place.is_dir():
                yield from self._files(place)
            elif digest_of(place):
                yield place

    def _repositories(self) -> list[str]:
        listed = self._git("ls-files", "-z", "--others", "--exclude-standard", *self._excluded)
        return [path for path in split_paths(listed) if path.endswith("/")]

    def _ignored(self) -> list[str]:
        listing = ("ls-files", "-z", "--others", "--ignored", "--directory")
        ignored = split_paths(self._git(*listing, "--exclude-standard"))
        never_work = set(split_paths(self._git(*listing, *self._excluded))) if ignored else set()
        listed = {*ignored, *never_work}
        return [path for path in ignored if path not in never_work and not _is_below(path, listed)]

    def _sources(self, place: Path) -> Iterator[str]:
        waiting = [(place, os.listdir(place.parent))]  # noqa: PTH208 - names are wanted
        for path, beside in waiting:
            if is_plain_file(path):
                with path.open("rb") as file:
                    opening = file.read(_OPENING).decode(errors="replace")
                yield from [self._name(path)] if is_written_source(path.name, beside, opening) else []
            elif not path.is_symlink() and path.is_dir() and os.access(path, os.R_OK | os.X_OK):
                inside = os.listdir(path)  # noqa: PTH208
                if not is_output_folder(self._name(path), beside, inside):
                    waiting += ((path / name, inside) for name in inside)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._top).as_posix()

"""The files of a diff, and the repository that they are read from."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

SUBMODULE, LINK = "160000", "120000"


class Blob(NamedTuple):
    """What git keeps at a path."""

    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        """False for a symbolic link or a submodule."""
        return self.mode.startswith("100")


class Change(NamedTuple):
    """One path, before and after. A rename is two of these. `old` and `new` are its text, once that is read."""

    path: str
    before: Blob | None
    after: Blob | None
    old: str = ""
    new: str = ""

    @property
    def added(self) -> list[tuple[int, str]]:
        """The numbered lines that the old side lacks."""
        old = Counter(self.old.split("\n"))
        found = []
        for number, line in enumerate(self.new.split("\n"), 1):
            old[line] -= 1
            if old[line] < 0:
                found.append((number, line))
        return found

    @property
    def removed(self) -> list[str]:
        return [line for _, line in self._replace(old=self.new, new=self.old).added]


class Edit(NamedTuple):
    """Lines of an old text, and those of the new that stand in their place. An empty side starts where it would lie."""

    removed: range
    added: range


class Repository(Protocol):
    """Git's objects, whatever the working tree and its settings say. Paths are from the repository's top.

    `prefix` is the project's folder: empty at the top, or else ending in a slash.
    """

    prefix: str

    def resolve(self, name: str) -> str | None:
        """The commit that a branch, tag or `HEAD` names."""

    def merge_base(self, first: str, second: str) -> str | None:
        """The newest commit that both contain."""

    def changes(self, old: str, new: str) -> Sequence[Change]:
        """Every file that differs between two commits or trees."""

    def patch(self, old: str, new: str) -> Mapping[str, str]:
        """The unified diff of each of those files."""

    def renames(self, old: str, new: str) -> Mapping[str, str]:
        """The old path of each of those files that was moved, by its new one."""

    def edits(self, pairs: Sequence[tuple[str, str]]) -> Sequence[Sequence[Edit]]:
        """Where each old text differs from its new one."""

    def find(self, commit: str, paths: Collection[str]) -> Mapping[str, str]:
        """The blob id of each of these files that the commit has."""

    def files(self, commit: str, folder: str, only: Collection[str] = ()) -> Mapping[str, Blob]:
        """The files below a folder, or below `only` these subfolders of it, by their paths from that folder."""

    def read(self, ids: Iterable[str]) -> Sequence[bytes]:
        """The content of blobs. They are kept, so asking for many at once spares later calls."""


def in_project(repository: Repository, path: str) -> str:
    """A path from the project's root. One outside it starts with `../`."""
    return posixpath.relpath(f"/{path}", f"/{repository.prefix}") if repository.prefix else path


def project_changes(repository: Repository, old: str, new: str) -> list[Change]:
    """The files that differ, with their text, by their paths from the project's root."""
    return with_texts(repository, repository.changes(old, new))


def with_texts(repository: Repository, changes: Sequence[Change]) -> list[Change]:
    ids = [blob.id for change in changes for blob in (change.before, change.after) if blob and blob.mode != SUBMODULE]
    texts = dict(zip(ids, map(_text, repository.read(ids)), strict=True))
    return [
        Change(
            in_project(repository, path), before, after, *(texts.get(it.id, "") if it else "" for it in (before, after))
        )
        for path, before, after, *_ in changes
    ]


def project_texts(repository: Repository, commit: str, paths: Collection[str]) -> dict[str, str]:
    """The text of those of the project's files that a commit has."""
    found = repository.find(commit, [repository.prefix + path for path in paths])
    texts = map(_text, repository.read(found.values()))
    return {in_project(repository, path): text for path, text in zip(found, texts, strict=True)}


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

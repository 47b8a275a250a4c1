"""What git remembers of one file, for `why`."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from swarm_dao_core.diff import Blob

from .clone import Clone


class Version(NamedTuple):
    """A commit that changed the file, which then had this `path`. `parents` are the versions that it was made from."""

    commit: str
    path: str
    blob: Blob | None
    parents: tuple[str, ...]
    date: str
    author: str
    subject: str


class Line(NamedTuple):
    """Where a line was written. `commit` is None until it is committed."""

    commit: str | None
    path: str
    number: int


class Arrival(NamedTuple):
    """The merge, lone commit or unmerged branch that brought a commit lies between `before` and `after`.

    `soon` is a few commits later, since a rebase can put a record after its code.
    """

    before: str
    after: str
    soon: str


class FileHistory(Clone, Protocol):
    """Paths are from the repository's top."""

    def path_of(self, given: str) -> str:
        """From an absolute path, or one in the project. A folder, or a place outside the repository, is an error."""

    def on_disk(self, path: str) -> bool: ...

    def is_edited(self, path: str, committed: Blob | None) -> bool:
        """Whether the file on disk is another."""

    def line(self, path: str, number: int) -> Line:
        """The origin of a line of the file on disk. One past its end is an error."""

    def versions(self, path: str, tip: str) -> Sequence[Version]:
        """Each before its parents, under earlier names too."""

    def arrivals(self, commits: Sequence[str]) -> Mapping[str, Arrival]:
        """For commits that HEAD contains, each before its ancestors. A first commit has none."""

    def changed_names(self, folder: str, spans: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Sequence[str]]:
        """The names in a folder that differ between each two commits."""

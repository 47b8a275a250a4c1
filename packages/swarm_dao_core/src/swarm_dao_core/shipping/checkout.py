"""What `merge` and `rollback` do to the user's checkout."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from swarm_dao_core.diff import Change
from swarm_dao_core.planning.snapshots import Saved


class Merge(NamedTuple):
    """`saved` keeps the ignored files that were replaced. `submodules` now point at another commit."""

    saved: Sequence[Saved]
    submodules: Sequence[str] = ()
    detached: bool = False


class Reversal(NamedTuple):
    """What undoing a change would make of one commit."""

    tree: str
    changes: Sequence[Change]
    conflicts: Sequence[str]

    @property
    def is_empty(self) -> bool:
        """Whether that commit surely does not hold the change."""
        return not (self.changes or self.conflicts)


class Reverted(NamedTuple):
    """The paths that differ from `HEAD` by the undoing. With `was_done`, an earlier attempt had written them all."""

    paths: Sequence[str]
    saved: Sequence[Saved]
    was_done: bool


class Revert(Protocol):
    """One change, to be undone. `head` is the commit that is checked out."""

    head: str

    def on(self, tip: str) -> Reversal:
        """Work it out for a commit, and change nothing."""

    def contains(self, tip: str, commit: str) -> bool:
        """Whether one commit is in the history of another."""

    def lines_apart(self) -> Mapping[str, tuple[str, str | None]]:
        """By name, each main line that has commits which `head` lacks: its tip, and where the two parted."""

    def copies_of(self, branch: str) -> Mapping[str, str]:
        """The tips of a branch, here and as fetched, by name."""

    def uncommitted(self) -> Sequence[str]:
        """The paths whose part of the change is in the user's files but not in `head`, as after a killed merge."""

    def in_checkout(self, uid: str) -> Reverted:
        """Undo it in the user's files and index, or raise `RefusedError` having changed nothing."""

    def commit_on(self, tip: str, message: str) -> str:
        """A commit on `tip` that undoes it."""

"""Keeping a scope's files as they are, and putting them back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from swarm_dao_core.diff import Change
from swarm_dao_core.governance.config import GOVERNANCE_PATHS
from swarm_dao_core.governance.content import Content
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.paths import covers, is_critical

PathFilter = Callable[[str], bool]


def snapshot_filter(content: Content) -> PathFilter:
    """The scope, or the whole tree if it is empty. Of `.dao`, only the settings that a governance-change names."""
    scope = content.affected_paths
    governs = bool(scope) and content.type is ProposalType.GOVERNANCE_CHANGE

    def wanted(path: str) -> bool:
        if "/.dao/" in f"/{path.casefold()}" and not (governs and is_critical(GOVERNANCE_PATHS, path)):
            return False
        return not scope or covers(scope, path)

    return wanted


class Snapshot(NamedTuple):
    """A commit with the files as they were, the `base` commit checked out then, and the `ref` that keeps it.

    `left_out` are the untracked files that hold secrets.
    """

    commit: str
    base: str | None
    ref: str
    file_count: int
    left_out: Sequence[str] = ()


class Saved(NamedTuple):
    """A commit with files that were about to be replaced, and the ref that keeps it."""

    ref: str
    commit: str


def where_kept(saved: Sequence[Saved]) -> str:
    """How to get replaced files back. Each attempt that was killed may have added a ref."""
    refs, source = " and ".join(it.ref for it in saved), "REF" if saved[1:] else saved[0].commit[:12]
    return f"What was there is kept at {refs}; get a file back with `git restore --source={source} -- PATH`."


class Work(NamedTuple):
    """How the files differ from a snapshot, by their paths from the project's root.

    `first` is the oldest commit that has some of it, and `later` the paths that are no longer as that left them.
    `left_alone` are the untracked files that hold secrets, which cannot be saved and so are not touched.
    `saved` is what earlier attempts to restore the snapshot kept.
    """

    changes: Sequence[Change]
    left_alone: Sequence[str]
    saved: Sequence[Saved]
    first: str = ""
    later: Sequence[str] = ()


class Snapshots(Protocol):
    """Snapshots of a working tree. Ignored files, and untracked ones with secrets, are never kept or changed."""

    def take(self, uid: str, wanted: PathFilter) -> Snapshot:
        """Keep the wanted files, committed or not, and change nothing."""

    def has(self, uid: str, commit: str) -> bool:
        """Whether this clone keeps that snapshot for that proposal."""

    def work_since(self, uid: str, commit: str, wanted: PathFilter) -> Work:
        """What restoring the wanted files would undo. It changes nothing.

        Raises `RefusedError` if that would undo someone else's commit or lose a file, or if it would leave some of
        the work: on another branch, in a submodule, or outside a sparse checkout.
        """

    def restore(self, uid: str, work: Work) -> Sequence[Saved]:
        """Save the files that differ, then make them as they were. Gives what every attempt has saved."""

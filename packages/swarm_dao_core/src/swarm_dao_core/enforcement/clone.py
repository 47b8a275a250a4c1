"""The user's clone, as checking and approving a change need it: branches, the index and history."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from swarm_dao_core.diff import Blob, Change, Repository


class Branch(NamedTuple):
    """A branch by its plain name. `tip` is the newer of the local one and its copy from `remote`."""

    name: str
    tip: str
    local: str | None = None
    remote: str = ""

    @property
    def ref(self) -> str:
        """The name that gives `tip`."""
        return self.name if self.tip == self.local else f"{self.remote}/{self.name}"


class Merged(NamedTuple):
    """What a merge would give. The files in `conflicts` hold conflict markers."""

    tree: str
    conflicts: frozenset[str] = frozenset()


class Commit(NamedTuple):
    id: str
    changes: Sequence[Change]


class Logged(NamedTuple):
    """A commit of the log. `time` is the committer's, in seconds. A shallow clone's edge has no parents."""

    id: str
    parents: tuple[str, ...]
    time: int
    message: str


class Clone(Repository, Protocol):
    """Paths are from the repository's top. Only the last five methods change anything that a user can see."""

    def commit_named(self, ref: str) -> str:
        """The commit, or an error that says how to fetch it."""

    def is_shallow(self) -> bool: ...

    def current_branch(self) -> str | None: ...

    def default_branch(self) -> Branch | None:
        """Where changes land, going by the remote or else by the usual names."""

    def branch(self, name: str) -> Branch | None:
        """A local or fetched branch, with or without its remote's name. `refs/heads/NAME` is the local one."""

    def unmerged_branches(self, base: str) -> Sequence[Branch]:
        """The local and fetched branches with commits that `base` lacks, latest first."""

    def branch_names(self, base: str, head: str) -> tuple[str | None, str | None]:
        """The branches that two refs stand for. CI gives bare commits, and names them in its own variables."""

    def merged(self, base: str, head: str) -> Merged:
        """Merge two commits in memory, following renames. Commits that share no history are an error."""

    def merged_text(self, ancestor: str, ours: str, theirs: str) -> bytes | None:
        """A three-way merge of blobs that obeys no attribute. None on a conflict, or if a blob is gone."""

    def blobs(self, commit: str, paths: Collection[str]) -> Mapping[str, Blob]:
        """What a commit has at those of the paths that are not folders."""

    def has(self, ids: Collection[str]) -> bool:
        """Whether all these objects are here."""

    def hunks(self, changes: Sequence[Change]) -> Mapping[str, str]:
        """The unified diff of each, whatever its bytes, with no header."""

    def ever_held(self, folder: str, tip: str, *, since: Collection[str]) -> Sequence[tuple[str, Blob]]:
        """Every version of every file below a folder that was added or removed after the commits `since`."""

    def main_line(self, tip: str, paths: Collection[str], *, after: str, or_since: str) -> Sequence[Commit]:
        """The first parents from `tip` back to `after`, oldest first, with at least their changes to these paths.

        If this clone lacks that commit, they go back to the time `or_since`.
        """

    def lately_changed(self, folder: str, tip: str) -> Sequence[str]:
        """The names in a folder that the last few commits to touch it changed."""

    def messages(self, base: str, head: str) -> Sequence[str]:
        """The first few commit messages that `head` has and `base` lacks, oldest first, without merges."""

    def log(self, tip: str, most: int) -> Sequence[Logged]:
        """The latest commits that `tip` contains, each before its parents."""

    def line_counts(self, commits: Sequence[Logged]) -> Mapping[str, Mapping[str, int]]:
        """By commit and then by path, how many lines it adds or removes against its first parent."""

    def staged(self) -> tuple[str, Sequence[Change]]:
        """HEAD or the empty tree, and what the index changes in it."""

    def arriving(self) -> Sequence[Change]:
        """What a merge in progress brings from a base branch."""

    def unstaged(self) -> Sequence[str]:
        """The paths whose files differ from the index, new ones included, outside the logs."""

    def edited_submodules(self, paths: Collection[str]) -> Sequence[str]:
        """Those of the paths that are repositories with uncommitted work, which no commit of this one can hold."""

    def next_commit(self, *, working: Collection[str] = ()) -> str:
        """A commit of the index with the `working` paths as they are on disk: HEAD, or else one on no branch."""

    def stage(self, paths: Collection[str]) -> None: ...

    def remove_untracked(self, paths: Collection[str]) -> None: ...

    def move_branch(self, branch: Branch, commit: str) -> None:
        """Move the local branch forward, or make it. It fails if that has moved meanwhile."""

    def push(self, branch: Branch, commit: str) -> None:
        """Move the remote's branch forward."""

    def fetch(self) -> None: ...

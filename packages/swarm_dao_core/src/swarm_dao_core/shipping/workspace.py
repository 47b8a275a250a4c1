"""What shipping needs from a repository and a machine. Commits are named by their hashes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from swarm_dao_core.diff import Change, Repository
from swarm_dao_core.sandbox.choice import Leave, Sandbox

from .checkout import Merge, Revert
from .pitfalls import Pitfall
from .run import JournalEntry, Run, RunSetup
from .worktree import Worktree


class RunStore(Protocol):
    """Runs and pitfalls, shared by all of a clone's worktrees and kept out of git."""

    def claim(self, proposal: str) -> AbstractContextManager[object]:
        """Keep every other process off a proposal, or raise `BlockedError`. It ends with its process."""

    def setups(self) -> Sequence[RunSetup]:
        """Every run's setup, oldest first."""

    def load(self, setup: RunSetup) -> Run:
        """The run as its journal has it."""

    def save(self, setup: RunSetup) -> None:
        """Keep or replace a run's setup."""

    def append(self, run: str, entry: JournalEntry) -> None:
        """Add to a journal."""

    def pitfalls(self) -> Sequence[Pitfall]:
        """The lessons so far, oldest first."""

    def change_pitfalls(self, change: Callable[[Sequence[Pitfall]], Sequence[Pitfall]]) -> None:
        """Replace the lessons, with other writers kept out."""


class Workspace(Repository, Protocol):
    """The repository to work in. Its own paths are the project's. Only `merge` and `revert` touch the checkout."""

    runs: RunStore

    def is_on_a_branch(self, commit: str) -> bool:
        """Whether some branch contains it."""

    def combined(self, first: str, second: str) -> str:
        """A commit that contains both, or `RefusedError` if they conflict."""

    def project_files(self, commit: str) -> Sequence[str]:
        """Every path of the project in a commit."""

    def uncommitted(self) -> Sequence[str]:
        """The paths in the user's checkout that differ from `HEAD`."""

    def in_checkout(self, pattern: str) -> Sequence[str]:
        """The paths in the user's checkout, ignored or not, that match a glob."""

    def sandbox(self, leave: Leave, *, off: bool) -> Sandbox:
        """The one that works here, widened by `leave` and the user's settings, or else `UnsupportedError`."""

    def lacking(self, output: str, sandbox: Sandbox) -> Leave:
        """What a command that failed with this output seems to have needed. Nothing is run to find out."""

    def fingerprints(self) -> Mapping[str, str]:
        """Each of git's hooks and settings and the record's files, by name, with what would show a change to it."""

    def has_tool(self, name: str, sandbox: Sandbox) -> bool:
        """Whether the checks would find this program."""

    def add_worktree(self, run: str, name: str, commit: str, copy: Sequence[str]) -> Worktree:
        """Check a commit out, with the paths in `copy` taken from the user's checkout."""

    def worktrees(self, run: str | None = None) -> Mapping[tuple[str, str], Worktree]:
        """The worktrees that exist, by run and name."""

    def half_removed(self, run: str | None = None) -> Mapping[tuple[str, str], Worktree]:
        """The worktrees that git still lists, though their folders are gone and they hold no unmerged commit."""

    def unseen_work(self, worktree: Worktree) -> str:
        """In words, what it holds in submodules or ignored files that exists nowhere else. Caches do not count."""

    def discard(self, worktree: Worktree) -> None:
        """Remove it, or raise `DaoError`. A kill leaves it whole or half removed."""

    def current_branch(self) -> str | None:
        """None where the head is detached."""

    def kept(self, run: str) -> Mapping[str, str]:
        """The commits that `keep` holds for a run, by the name that git knows each by."""

    def keep(self, run: str, commits: Mapping[str, str]) -> None:
        """Hold exactly these commits for a run, by name, so that git never discards them."""

    def with_record(self, commit: str, files: Mapping[str, bytes], message: str) -> str:
        """A commit on `commit` that adds these files."""

    def sealed(self, draft: str) -> str:
        """A draft commit as one for a branch: through the user's message hooks, and signed if theirs are."""

    def require_committable(self, messages: Iterable[str]) -> None:
        """Refuse if the user's signer does not work, or their hooks refuse one of these messages."""

    def require_movable(self, branch: str) -> None:
        """Refuse a branch that is checked out somewhere, or that git could not create."""

    def set_branch(self, branch: str, commit: str | None) -> None:
        """Create, move or delete a branch."""

    def revert(self, base: str, changes: Sequence[Change]) -> Revert:
        """Prepare to undo changes that were made to `base`."""

    def merge(self, branch: str, tip: str, uid: str) -> Merge:
        """Merge a proposal's branch, as at `tip`, into the user's checkout. A `RefusedError` has changed nothing."""

    def sleep(self, seconds: float) -> None:
        """Wait."""


REVIEW_PREFIX = "review-"
"""With a proposal's uid, it names the folder of its review's worktree."""

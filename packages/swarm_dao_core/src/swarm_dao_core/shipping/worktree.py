"""A throwaway checkout, in which agents work and checks run."""

from collections.abc import Sequence
from typing import Protocol

import attrs

from swarm_dao_core.review.ran import Ran
from swarm_dao_core.sandbox.choice import Sandbox
from swarm_dao_core.sandbox.policy import Kind


@attrs.frozen(kw_only=True)
class Stranded:
    """Work that no commit can hold, and the tar file that keeps it."""

    paths: tuple[str, ...]
    archive: str


class Worktree(Protocol):
    """A checkout of its own, outside the user's. `litter` is what tools leave about, which is never committed."""

    top: str
    folder: str  # the project's, which may lie below the top

    def run(self, command: str, timeout: float, kind: Kind, sandbox: Sandbox) -> Ran:
        """Run a shell command in the sandbox, and end everything that it started."""

    def keep_caches(self) -> None:
        """Let later worktrees start from what was fetched and built here. Only for one that no agent has touched."""

    def untracked(self) -> Sequence[str]:
        """The files and folders that git neither tracks nor ignores, and the lock files that were rewritten."""

    def standing(self) -> tuple[str, bool]:
        """The commit that is checked out, and whether any file differs from it."""

    def snapshot(self, parent: str, message: str, litter: Sequence[str]) -> str:
        """One draft commit on `parent` of the files as they are, whatever was done with git meanwhile."""

    def watch(self, litter: Sequence[str]) -> None:
        """Note how the submodules, other repositories and ignored files stand, before a worker's turn."""

    def set_aside(self, litter: Sequence[str]) -> Stranded | None:
        """Keep the work that has been done in those since, where it outlasts the worktree and `prune`."""

    def reset(self, commit: str, litter: Sequence[str]) -> None:
        """Make the files those of `commit`. Ignored files and litter stay."""

    def replay(self, commit: str, onto: str, message: str) -> tuple[str, Sequence[str]]:
        """A commit's change as a commit on `onto`, and the files in it that hold a conflict. With none it is sealed."""

    def remove(self) -> None:
        """Delete it, with whatever it holds."""

"""One git worktree."""

import os
import re
import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path

from swarm_dao_cli.host.git.run import configured, git, split_paths, try_git
from swarm_dao_cli.host.places import ORIGIN_NOTE
from swarm_dao_cli.host.sandbox import caches
from swarm_dao_cli.host.sandbox.git_stand_in import own_git_folder, point_at
from swarm_dao_cli.host.system.files import delete_tree
from swarm_dao_cli.host.system.locks import file_lock
from swarm_dao_cli.host.system.processes import whole_folders
from swarm_dao_core.diff import in_project
from swarm_dao_core.errors import DaoError
from swarm_dao_core.governance.config import LOG_FOLDER
from swarm_dao_core.review.detection import SUBMODULES
from swarm_dao_core.review.ran import Ran
from swarm_dao_core.sandbox.choice import Sandbox
from swarm_dao_core.sandbox.policy import Kind

from .commits import HOOKLESS, NO_HOOKS, Commits
from .leftovers import deaf_settings, disarm, submodule_folders
from .running import run_in

IN_HOME = "swarm-dao-worktrees"
# What tools leave behind in a project whose .gitignore does not mention them.
_CACHES = (
    *("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".tox/", ".venv/"),
    *("*.egg-info/", ".coverage", "node_modules/", ".gradle/", ".DS_Store"),
)
# Given to each command, since saving them for one worktree would change the repository's own settings.
_SPARSE = {"core.sparseCheckout": "true", "core.sparseCheckoutCone": "false"}
_LOCK_WAIT_SECONDS = 300
_DELETERS = 16


def _delete(top: Path) -> None:
    """Some disks wait on each file that is deleted, so folders are emptied side by side. No link is followed."""

    def empty(folder: str, names: Sequence[str]) -> None:
        for name in names:
            with suppress(OSError):
                os.unlink(f"{folder}/{name}")  # noqa: PTH108 - pathlib doubles the cost

    with ThreadPoolExecutor(_DELETERS) as pool:
        for folder, _, names in () if top.is_symlink() else os.walk(top):
            pool.submit(empty, folder, names)
    delete_tree(top)


class GitWorktree:
    """A `Worktree` at `top`, with a detached head. The log is in its commits, but not on its disk."""

    def __init__(self, commits: Commits, top: Path, lock: Path, seed: Path) -> None:
        self._commits, self._top, self._lock, self._seed = commits, top, lock, seed
        self._busy = threading.RLock()  # an abandoned job may still be at work while its run clears up
        self.top, self.folder = str(top), str(top / commits.prefix)

    def create(self, commit: str, copy: Sequence[str]) -> None:
        with self._busy:
            with self._locked():
                self._top.parent.mkdir(parents=True, exist_ok=True)
                add = ("worktree", "add", "--quiet", "--force", "--detach", "--no-checkout")
                git(self._commits.top, *add, str(self._top), commit, env=NO_HOOKS)
            self._leave_out_the_log()
            self._git("reset", "--quiet", "--hard")
            caches.warm(caches.state_of(self._top), self._seed)
            for path in copy:
                source, target = self._commits.root / path, Path(self.folder, path)
                # A link that was committed on the way to either could lead anywhere.
                direct = source.parent.resolve().is_relative_to(self._commits.top)
                direct &= target.parent.resolve().is_relative_to(self._top)
                if direct and source.exists() and not os.path.lexists(target):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    if source.is_dir():
                        shutil.copytree(source, target, symlinks=True)
                    else:
                        shutil.copy2(source, target)

    def _leave_out_the_log(self) -> None:
        own = self._own
        (own / ORIGIN_NOTE).write_bytes(os.fsencode(self._commits.root))
        patterns = own / "info" / "sparse-checkout"
        wanted = patterns.read_bytes() if patterns.exists() else b"/*"  # git copies those of a sparse checkout
        patterns.parent.mkdir(exist_ok=True)
        patterns.write_bytes(wanted + os.fsencode(f"\n!{self._pattern(LOG_FOLDER)}/\n"))

    def run(self, command: str, timeout: float, kind: Kind, sandbox: Sandbox) -> Ran:
        if command == SUBMODULES:  # their git folders did not outlast the last command, so they start afresh
            for submodule in self._submodules():
                delete_tree(submodule)
                submodule.mkdir()
        return run_in(self._top, Path(self.folder), self._commits.root, command, timeout, kind, sandbox)

    def keep_caches(self) -> None:
        caches.keep(caches.state_of(self._top), self._seed)

    def untracked(self) -> Sequence[str]:
        listed = self._others((), "--directory", "--no-empty-directory")
        return [in_project(self._commits, path) for path in split_paths(listed)]

    def standing(self) -> tuple[str, bool]:
        self._disarm()
        return self._git("rev-parse", "HEAD"), bool(self._others(()) or self._git("status", "--porcelain", "-uno"))

    def snapshot(self, parent: str, message: str, litter: Sequence[str]) -> str:
        with self._busy:
            # The agent may have staged or committed anything, so the index starts again from the parent.
            self._disarm(parent)
            self._git("read-tree", "--reset", parent)
            self._git("add", "--update")
            if new := self._others(litter):
                self._git("update-index", "--add", "--replace", "-z", "--stdin", stdin=os.fsencode(new))
            return self._settle(parent, message)

    def reset(self, commit: str, litter: Sequence[str]) -> None:
        with self._busy:
            self._disarm(commit)
            self._git("checkout", "--quiet", "--force", "--detach", commit)
            self._git("clean", "--quiet", "--force", "-d", *self._excluded(litter))

    def replay(self, commit: str, onto: str, message: str) -> tuple[str, Sequence[str]]:
        if tree := self._commits.merged_tree(f"{commit}^", onto, commit):
            return self._commits.commit(tree, [onto], message), ()
        self._disarm(onto, commit)
        self._git("checkout", "--quiet", "--force", "--detach", onto)
        conflicts = []
        try:
            self._git("cherry-pick", "--no-commit", commit)
        except DaoError:
            conflicts = split_paths(self._git("diff", "--name-only", "-z", "--diff-filter=U"))
            if not conflicts:
                raise
            self._git("add", "--update")
        return self._settle(onto, message), [in_project(self._commits, path) for path in conflicts]

    def join(self, commit: str) -> str:
        """Merge a commit into this worktree's, and give the result."""
        self._git("merge", "--quiet", "--ff", "--no-gpg-sign", "-m", "chore: merge what this builds on", commit)
        return self._git("rev-parse", "HEAD")

    def remove(self) -> None:
        with self._busy:
            _delete(caches.state_of(self._top))
            _delete(self._top)
            with self._locked():
                try_git(self._commits.top, "worktree", "remove", "--force", "--force", str(self._top))
                caches.forget(self._top.parent)
                with suppress(OSError):  # the run's folder and the project's go with their last worktree
                    self._top.parent.rmdir()
                    self._top.parent.parent.rmdir()
                    if self._top.parents[2].name == IN_HOME:
                        self._top.parents[2].rmdir()

    def _settle(self, parent: str, message: str) -> str:
        commit = self._commits.commit(self._git("write-tree"), [parent], message)
        self._git("update-ref", "--no-deref", "HEAD", commit)
        return commit

    def _others(self, litter: Sequence[str], *options: str) -> str:
        return self._git("ls-files", "-z", "--others", "--exclude-standard", *options, *self._excluded(litter))

    def _excluded(self, litter: Sequence[str]) -> list[str]:
        return [f"--exclude={pattern}" for pattern in (*_CACHES, *map(self._pattern, litter))]

    def _pattern(self, path: str) -> str:
        return re.sub(r"([\\*?\[ ])", r"\\\1", f"/{self._commits.prefix}{path}")

    def _locked(self) -> AbstractContextManager[None]:
        """Git trips over a worktree that is half added or half removed."""
        return file_lock(self._lock, wait=_LOCK_WAIT_SECONDS)

    def _disarm(self, *commits: str) -> None:
        """Before git looks at files that a worker or a check has had."""
        point_at(self._top, self._own)
        disarm(self._submodules(*commits))

    def _submodules(self, *commits: str) -> set[Path]:
        listings = [self._git("ls-files", "--stage", "-z"), *(self._git("ls-tree", "-rz", it) for it in commits)]
        return {folder for listing in listings for folder in submodule_folders(self._top, listing)}

    @property
    def _own(self) -> Path:
        if not self._top.is_dir() or (own := own_git_folder(self._commits.common, self._top)) is None:
            raise DaoError(f"{self._top} is no longer a worktree of this repository.", "Delete it, and try again.")
        return own

    @cached_property
    def _settings(self) -> dict[str, str]:
        return configured(HOOKLESS | _SPARSE | deaf_settings(self._commits.top))

    def _git(self, *args: str, stdin: bytes = b"") -> str:
        # Git is told where everything is, so that it follows no pointer that could have been rewritten.
        places = {"GIT_DIR": self._own, "GIT_COMMON_DIR": self._commits.common, "GIT_WORK_TREE": self._top}
        env = {name: str(path) for name, path in places.items()} | {"PATH": whole_folders()}
        return git(self._top, *args, stdin=stdin, env=env | self._settings | self._commits.identity)

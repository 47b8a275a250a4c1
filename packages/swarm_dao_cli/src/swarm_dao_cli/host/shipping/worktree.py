"""One git worktree."""

import json
import os
import re
import shlex
import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property, partial
from pathlib import Path

from swarm_dao_cli.host.git.crypt import key_folder
from swarm_dao_cli.host.git.run import configured, git, split_paths, try_git
from swarm_dao_cli.host.places import ORIGIN_NOTE, Places
from swarm_dao_cli.host.sandbox import caches
from swarm_dao_cli.host.sandbox.git_stand_in import own_git_folder, point_at
from swarm_dao_cli.host.system.files import delete_tree, write_atomically
from swarm_dao_cli.host.system.locks import file_lock
from swarm_dao_cli.host.system.processes import whole_folders
from swarm_dao_core.diff import in_project
from swarm_dao_core.errors import DaoError
from swarm_dao_core.governance.config import LOG_FOLDER
from swarm_dao_core.review.detection import LOCK_FILES, SUBMODULES
from swarm_dao_core.review.ran import Ran
from swarm_dao_core.sandbox.choice import Sandbox
from swarm_dao_core.sandbox.policy import Kind
from swarm_dao_core.shipping.worktree import Stranded

from . import submodules
from .commits import HOOKLESS, NO_HOOKS, Commits
from .encrypted import lend_keys, stage_encrypted
from .lean import lean, real, with_the_log
from .leftovers import deaf_settings, digest_of, disarm, remove_locks, submodules_in
from .running import run_in
from .stranded import Outskirts

IN_HOME = "swarm-dao-worktrees"
# What tools leave behind in a project whose .gitignore does not mention them.
CACHES = (
    *("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".tox/", ".venv/"),
    *("*.egg-info/", ".coverage", "node_modules/", ".gradle/", ".DS_Store"),
)
# Given to each command, since saving them for one worktree would change the repository's own settings.
_SPARSE = {"core.sparseCheckout": "true", "core.sparseCheckoutCone": "false", "index.sparse": "false"}
_REFRESHED = "swarm-dao-refreshed"  # in the worktree's git folder: the stale lock files, as the install rewrote them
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
    """A `Worktree` at `top`, with a detached head. The log is in the commits that it makes, but not on its disk."""

    def __init__(self, commits: Commits, top: Path, lock: Path, seed: Path) -> None:
        self._commits, self._top, self._lock, self._seed = commits, top, lock, seed
        self._busy = threading.RLock()  # an abandoned job may still be at work while its run clears up
        self._lean = cache(partial(lean, commits))
        self._is_new = False
        self._unfetched: list[Path] = []
        self.top, self.folder = str(top), str(top / commits.prefix)

    def create(self, commit: str, copy: Sequence[str]) -> None:
        with self._busy:
            head = self._lean(commit)
            with self._locked():
                self._top.parent.mkdir(parents=True, exist_ok=True)
                add = ("worktree", "add", "--quiet", "--force", "--detach", "--no-checkout")
                git(self._commits.top, *add, str(self._top), head, env=NO_HOOKS)
            self._leave_out_the_log()
            if keys := key_folder(self._commits.top):
                lend_keys(keys, self._own)
            self._check_out("reset", "--quiet", "--hard")
            self._is_new = True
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
        patterns.parent.mkdir(exist_ok=True)
        # These replace what git copies from a sparse checkout, since checks on part of a tree prove nothing.
        patterns.write_bytes(os.fsencode(f"/*\n!{self._pattern(LOG_FOLDER)}/\n"))

    def _check_out(self, *args: str) -> None:
        try:
            self._git(*args)
        except DaoError as error:
            if "promisor" not in error.cause:
                raise
            cause = f"The checks need the whole tree, and this partial clone cannot fetch the rest. {error.cause}"
            raise DaoError(cause, "Try again when `git fetch` works.") from error
        if (self._top / ".gitmodules").exists():
            wanted = submodules_in(self._top, self._git("ls-files", "--stage", "-z"))
            self._unfetched = submodules.fill(self._commits, self._top, self._own, wanted)

    def run(self, command: str, timeout: float, kind: Kind, sandbox: Sandbox) -> Ran:
        if command == SUBMODULES:
            if not (unfetched := sorted(self._submodules().intersection(self._unfetched))):
                return Ran(0, "", 0)
            for folder in unfetched:  # their git folders did not outlast the last command, so they start afresh
                submodules.empty(folder)
            command += f" -- {shlex.join(map(str, unfetched))}"
        return run_in(self._top, Path(self.folder), self._commits.root, command, timeout, kind, sandbox)

    def keep_caches(self) -> None:
        caches.keep(caches.state_of(self._top), self._seed)

    def untracked(self) -> Sequence[str]:
        listed = self._others((), "--directory", "--no-empty-directory")
        return [in_project(self._commits, path) for path in (*split_paths(listed), *self._changed_locks())]

    def _changed_locks(self) -> dict[str, str]:
        names = (f":(glob)**/{name}" for name in LOCK_FILES)
        changed = split_paths(self._git("ls-files", "-z", "--modified", "--", *names))
        return {path: digest_of(self._top / path) for path in changed}

    def standing(self) -> tuple[str, bool]:
        self._disarm()
        return self._head(), bool(self._others(()) or self._git("status", "--porcelain", "-uno"))

    def _head(self) -> str:
        return real(self._commits, self._git("rev-parse", "HEAD"))

    def snapshot(self, parent: str, message: str, litter: Sequence[str]) -> str:
        with self._busy:
            # The agent may have staged or committed anything, so the index starts again from the parent.
            self._disarm(start := self._lean(parent))
            self._git("read-tree", "--reset", start)
            self._is_new = False
            keys = key_folder(self._commits.top)
            staged = stage_encrypted(self._git, self._top, keys) if keys else []
            self._git("add", "--update", *["--", ".", *(f":(exclude,literal){it}" for it in staged)] * bool(staged))
            if new := "".join(f"{path}\0" for path in split_paths(self._others(litter)) if not path.endswith("/")):
                self._git("update-index", "--add", "--replace", "-z", "--stdin", stdin=os.fsencode(new))
            self._leave_out_refreshed_locks(start, litter)
            tree = with_the_log(self._commits, self._git("write-tree"), made_on=start, parent=parent)
            return self._settle(self._commits.draft(tree, [parent], message))

    def _leave_out_refreshed_locks(self, parent: str, litter: Sequence[str]) -> None:
        """A stale lock file is rewritten by whoever runs its tool. That is no work, unless it is all of the work."""
        note = self._own / _REFRESHED
        refreshed = {
            path
            for path, digest in (json.loads(note.read_bytes()) if note.exists() else {}).items()
            if in_project(self._commits, path) in litter and digest_of(self._top / path) == digest
        }
        if refreshed and set(split_paths(self._git("diff-index", "--cached", "--name-only", "-z", parent))) - refreshed:
            self._git("--literal-pathspecs", "checkout", "--quiet", parent, "--", *refreshed)

    def watch(self, litter: Sequence[str]) -> None:
        with self._busy:
            self._outskirts(litter).remember(self._disarm())

    def set_aside(self, litter: Sequence[str]) -> Stranded | None:
        with self._busy:
            outskirts = self._outskirts(litter)
            if not (paths := outskirts.new_work(self._disarm())):
                return None
            folder = Places(self._commits.root).shared() / "kept"
            archive = outskirts.archive(paths, folder, f"{self._top.parent.name}-{self._top.name}")
            return Stranded(paths=tuple(in_project(self._commits, path) for path in paths), archive=str(archive))

    def _outskirts(self, litter: Sequence[str]) -> Outskirts:
        return Outskirts(self._git, self._top, self._own, self._excluded(litter))

    def reset(self, commit: str, litter: Sequence[str]) -> None:
        with self._busy:
            self._disarm(head := self._lean(commit))
            if self._is_new and (refreshed := self._changed_locks()):  # no worker has been here
                write_atomically(self._own / _REFRESHED, json.dumps(refreshed).encode())
            self._is_new = False
            self._check_out("checkout", "--quiet", "--force", "--detach", head)
            self._git("clean", "--quiet", "--force", "-d", *self._excluded(litter))

    def replay(self, commit: str, onto: str, message: str) -> tuple[str, Sequence[str]]:
        if tree := self._commits.merged_tree(f"{commit}^", onto, commit):
            return self._commits.commit(tree, [onto], message), ()
        self._disarm(start := self._lean(onto), commit)
        self._git("checkout", "--quiet", "--force", "--detach", start)
        conflicts = []
        try:
            self._git("cherry-pick", "--no-commit", commit)
        except DaoError:
            conflicts = split_paths(self._git("diff", "--name-only", "-z", "--diff-filter=U"))
            if not conflicts:
                raise
            self._git("add", "--update")
        make = self._commits.draft if conflicts else self._commits.commit
        tree = with_the_log(self._commits, self._git("write-tree"), made_on=start, parent=onto)
        return self._settle(make(tree, [onto], message)), [in_project(self._commits, path) for path in conflicts]

    def join(self, commit: str) -> str:
        """Merge a commit into this worktree's, and give the result."""
        self._git("checkout", "--quiet", "--force", "--detach", self._head())  # their logs are merged too
        self._git("merge", "--quiet", "--no-ff", "--no-gpg-sign", "-m", "chore: merge what this builds on", commit)
        return self._commits.sealed(self._git("rev-parse", "HEAD"))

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

    def _settle(self, commit: str) -> str:
        self._git("update-ref", "--no-deref", "HEAD", self._lean(commit))
        return commit

    def _others(self, litter: Sequence[str], *options: str) -> str:
        return self._git("ls-files", "-z", "--others", "--exclude-standard", *options, *self._excluded(litter))

    def _excluded(self, litter: Sequence[str]) -> list[str]:
        return [f"--exclude={pattern}" for pattern in (*CACHES, *map(self._pattern, litter))]

    def _pattern(self, path: str) -> str:
        return re.sub(r"([\\*?\[ ])", r"\\\1", f"/{self._commits.prefix}{path}")

    def _locked(self) -> AbstractContextManager[None]:
        """Git trips over a worktree that is half added or half removed."""
        return file_lock(self._lock, wait=_LOCK_WAIT_SECONDS)

    def _disarm(self, *commits: str) -> set[Path]:
        """Before git looks at files that a worker or a check has had. Gives the submodules' folders."""
        with self._busy:
            point_at(self._top, self._own)
            remove_locks(self._own)
            disarm(folders := self._submodules(*commits))
            return folders

    def _submodules(self, *commits: str) -> set[Path]:
        listings = [self._git("ls-files", "--stage", "-z"), *(self._git("ls-tree", "-rz", it) for it in commits)]
        return {folder for listing in listings for folder in submodules_in(self._top, listing)}

    @property
    def _own(self) -> Path:
        if not self._top.is_dir() or (own := own_git_folder(self._commits.common, self._top)) is None:
            raise DaoError(f"{self._top} is no longer a worktree of this repository.", "Delete it, and try again.")
        return own

    @cached_property
    def _settings(self) -> dict[str, str]:
        return configured(HOOKLESS | _SPARSE | deaf_settings(self._commits.top))

    def _git(self, *args: str, stdin: bytes = b"", folder: Path | None = None, index: Path | None = None) -> str:
        # Git is told where everything is, so that it follows no pointer that could have been rewritten.
        folder = folder or self._top
        places = {"GIT_DIR": self._own, "GIT_COMMON_DIR": self._commits.common, "GIT_WORK_TREE": folder}
        places |= {"GIT_INDEX_FILE": index} if index else {}
        env = {name: str(path) for name, path in places.items()} | {"PATH": whole_folders()}
        return git(folder, *args, stdin=stdin, env=env | self._settings | self._commits.identity)

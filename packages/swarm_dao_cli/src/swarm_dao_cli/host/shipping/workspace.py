"""A git repository as the `Workspace` that shipping works in."""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from swarm_dao_cli.host.git.ancestry import current_branch
from swarm_dao_cli.host.git.run import git
from swarm_dao_cli.host.git.status import edited, untracked
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.sandbox.choice import choose_sandbox
from swarm_dao_cli.host.sandbox.diagnosis import lacking_here
from swarm_dao_core.diff import Change, in_project
from swarm_dao_core.errors import DaoError, InputError, RefusedError
from swarm_dao_core.sandbox.choice import Leave, Sandbox
from swarm_dao_core.shipping.checkout import Merge, Revert
from swarm_dao_core.shipping.workspace import RunStore
from swarm_dao_core.shipping.worktree import Worktree

from . import pruning
from .commits import NO_HOOKS, Commits
from .environment import has_tool
from .guarded import fingerprints
from .merge import merge
from .revert import GitRevert
from .run_store import FileRunStore
from .worktree import IN_HOME, GitWorktree

_KEPT = "refs/swarm-dao/runs"


class GitWorkspace(Commits):
    """Worktrees go under `SWARM_DAO_WORKTREES`, or else in the user's cache or home folder."""

    def __init__(self, places: Places) -> None:
        super().__init__(places.root)
        shared = places.shared()
        if not shared.is_relative_to(self.common):  # where later commands would never look for a run
            raise DaoError("Git failed to say where this repository's folder is.", "Try again.")
        self.runs: RunStore = FileRunStore(shared)
        self._known: WeakValueDictionary[tuple[str, str], GitWorktree] = WeakValueDictionary()
        self._lock = shared / "worktrees.lock"
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "swarm-dao", "worktrees")
        own = hashlib.sha256(os.fsencode(shared)).hexdigest()[:12]
        # Some projects' tests fail below a hidden folder. Work that is already there must still be found.
        is_hidden = any(part.startswith(".") for part in cache.parts) and not (cache / own).exists()
        usual = Path.home() / IN_HOME if is_hidden else cache
        home = Path(os.environ.get("SWARM_DAO_WORKTREES") or usual).resolve()
        if home.is_relative_to(self.top) and not Path.home().resolve().is_relative_to(self.top):
            raise InputError(f"Worktrees would go in {home}, inside the project.", "Set SWARM_DAO_WORKTREES elsewhere.")
        self._worktrees = home / own
        self._seed = cache.with_name("packages") / self._worktrees.name

    def combined(self, first: str, second: str) -> str:
        if (common := self.merge_base(first, second)) in {first, second}:
            return second if common == first else first
        with self._scratch(first) as worktree:
            try:
                return worktree.join(second)
            except DaoError as error:
                raise RefusedError(error.cause) from error

    def uncommitted(self) -> Sequence[str]:
        paths = (*edited(self.top, self.prefix), *untracked(self.top))
        return [path for it in paths if not (path := in_project(self, it)).startswith(("../", ".dao/"))]

    def in_checkout(self, pattern: str) -> Sequence[str]:
        return sorted(path.relative_to(self.root).as_posix() for path in self.root.glob(pattern))

    def sandbox(self, leave: Leave, *, off: bool) -> Sandbox:
        return choose_sandbox(leave, off=off)

    def lacking(self, output: str, sandbox: Sandbox) -> Leave:
        return lacking_here(output, sandbox, self.top, self._worktrees)

    def fingerprints(self) -> Mapping[str, str]:
        return fingerprints(self.root)

    def has_tool(self, name: str, sandbox: Sandbox) -> bool:
        return has_tool(self.root, name, sandbox)

    def add_worktree(self, run: str, name: str, commit: str, copy: Sequence[str]) -> Worktree:
        worktree = self._worktree(run, name)
        worktree.create(commit, copy)
        return worktree

    def worktrees(self, run: str | None = None) -> Mapping[tuple[str, str], Worktree]:
        places = ((path.parent.name, path.name) for path in sorted(self._worktrees.glob(f"{run or '*'}/[!.]*/")))
        return {place: self._worktree(*place) for place in places}

    def half_removed(self, run: str | None = None) -> Mapping[tuple[str, str], Worktree]:
        tops = pruning.half_removed(self, self._worktrees / (run or ""))
        places = ((top.parent.name, top.name) for top in tops)
        return {place: self._worktree(*place) for place in places}

    def unseen_work(self, worktree: Worktree) -> str:
        return pruning.unseen_work(self, Path(worktree.top))

    def discard(self, worktree: Worktree) -> None:
        pruning.discard(self, worktree)

    def current_branch(self) -> str | None:
        return current_branch(self.top)

    def _worktree(self, run: str, name: str) -> GitWorktree:
        worktree = GitWorktree(self, self._worktrees / run / name, self._lock, self._seed)
        return self._known.setdefault((run, name), worktree)

    def kept(self, run: str) -> Mapping[str, str]:
        rows = git(self.top, "for-each-ref", "--format=%(refname) %(objectname)", f"{_KEPT}/{run}/").splitlines()
        return dict(row.split() for row in rows)

    def keep(self, run: str, commits: Mapping[str, str]) -> None:
        wanted = {f"{_KEPT}/{run}/{name}": commit for name, commit in commits.items()}
        orders = [f"delete {ref}\n" for ref in self.kept(run) if ref not in wanted]
        orders += [f"update {ref} {commit}\n" for ref, commit in wanted.items()]
        if orders:
            git(self.top, "update-ref", "--stdin", stdin="".join(orders).encode(), env=NO_HOOKS)

    def require_movable(self, branch: str) -> None:
        names = ("--format=%(refname:lstrip=2) %(worktreepath)", f"refs/heads/{branch.partition('/')[0]}")
        for name, _, folder in (row.partition(" ") for row in git(self.top, "for-each-ref", *names).splitlines()):
            if name == branch and folder:
                raise RefusedError(f"The branch {branch} is checked out in {folder}.", "Switch to another there.")
            if branch.startswith(f"{name}/") or name.startswith(f"{branch}/"):
                raise RefusedError(f"Git cannot make {branch} beside the branch {name}.", f"Rename {name}.")

    def revert(self, base: str, changes: Sequence[Change]) -> Revert:
        return GitRevert(self, base, changes)

    @contextmanager
    def _scratch(self, commit: str) -> Iterator[GitWorktree]:
        worktree = self._worktree("_scratch", os.urandom(4).hex())
        try:
            worktree.create(commit, ())
            yield worktree
        finally:
            worktree.remove()

    def set_branch(self, branch: str, commit: str | None) -> None:
        git(self.top, "branch", "--force", *([branch, commit] if commit else ["--delete", branch]), env=NO_HOOKS)

    def merge(self, branch: str, tip: str, uid: str) -> Merge:
        return merge(self, branch, tip, uid)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

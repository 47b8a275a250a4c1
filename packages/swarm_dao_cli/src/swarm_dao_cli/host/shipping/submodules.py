"""Filling a worktree's submodules from the objects in the user's clone. They get files, and no repository."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from swarm_dao_cli.host.git.run import configured, git, try_git
from swarm_dao_cli.host.sandbox.git_stand_in import fetched_modules
from swarm_dao_cli.host.system.files import delete_tree
from swarm_dao_cli.host.system.processes import whole_folders

from .commits import HOOKLESS, Commits
from .leftovers import deaf_settings, submodules_in

_WHOLE = {"core.sparseCheckout": "false", "core.splitIndex": "false", "index.sparse": "false"}


def index_of(own: Path, folder: Path) -> Path:
    """The index that we keep for a submodule's folder, in the worktree's git folder `own`."""
    return own / "submodules" / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def empty(folder: Path) -> None:
    delete_tree(folder)
    folder.mkdir()


def fill(commits: Commits, top: Path, own: Path, wanted: Mapping[Path, str]) -> list[Path]:
    """Give each folder the files of its commit. Gives those for which the clone lacks something, however deep."""
    return [folder for folder, commit in wanted.items() if not _fill_one(commits, top, own, folder, commit)]


def _fill_one(commits: Commits, top: Path, own: Path, folder: Path, commit: str) -> bool:
    index = index_of(own, folder)
    index.parent.mkdir(exist_ok=True)
    held = index.with_suffix(".commit")
    stores = _stores(commits, commits.top / folder.relative_to(top))
    store = next((it for it in stores if try_git(it, "cat-file", "-e", commit, env=_at(it)) is not None), None)
    if store is None and held.exists() and held.read_text() != commit:  # no check may pass on another commit's files
        empty(folder)
        index.unlink(missing_ok=True)
    held.write_text(commit)
    if store is None:
        return False
    env = _at(store) | configured(HOOKLESS | _WHOLE | deaf_settings(store, _at(store)))
    env |= {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(index), "PATH": whole_folders()}
    git(folder, "read-tree", "--reset", "-u", commit, env=env)
    return not fill(commits, top, own, submodules_in(folder, git(folder, "ls-files", "--stage", "-z", env=env)))


def _stores(commits: Commits, in_checkout: Path) -> Iterator[Path]:
    """The git folders that may have a submodule. It may be outside a sparse checkout, or have been moved."""
    if found := try_git(commits.top, "rev-parse", "--resolve-git-dir", str(in_checkout / ".git")):
        yield commits.top / found
    yield from fetched_modules(commits.common)


def _at(store: Path) -> dict[str, str]:
    return {"GIT_DIR": str(store), "GIT_WORK_TREE": str(store)}

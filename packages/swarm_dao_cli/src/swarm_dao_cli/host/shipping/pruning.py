"""Telling whether a worktree holds work that git's status does not show, and removing one that does not."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from swarm_dao_cli.host.git.disk import hashed
from swarm_dao_cli.host.git.run import configured, git, split_paths
from swarm_dao_cli.host.git.status import is_checked_out
from swarm_dao_cli.host.git.trees import files_at
from swarm_dao_cli.host.sandbox.git_stand_in import own_git_folder
from swarm_dao_cli.host.system.files import delete_tree
from swarm_dao_cli.host.system.swap import same_content
from swarm_dao_core.diff import SUBMODULE
from swarm_dao_core.errors import DaoError
from swarm_dao_core.shipping.worktree import Worktree
from swarm_dao_core.text import listing

from .commits import HOOKLESS, Commits
from .lean import real
from .leftovers import deaf_settings, submodules_in
from .worktree import CACHES


def unseen_work(repository: Commits, top: Path) -> str:
    """Git is never run in a submodule's folder, whose settings a worker may have written."""
    if (own := own_git_folder(repository.common, top)) is None:
        raise DaoError(f"{top} is no longer a worktree of this repository.")
    env = {"GIT_DIR": str(own), "GIT_COMMON_DIR": str(repository.common), "GIT_WORK_TREE": str(top)}
    env |= configured(HOOKLESS | deaf_settings(repository.top))
    committed = submodules_in(top, git(top, "ls-tree", "-rz", "HEAD", env=env))
    for folder in sorted(committed | submodules_in(top, git(top, "ls-files", "-z", "--stage", env=env))):
        path, commit = folder.relative_to(top).as_posix(), committed.get(folder)
        if any(folder.iterdir()) and not (commit and _is_a_copy(folder, repository.top / path, commit)):
            return f"work in the submodule {path}"
    others = ("ls-files", "-z", "--others", *(f"--exclude={pattern}" for pattern in CACHES))
    ignored = {*split_paths(git(top, *others, env=env))}
    ignored -= {*split_paths(git(top, *others, "--exclude-standard", env=env))}
    if own_files := sorted(path for path in ignored if not same_content(top / path, repository.top / path)):
        return f"ignored files that your checkout lacks: {listing(own_files)}"
    return ""


def _is_a_copy(folder: Path, users: Path, commit: str) -> bool:
    """Whether it has exactly the files of a commit that the user's own submodule has, and no history of its own."""
    if os.path.lexists(folder / ".git") or not is_checked_out(users):
        return False
    try:
        wanted = {path: blob.id for path, blob in files_at(users, commit).items() if blob.mode != SUBMODULE}
    except DaoError:
        return False
    found = (it for it in folder.rglob("*") if it.is_symlink() or not it.is_dir())
    paths = [path.relative_to(folder).as_posix() for path in found]
    return wanted == {path: blob.id for path, blob in hashed(folder, paths, within=users).items()}


def _registered(repository: Commits) -> dict[Path, str]:
    """Every worktree that git lists, whether or not its folder is there, with its commit."""
    listed = git(repository.top, "worktree", "list", "--porcelain", "-z")
    return {Path(top): commit for top, commit in re.findall(r"(?:^|\0)worktree ([^\0]*)\0HEAD (\w+)", listed)}


def half_removed(repository: Commits, home: Path) -> Iterator[Path]:
    """Those below `home` whose folders are gone, unless git's note of one is all that holds its commit."""
    for top, commit in _registered(repository).items():
        if (
            top.is_relative_to(home)
            and not top.exists()
            and (_aside(top).exists() or repository.is_on_a_branch(real(repository, commit)))
        ):
            yield top


def _aside(top: Path) -> Path:
    return top.with_name(f".{top.name}.pruned")


def discard(repository: Commits, worktree: Worktree) -> None:
    """The folder is renamed first, so that a kill leaves no half of it to pass for uncommitted work."""
    top = Path(worktree.top)
    aside = _aside(top)
    delete_tree(aside)
    if os.path.lexists(top):
        top.rename(aside)
        delete_tree(aside)
    if not os.path.lexists(aside):
        worktree.remove()
    if top in _registered(repository) or os.path.lexists(aside):
        raise DaoError("It could not be removed.")

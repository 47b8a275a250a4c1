"""Keeping the engine's own git, which runs outside the sandbox, from obeying what was left in a worktree."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol

from swarm_dao_cli.host.git.run import split_paths, try_git
from swarm_dao_cli.host.system.files import delete_tree

_DEAF = {
    "core.fsmonitor": "false",
    "submodule.recurse": "false",
    "diff.ignoreSubmodules": "dirty",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# Any other driver may be a script or a module of the worktree's, or read its settings from there.
_SELF_CONTAINED = re.compile(r"""["']?(/\S*/)?(git-lfs|git-crypt|true|cat)["']?( [\w %=-]*)?""")
_PLAIN_MERGE = "git merge-file --marker-size=%L %A %O %B"


class WorktreeGit(Protocol):
    """Git for a worktree, obeying nothing in it. It can take another `folder` for its files, and another `index`."""

    def __call__(
        self, *args: str, stdin: bytes = b"", folder: Path | None = None, index: Path | None = None
    ) -> str: ...


def deaf_settings(checkout: Path, env: Mapping[str, str] | None = None) -> dict[str, str]:
    """Settings under which no `.gitattributes` or nested repository can make git run a worktree's code."""
    settings = dict(_DEAF)
    drivers = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$"
    for entry in split_paths(try_git(checkout, "config", "-z", "--get-regexp", drivers, env=env)):
        key, _, command = entry.partition("\n")
        if _SELF_CONTAINED.fullmatch(command):
            continue
        if key.startswith("merge."):
            settings[key] = _PLAIN_MERGE
        else:
            settings |= {key: "", f"{key.rpartition('.')[0]}.required": "false"}
    return settings


def submodules_in(top: Path, listing: str) -> dict[Path, str]:
    """Each folder's commit, from `ls-files --stage -z` or `ls-tree -rz`, unless a link now leads it elsewhere."""
    rows = re.findall(r"\x00160000 (?:commit )?(\w+)[^\t]*\t([^\0]*)", f"\0{listing}")  # a fixed start is far quicker
    return {
        folder: commit
        for commit, path in rows
        if os.path.realpath(folder := top / path) == str(folder) and os.access(folder, os.F_OK) and folder.is_dir()
    }


def is_plain_file(path: Path) -> bool:
    """One that can be read, with no link on the way to it."""
    return os.path.realpath(path) == str(path) and os.access(path, os.R_OK) and path.is_file()


def digest_of(path: Path) -> str:
    """What would show a change to a file, a link or a folder's presence. Empty if it is gone or behind a link."""
    if os.path.realpath(path.parent) != str(path.parent) or not os.path.lexists(path):
        return ""
    if path.is_symlink():
        return f"link {path.readlink()}"
    if not is_plain_file(path):
        return "folder" if path.is_dir() else ""
    with path.open("rb") as file:
        return f"{path.stat().st_mode & 0o100} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def remove_locks(own: Path) -> None:
    """Those that a killed git left in a worktree's own git folder, where nobody else is at work."""
    for lock in (*own.glob("*.lock"), *own.glob("submodules/*.lock")):
        lock.unlink(missing_ok=True)


def disarm(folders: Iterable[Path]) -> None:
    """Git would enter a repository in a submodule's folder, and follow its settings."""
    for folder in folders:
        folder.chmod(0o755)
        delete_tree(folder / ".git")

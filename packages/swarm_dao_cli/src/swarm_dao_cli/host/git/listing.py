"""A project's files. Git's index holds the whole log too, so a process reads it only when it has changed."""

import os
from functools import lru_cache
from pathlib import Path

from swarm_dao_core.errors import DaoError
from swarm_dao_core.governance.config import LOG_FOLDER

from .run import git, split_paths
from .status import UNTRACKED
from .trees import NO_INDEX

_BUT_THE_LOG = ("--", f":(exclude){LOG_FOLDER}")


def listed_files(root: Path) -> list[str] | None:
    """All that is tracked or not ignored, apart from the log. None outside a repository."""
    try:
        index = root / git(root, "rev-parse", "--git-path", "index")
        found = index.stat() if index.exists() else None
        tracked = _tracked(root, found and (index, found.st_ino, found.st_ctime_ns, found.st_size))
        # With no index, all that is on disk counts as untracked. A repository's path ends in a slash.
        seen = split_paths(git(root, "ls-files", "-z", *UNTRACKED, *_BUT_THE_LOG, env=NO_INDEX))
    except DaoError:
        return None
    on_disk = {path for path in seen if not (path.endswith("/") and path[:-1] in tracked)}
    unseen = (path for path in tracked if path not in on_disk)
    return sorted([*on_disk, *(path for path in unseen if tracked[path] or os.path.lexists(f"{root}/{path}"))])


@lru_cache(maxsize=4)
def _tracked(root: Path, _version: object) -> dict[str, bool]:
    """With whether a sparse checkout leaves each off the disk."""
    return {row[2:]: row[0] == "S" for row in split_paths(git(root, "ls-files", "-z", "-t", "--cached", *_BUT_THE_LOG))}

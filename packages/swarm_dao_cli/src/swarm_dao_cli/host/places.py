"""Where a project keeps things, found from any of its folders."""

import shutil
from functools import cached_property
from os import PathLike, fsdecode
from pathlib import Path

from swarm_dao_core.errors import InputError

from .git.run import try_git

ORIGIN_NOTE = "swarm-dao-origin"  # in the git folder of a worktree that `ship` made: the project's root


class Places:
    """A project's folders. Only `local` and `shared` are untracked."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.dao = root / ".dao"
        self.log = self.dao / "log"

    @classmethod
    def around(cls, start: str | PathLike[str]) -> "Places":
        """The nearest folder with a DAO; else the top of the repository; else `start` itself."""
        here = Path(start).resolve()
        if not here.is_dir():
            raise InputError(f"{start} is not a folder.", "Name the project's folder, or one inside it.")
        for folder in (here, *here.parents):
            if (folder / ".dao").is_dir() or ((folder / ".git").exists() and _is_repository(folder)):
                return cls(folder)
        return cls(here)

    def origin(self) -> "Places":
        """These places or, in a worktree that `ship` made, those of the checkout that has the record."""
        note = None if (self.root / ".git").is_dir() else try_git(self.root, "rev-parse", "--git-path", ORIGIN_NOTE)
        if note and (self.root / note).is_file():
            return Places(Path(fsdecode((self.root / note).read_bytes())))
        return self

    def local(self) -> Path:
        """This checkout's disposable files: the index, the lock, and files being written."""
        folder = self.dao / "local"
        ignore = folder / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            folder.mkdir(parents=True, exist_ok=True)
            ignore.write_bytes(b"*\n")
        return folder

    def shared(self) -> Path:
        """What all of a clone's worktrees share, which no checkout or stash can take back."""
        if self._common is None:
            return self.local()
        self._common.mkdir(parents=True, exist_ok=True)
        return self._common

    def shared_path(self) -> Path:
        """As `shared`, for reading: nothing is made."""
        return self._common or self.dao / "local"

    @cached_property
    def _common(self) -> Path | None:
        found = try_git(self.root, "rev-parse", "--git-common-dir", "--show-prefix")
        if found is None:
            return None
        common, _, prefix = found.partition("\n")
        # One repository can hold several projects.
        return (self.root / common / "swarm-dao" / prefix.strip("\n").replace("/", "%")).resolve()


def _is_repository(folder: Path) -> bool:
    """Some sandboxes leave an empty `.git` about. With no git to ask, it is taken at its word."""
    return try_git(folder, "rev-parse", "--resolve-git-dir", ".git") is not None or not shutil.which("git")

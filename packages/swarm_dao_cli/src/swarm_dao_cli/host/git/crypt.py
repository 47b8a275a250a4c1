"""The files that git-crypt keeps encrypted in commits, and that an unlocked checkout holds as plain text."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from .run import split_paths, try_git

KEYS = "git-crypt"  # in a checkout's git folder
CIPHER_MARK = b"\0GITCRYPT\0"


def key_folder(root: Path) -> Path | None:
    """Where an unlocked checkout has its keys. Every command asks, so git is not started."""
    for dot_git in (folder / ".git" for folder in (root, *root.parents)):
        with suppress(OSError):
            if dot_git.is_file():
                own = dot_git.parent / os.fsdecode(dot_git.read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n"))
            elif (dot_git / "HEAD").exists():
                own = dot_git
            else:
                continue
            return own / KEYS if any((own / KEYS).glob("keys/*")) else None
    return None


def filters_of(keys: Path) -> list[str]:
    """One for each key."""
    return [KEYS if key.name == "default" else f"{KEYS}-{key.name}" for key in sorted(keys.glob("keys/*"))]


def encrypted_files(root: Path) -> Sequence[str]:
    """Those below `root`, if its checkout is unlocked."""
    if (keys := key_folder(root)) is None:
        return ()
    index = keys.with_name("index")
    return _listed(root, keys, index.stat().st_mtime_ns if index.exists() else 0)


@lru_cache(maxsize=4)
def _listed(root: Path, keys: Path, _version: int) -> Sequence[str]:
    wanted = (f":(attr:filter={name})" for name in filters_of(keys))
    return split_paths(try_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *wanted))

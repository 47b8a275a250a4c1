"""What a run with no sandbox must leave as it found it: git's hooks and settings, and the record."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from swarm_dao_cli.host.git.run import git, split_paths, try_git
from swarm_dao_core.governance.config import CONFIG_PATH, LOG_FOLDER

_UPKEEP = ("branch.", "maintenance.", "lfs.repositoryformatversion")  # which everyday git commands write


def fingerprints(root: Path) -> dict[str, str]:
    found: dict[str, str] = {}
    for entry in split_paths(try_git(root, "config", "-z", "--list")):
        key, _, value = entry.partition("\n")
        if not key.startswith(_UPKEEP):
            name = f"git's setting {key.partition('.')[0]}.{key.rpartition('.')[2]}"  # the middle may hold a token
            found[name] = _digest(os.fsencode(f"{found.get(name)}{key}{value}"))
    hooks, common = git(root, "rev-parse", "--git-path", "hooks", "--git-common-dir").splitlines()
    for path in (*_files(root / hooks), *_files(root / common / "hooks"), root / CONFIG_PATH):
        with suppress(OSError):
            found[os.path.relpath(path, root)] = _digest(b"%d %s" % (path.stat().st_mode, path.read_bytes()))
    found.update(_change_times(f"{root}/{LOG_FOLDER}", LOG_FOLDER))
    found.pop(f"{LOG_FOLDER}/.gitignore", None)  # any command's first draft makes it
    return found


def _change_times(folder: str, name: str) -> Iterator[tuple[str, str]]:
    """The log has too many files to read, and no write can keep a file's change time. Pathlib would triple the cost."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            try:
                if entry.is_dir(follow_symlinks=False):
                    yield from _change_times(entry.path, f"{name}/{entry.name}")
                else:
                    yield f"{name}/{entry.name}", str(entry.stat(follow_symlinks=False).st_ctime_ns)
            except OSError:
                continue


def _files(folder: Path) -> Iterator[Path]:
    return (Path(inner, name) for inner, _, names in os.walk(folder) for name in names)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()

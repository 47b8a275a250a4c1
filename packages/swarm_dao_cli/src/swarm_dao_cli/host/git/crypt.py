"""The files that git-crypt keeps encrypted in commits, and that an unlocked checkout holds as plain text."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path

from .run import configured, git, git_bytes, split_paths, try_git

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


def filters_for(root: Path, paths: Collection[str]) -> dict[str, str]:
    """The filter of each path that is encrypted by the attributes on disk or those staged, whether or not it exists."""
    if not paths or (keys := key_folder(root)) is None:
        return {}
    ask = partial(git, root)
    return filtered(ask, keys, paths, "--cached") | filtered(ask, keys, paths)


def filtered(ask: Callable[..., str], keys: Path, paths: Collection[str], *where: str) -> dict[str, str]:
    """Each path's filter, if we have its key. `ask` runs git, and `where` says which attributes count."""
    rows = split_paths(ask("check-attr", *where, "-z", "--stdin", "filter", stdin=os.fsencode("\0".join(paths))))
    ours = filters_of(keys)
    return {path: name for path, name in zip(rows[::3], rows[2::3], strict=False) if name in ours}


@contextmanager
def filtering(name: str) -> Iterator[Path]:
    """A folder in which the path `file` goes through this filter, whatever has become of the project's attributes."""
    from tempfile import TemporaryDirectory  # noqa: PLC0415 - every command loads this module

    with TemporaryDirectory() as scratch:
        Path(scratch, ".gitattributes").write_text(f"file filter={name} -text\n")
        yield Path(scratch)


def encrypted_blob(root: Path, name: str, data: bytes, *, keep: bool) -> str:
    return _through(root, name, "hash-object", *["-w"] * keep, "--stdin", "--path=file", stdin=data).decode().strip()


def decrypted(root: Path, name: str, blob: str) -> bytes:
    return _through(root, name, "cat-file", "--filters", "--path=file", blob)


def _through(root: Path, name: str, *args: str, stdin: bytes = b"") -> bytes:
    """It fails where git would otherwise let plain text pass."""
    env = {"GIT_DIR": git(root, "rev-parse", "--absolute-git-dir")} | configured({f"filter.{name}.required": "true"})
    with filtering(name) as folder:
        return git_bytes(folder, *args, stdin=stdin, env=env | {"GIT_WORK_TREE": str(folder)})

"""Reading and editing a commit's tree without walking the log, which can outnumber the project's files by far."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from swarm_dao_core.diff import Blob, Change
from swarm_dao_core.governance.config import LOG_FOLDER

from .run import PLAIN, configured, git, split_paths

BUT_THE_LOG = ("--", ".", f":(exclude){LOG_FOLDER}")
RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
# For commands that read only trees. Git would load the index all the same, with every file of the log.
NO_INDEX = {"GIT_INDEX_FILE": ""}
_UNWRITTEN = b"refs/swarm-dao/unwritten"


def files_at(root: Path, commit: str) -> Mapping[str, Blob]:
    """All that a commit has below `root`, but for the log."""
    return (_remembered_files if _are_hashes(commit) else _files)(root, commit)


def changes_between(top: Path, old: str, new: str) -> Sequence[Change]:
    return list((_remembered_changes if _are_hashes(old, new) else _changes)(top, old, new))


def _are_hashes(*names: str) -> bool:
    """What they name never changes, so git need be asked only once."""
    return all(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name) for name in names)


def _files(root: Path, commit: str) -> Mapping[str, Blob]:
    nothing = git(root, "hash-object", "-t", "tree", "--stdin")  # `ls-tree` cannot leave a folder out
    changes = raw_changes(git(root, "diff-tree", *RAW, "--relative", nothing, commit, *BUT_THE_LOG, env=NO_INDEX))
    return {change.path: change.after for change in changes if change.after}


def _changes(top: Path, old: str, new: str) -> Sequence[Change]:
    return raw_changes(git(top, "diff-tree", *RAW, old, new, "--", env=PLAIN | NO_INDEX))


_remembered_files, _remembered_changes = lru_cache(maxsize=4)(_files), lru_cache(maxsize=4)(_changes)


def edited_tree(folder: Path, commit: str | None, edits: Mapping[str, Blob | None]) -> str:
    """A commit's tree with paths, from the repository's top, set or removed. Only their folders are read."""
    orders = [b"commit " + _UNWRITTEN, b"committer <> 0 +0000", b"data 0"]
    orders += [b"from " + commit.encode()] if commit else []
    orders += (b"D " + c_quoted(path) for path, blob in edits.items() if blob is None)
    orders += (f"M {blob.mode} {blob.id} ".encode() + c_quoted(path) for path, blob in edits.items() if blob)
    orders += (b'ls ""', b"reset " + _UNWRITTEN, b"")
    exact_case = configured({"core.ignoreCase": "false"})
    return git(folder, "fast-import", "--quiet", stdin=b"\n".join(orders), env=exact_case).split()[2]


def c_quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n\r]', lambda found: b"\\%03o" % ord(found[0]), os.fsencode(path))


def raw_changes(raw: str) -> list[Change]:
    """What git printed with `RAW`."""
    items = split_paths(raw)
    changes = []
    for facts, path in zip(items[::2], items[1::2], strict=True):
        old_mode, new_mode, old, new, _ = facts.removeprefix(":").split(" ")
        changes.append(Change(path, _blob(old_mode, old), _blob(new_mode, new)))
    return changes


def _blob(mode: str, name: str) -> Blob | None:
    return None if mode == "000000" else Blob(mode, name)

"""This checkout as a `Desk`. `status` always asks it, so it imports little."""

import json
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarm_dao_core.enforcement.desk import Desk, Gained
from swarm_dao_core.errors import DaoError

from .git.run import PLAIN, git, try_git
from .git.trees import RAW, raw_changes
from .places import Places
from .system.files import write_atomically

_MOST_COMMITS = 500  # past these, judging every branch again is no slower


class LocalDesk(Desk):
    """Notes go with the index, in `.dao/local`."""

    def __init__(self, places: Places) -> None:
        self._places = places

    def noted(self, subject: str) -> Any:
        with suppress(OSError, ValueError):
            seal, _, data = (self._places.dao / "local" / f"{subject}.note").read_bytes().partition(b"\n")
            return json.loads(data) if seal == _seal(data) else None
        return None

    def note(self, subject: str, value: object) -> None:
        data = json.dumps(value).encode()
        with suppress(OSError):  # a checkout that is only read must still answer
            write_atomically(self._places.local() / f"{subject}.note", _seal(data) + b"\n" + data)

    def own_keys(self) -> Collection[str]:
        from .enforcement.signatures import own_keys  # noqa: PLC0415 - only if a branch waits

        keys: set[str] = set()
        with suppress(DaoError):  # without OpenSSH nobody here can sign
            keys.update(key.public for key in own_keys(self._places.root))
        return keys

    def runs_version(self) -> str:
        with suppress(OSError):
            files = ((path, path.stat()) for path in self._places.shared().glob("runs/*/*.json*"))
            return " ".join(sorted(f"{path.parent.name}:{it.st_size}:{it.st_mtime_ns}" for path, it in files))
        return ""

    def gained(self, old: str, new: str) -> Gained | None:
        root = self._places.root
        if try_git(root, "merge-base", "--is-ancestor", old, new, env=PLAIN) is None:
            return None
        listed = git(root, "rev-list", "--parents", new, f"^{old}", "--", env=PLAIN).splitlines()
        parents = {names[0]: names[1:] for names in map(str.split, listed)}
        if len(parents) > _MOST_COMMITS:
            return None
        # Only first parents: against the other, a merge seems to bring all that the base already had.
        steps = [f"{new} {old}", *(" ".join([commit, *before[:1]]) for commit, before in parents.items())]
        pairs = "".join(f"{step}\n" for step in steps).encode()
        raw = git(root, "diff-tree", "--stdin", "--no-commit-id", "--root", *RAW, stdin=pairs, env=PLAIN)
        first = (f"--contains={commit}" for commit, before in parents.items() if parents.keys().isdisjoint(before))
        tips = git(root, "for-each-ref", "--format=%(objectname)", *first, "refs/heads", "refs/remotes", env=PLAIN)
        return Gained(raw_changes(raw), set(tips.split()))


def _seal(data: bytes) -> bytes:
    """Another installation may judge otherwise, and a damaged note is none."""
    installed = Path(__file__).stat()
    return b"%d %d %d" % (installed.st_ino, installed.st_mtime_ns, zlib.crc32(data))

"""What the guard and `check` need from a project beyond its settings and its log."""

import posixpath
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from swarm_dao_core.paths import normalise

if TYPE_CHECKING:
    from swarm_dao_core.record.summary import Summary


class Watch:
    """This base class is for a project with no disk, no git and no keys."""

    def __init__(self) -> None:
        self._ends: dict[str, str] = {}

    def names(self, path: str, folder: str | None) -> Sequence[str]:
        """Each project path that a write to `path` from `folder` could change. Git's own are under `.git`."""
        name = normalise(path if folder is None or path.startswith("/") else f"{folder}/{path}")
        return [name.lstrip("/")]

    def expand(self, word: str, folder: str) -> Sequence[str]:
        """The absolute paths that a shell in `folder` would make of a word. There is at least one."""
        return [normalise(posixpath.join(folder, word))]

    def is_folder(self, path: str) -> bool:  # noqa: ARG002
        return False

    def children(self, path: str) -> Sequence[str]:  # noqa: ARG002
        """The names in a folder. A link has none."""
        return []

    def text(self, path: str) -> str:  # noqa: ARG002
        """The start of a plain file, or nothing."""
        return ""

    def note_end(self, uid: str, how: str) -> None:
        """Remember that a grant has ended, where no stash or checkout can take it back."""
        self._ends[uid] = how

    def noted_end(self, uid: str) -> str:
        return self._ends.get(uid, "")

    def note_landings(self, notes: bytes) -> None:
        """Keep what git said of landed proposals, which only saves asking again."""

    def noted_landings(self) -> bytes:
        return b""

    def log_version(self) -> object:
        """A value that is cheap to get, and stays equal only while the log has gained nothing."""
        return object()

    def mark(self) -> Any:
        """This moment, for `written_since`."""
        return None

    def written_since(self, mark: Any) -> "Sequence[Summary] | None":  # noqa: ARG002
        """The rows of the proposals written to since `mark`, or None if only a full search could tell."""
        return None

    def verify(self, key: str, statement: str, signature: str) -> bool:  # noqa: ARG002
        """Whether this SSH public key signed this statement."""
        return False

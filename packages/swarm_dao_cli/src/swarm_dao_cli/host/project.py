"""A project on disk."""

import codecs
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from swarm_dao_core.ports import Project, Store

from .git.crypt import encrypted_files
from .git.run import git, split_paths, try_git
from .places import Places
from .store.file_store import FileStore
from .system.files import read_input, write_atomically

if TYPE_CHECKING:
    from swarm_dao_core.calibration.notebook import Notebook
    from swarm_dao_core.enforcement.clone import Clone
    from swarm_dao_core.enforcement.desk import Desk
    from swarm_dao_core.enforcement.file_history import FileHistory
    from swarm_dao_core.enforcement.watch import Watch
    from swarm_dao_core.evidence.source import Source
    from swarm_dao_core.forge.port import ForgeAccess
    from swarm_dao_core.graph.code_graph import CodeGraph
    from swarm_dao_core.legacy.folder import StateFolder
    from swarm_dao_core.panel.routing import Policy, Route
    from swarm_dao_core.planning.snapshots import Snapshots
    from swarm_dao_core.record.shields import Gap
    from swarm_dao_core.record.verify import LogHistory
    from swarm_dao_core.secrets.masker import Masker
    from swarm_dao_core.shipping.workspace import Workspace
    from swarm_dao_core.signals.metrics import UsageLog
    from swarm_dao_core.signals.signal import SignalLedger

_COMMITS, _PATHS_TRACED, _HISTORY_SEARCHED = 5, 100, "--since=1.year"
_LONGEST_SECRET = 1024


def _start_of(file: Path, size: int, masker: "Masker") -> str:
    """About `size` bytes of text. It never ends inside a secret, since half of one could not be masked."""
    data = read_input(file, size + _LONGEST_SECRET)
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text, cut = data.decode(encoding, "replace"), len(data[:size].decode(encoding, "replace"))
    if len(data) <= size:
        return text
    spans = ((secret.spans[0][0], secret.spans[-1][1]) for secret in masker.find(text))
    return text[: next((start for start, end in spans if start < cut < end), cut)]


class LocalProject(Project):
    """The files around `.dao`, seen through git where there is a repository."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self._root = places.root
        self._copied: tuple[str, ...] = ()

    def config(self) -> bytes | None:
        path = self.places.dao / "config.json"
        return read_input(path) if os.path.lexists(path) else None

    def save_config(self, data: bytes) -> None:
        write_atomically(self.places.dao / "config.json", data, scratch=self.places.local())

    def gaps(self) -> "Sequence[Gap]":
        from .shields import find_gaps

        return list(find_gaps(self._root))

    def mend(self, path: str, text: str) -> None:
        from .shields import mend

        mend(self._root, path, text)

    @cached_property
    def watch(self) -> "Watch":
        from .enforcement.watch import LocalWatch

        return LocalWatch(self.places)

    @cached_property
    def notebook(self) -> "Notebook":
        from .calibration import FileNotebook

        return FileNotebook(self.places.shared() / "calibration")

    def forges(self) -> "ForgeAccess":
        from .forge import LocalForges

        return LocalForges(self.places)

    def original_state(self) -> "StateFolder | None":
        if not (self.places.dao / "state.json").exists():
            return None

        from .legacy import ProjectState

        return ProjectState(self.places)

    def log_history(self) -> "LogHistory | None":
        from .git.log_history import GitLogHistory

        return None if try_git(self._root, "rev-parse", "--git-dir") is None else GitLogHistory(self._root)

    def clone(self) -> "Clone":
        from .git.clone import GitClone

        return GitClone(self._root)

    def file_history(self) -> "FileHistory":
        from .git.file_history import GitFileHistory

        return GitFileHistory(self._root)

    def desk(self) -> "Desk":
        from .desk import LocalDesk

        return LocalDesk(self.places)

    def beside(self, prefix: str) -> tuple[Store, Project]:
        places = Places(Path(git(self._root, "rev-parse", "--show-toplevel")) / prefix)
        return FileStore(places), LocalProject(places)

    def masker(self) -> "Masker":
        from .secrets.known import users_masker

        return users_masker(self.places.root, copied=self._copied)

    def note_copies(self, paths: Collection[str]) -> None:
        self._copied = (*dict.fromkeys((*self._copied, *paths)),)

    def workspace(self) -> "Workspace":
        return self._workspace

    @cached_property
    def _workspace(self) -> "Workspace":
        from .shipping.workspace import GitWorkspace

        return GitWorkspace(self.places)

    def seat_files(self) -> Mapping[str, bytes]:
        found = (self.places.dao / "agents").glob("*.[mM][dD]")
        # A link could put any of the user's files into a prompt.
        return {path.name: read_input(path) for path in found if path.resolve().is_relative_to(self._root)}

    def files(self) -> Sequence[str]:
        from .git.listing import listed_files

        listed = listed_files(self._root)
        return self._walk() if listed is None else listed

    def files_below(self, folders: Sequence[str]) -> Sequence[str]:
        starts = tuple(f"{Path(folder).resolve()}{os.sep}" for folder in folders)
        return [file for file in self.files() if f"{self._root}/{file}".startswith(starts)]

    def _walk(self) -> list[str]:
        from pathspec import GitIgnoreSpec

        ignore = self._root / ".gitignore"
        lines = ignore.read_text("utf-8-sig", "replace").splitlines() if ignore.is_file() else []
        ignored = GitIgnoreSpec.from_lines([*lines, ".*/", "node_modules/", "__pycache__/"]).match_file
        paths: list[str] = []
        for folder, folders, names in os.walk(self._root):
            base = Path(folder).relative_to(self._root)
            folders[:] = [name for name in folders if not ignored(f"{(base / name).as_posix()}/")]
            paths += (path for name in names if not ignored(path := (base / name).as_posix()))
        return sorted(paths)

    def excerpts(self, paths: Sequence[str], size: int) -> Mapping[str, str]:
        if not paths:
            return {}
        names = b"\0".join(map(os.fsencode, paths))
        ignored = split_paths(try_git(self._root, "check-ignore", "-z", "--stdin", "--no-index", stdin=names))
        ignored += encrypted_files(self._root)
        found, masker = {}, self.masker()
        for path in paths:
            file = self._root / path
            if path not in ignored and file.is_file() and file.resolve() == file:
                start = _start_of(file, size, masker)
                if start.strip() and "\0" not in start:
                    found[path] = start.replace("\r\n", "\n")
        return found

    def source(self, commit: str | None) -> "Source":
        from .git.sources import CommitSource, WorkingSource

        return CommitSource(self._root, commit) if commit else WorkingSource(self._root, self.files, self.whole_texts)

    def snapshots(self) -> "Snapshots | None":
        from .git.snapshots import GitSnapshots

        in_git = try_git(self._root, "rev-parse", "--is-inside-work-tree") == "true"
        return GitSnapshots(self.places, self) if in_git else None

    def recent_commits(self, paths: Sequence[str]) -> Sequence[str]:
        if not paths:
            return ()
        log = ("log", "-z", f"-{_COMMITS}", _HISTORY_SEARCHED, "--format=%as: %s")
        return split_paths(try_git(self._root, "--literal-pathspecs", *log, "--", *paths[:_PATHS_TRACED]))

    def code_graph(self, files: Sequence[str], patience: float | None = None) -> "CodeGraph":
        from .graph import code_graph

        return code_graph(self.places, files, patience)

    def signals(self) -> "SignalLedger":
        if url := os.environ.get("SBP_URL", "").strip():
            from .signals.server import SignalServer

            return SignalServer(url, os.environ.get("SBP_TOKEN"), self.places.shared())
        from .signals.store import SignalStore

        return SignalStore(self.places.shared() / "signals-1.sqlite")

    def routing_policy(self) -> "Policy":
        from .models.routing_file import load_policy

        return load_policy(self._root)

    def route(self, role: str) -> "Route":
        from .models.routing_file import route_for

        return route_for(self._root, role)

    def usage_log(self, path: str | None = None) -> "UsageLog | None":
        from .signals.metrics_file import UsageFile

        named = path or os.environ.get("SWARM_DAO_METRICS_FILE") or os.environ.get("STIGMERGY_AUDIT_LOG_FILE")
        return UsageFile(self._root / os.path.expanduser(named)) if named else None  # noqa: PTH111 - it never raises

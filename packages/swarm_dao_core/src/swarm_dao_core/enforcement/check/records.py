"""The log that a change is judged by: the base's, with the files that the change adds.

Nothing is ever taken away from it, so no branch can fork around a veto that the base has.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from functools import cached_property

from swarm_dao_core.diff import Blob, Repository
from swarm_dao_core.enforcement.trust import Trust
from swarm_dao_core.governance.rules import Rules
from swarm_dao_core.record.entry import UID
from swarm_dao_core.record.fold import Folded
from swarm_dao_core.record.rulebook import Rulebook, fold_rules
from swarm_dao_core.record.verify import Verifier

from .amendments import trusted_rules

Folders = Mapping[str, Mapping[str, Blob]]
_MOST_NAMED = 500


def by_folder(files: Mapping[str, Blob]) -> Folders:
    """Files by folder and name, without the dot files that the store ignores too."""
    folders: dict[str, dict[str, Blob]] = defaultdict(dict)
    for path, blob in files.items():
        stream, _, name = path.partition("/")
        if name and not name.startswith("."):
            folders[stream][name] = blob
    return dict(folders)


class Tree:
    """The log's folders in one commit, listed as they are asked for."""

    def __init__(self, repository: Repository, folder: str, commit: str) -> None:
        self.repository, self._folder, self._commit = repository, folder, commit
        self._listed: dict[str, Mapping[str, Blob]] = {}
        self._whole = False

    def every(self) -> Folders:
        if not self._whole:
            self._listed, self._whole = dict(by_folder(self.repository.files(self._commit, self._folder))), True
        return self._listed

    def some(self, streams: Collection[str]) -> Folders:
        new = [] if self._whole else [stream for stream in streams if stream not in self._listed]
        if len(new) > _MOST_NAMED:
            self.every()
        elif new:
            found = by_folder(self.repository.files(self._commit, self._folder, new))
            self._listed |= {stream: found.get(stream, {}) for stream in new}
        return {stream: self._listed.get(stream, {}) for stream in streams}


class Log:
    """A commit's log with `added` files on top, read and verified only when asked for."""

    def __init__(self, tree: Tree, added: Folders | None = None) -> None:
        self.tree, self._added = tree, added or {}
        self._verified: dict[str, Folded] = {}

    def folders(self, streams: Collection[str]) -> Folders:
        return {stream: {**files, **self._added.get(stream, {})} for stream, files in self.tree.some(streams).items()}

    def read(self, stream: str) -> Mapping[str, bytes]:
        files = self.folders([stream])[stream]
        plain = {name: blob.id for name, blob in files.items() if blob.is_file}
        return dict.fromkeys(files, b"") | dict(zip(plain, self.tree.repository.read(plain.values()), strict=True))

    def fetch(self, streams: Iterable[str]) -> None:
        """Read many folders at one go."""
        if waiting := [stream for stream in streams if stream not in self._verified]:
            blobs = (blob for files in self.folders(waiting).values() for blob in files.values())
            self.tree.repository.read(blob.id for blob in blobs if blob.is_file)

    @cached_property
    def book(self) -> Rulebook:
        return fold_rules(self.read)

    @cached_property
    def _verifier(self) -> Verifier:
        return Verifier(self.book)

    def verified(self, uid: str) -> Folded:
        if uid not in self._verified:
            self._verified[uid] = self._verifier.folder(uid, self.read(uid))
        return self._verified[uid]


class Records:
    """One project's log before and after a change. Only the folders that it adds to are read."""

    def __init__(self, tree: Tree, added: Folders, trust: Trust, now: datetime) -> None:
        self.added, self.trust, self.now = added, trust, now
        self.base, self.merged = Log(tree), Log(tree, added)

    @cached_property
    def rules(self) -> Rules:
        return trusted_rules(self.base.book, self.trust)

    def brought(self) -> list[Folded]:
        """The proposals whose folders the change adds to."""
        uids = list(filter(UID.fullmatch, self.added))
        self.merged.fetch(uids)
        return [folded for uid in uids if (folded := self.merged.verified(uid)).proposal]

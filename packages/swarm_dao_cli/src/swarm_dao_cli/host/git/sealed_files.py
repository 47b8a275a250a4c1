"""Storing a checkout's files for a snapshot: byte for byte, but encrypted where git-crypt would have them so."""

import json
from collections.abc import Iterable, Mapping

from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.files import write_atomically
from swarm_dao_core.diff import Blob

from . import crypt, disk
from .run import read_blobs


class SealedFiles:
    """For one proposal. What its snapshot encrypted stays so, even if the work then drops the attribute."""

    def __init__(self, places: Places, uid: str) -> None:
        self._root, self._note = places.root, places.shared() / "encrypted" / f"{uid}.json"

    def stored(self, paths: Iterable[str]) -> dict[str, Blob]:
        """Put them among git's objects."""
        filters = self._filters(paths := list(paths))
        if filters:
            write_atomically(self._note, json.dumps(self._noted() | filters).encode())
        plain = disk.hashed(self._root, (path for path in paths if path not in filters), keep=True)
        return plain | self._encrypted(disk.hashed(self._root, filters), filters, keep=True)

    def hashed(self, paths: Iterable[str], *, beside: Mapping[str, Blob]) -> dict[str, Blob]:
        """As they would be stored, unless they already match `beside`, which may have them in plain text."""
        files = disk.hashed(self._root, paths)
        filters = self._filters(
            [path for path, blob in files.items() if path not in beside or beside[path].id != blob.id]
        )
        return files | self._encrypted({path: files[path] for path in filters}, filters, keep=False)

    def contents(self, files: Mapping[str, Blob]) -> dict[str, bytes]:
        """What was on the disk when they were stored."""
        found = dict(zip(files, read_blobs(self._root, [blob.id for blob in files.values()]), strict=True))
        filters = self._filters([path for path, data in found.items() if data.startswith(crypt.CIPHER_MARK)])
        return found | {path: crypt.decrypted(self._root, name, files[path].id) for path, name in filters.items()}

    def _encrypted(self, files: Mapping[str, Blob], filters: Mapping[str, str], *, keep: bool) -> dict[str, Blob]:
        def sealed(path: str) -> str:
            return crypt.encrypted_blob(self._root, filters[path], (self._root / path).read_bytes(), keep=keep)

        return {path: Blob(blob.mode, sealed(path)) for path, blob in files.items()}

    def _filters(self, paths: list[str]) -> dict[str, str]:
        """None while the checkout is locked, and none for a link, which git never filters."""
        if (keys := crypt.key_folder(self._root)) is None:
            return {}
        ours, known = crypt.filters_of(keys), crypt.filters_for(self._root, paths) | self._noted()
        return {path: known[path] for path in paths if known.get(path) in ours and not (self._root / path).is_symlink()}

    def _noted(self) -> dict[str, str]:
        return json.loads(self._note.read_bytes()) if self._note.exists() else {}

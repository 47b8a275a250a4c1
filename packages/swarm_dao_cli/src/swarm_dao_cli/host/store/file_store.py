"""The record on disk: `.dao/log`, with its index and its lock."""

import errno
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from swarm_dao_cli.host.system.files import rename_durably, write_atomically
from swarm_dao_cli.host.system.locks import file_lock
from swarm_dao_core.errors import RecordError

from . import logfiles
from .index import Index

_LOCK_WAIT_SECONDS = 120
_WRITERS = 16


class FileStore(Index):
    """A `Store` that any number of threads and processes can share. The index answers its queries."""

    def streams(self) -> Sequence[str]:
        return sorted(logfiles.folder_names(self._places.log))

    def names(self, stream: str) -> Sequence[str]:
        return sorted(logfiles.file_names(self._places.log, stream))

    def read(self, stream: str) -> Mapping[str, bytes]:
        return logfiles.read_folder(self._places.log, stream)

    @contextmanager
    def lock(self) -> Iterator[None]:
        with ExitStack() as stack:
            if not getattr(self._thread, "locked", False):
                with _writing(self._places.dao):
                    stack.enter_context(file_lock(self._places.local() / "lock", wait=_LOCK_WAIT_SECONDS))
                self._thread.locked = True
                stack.callback(setattr, self._thread, "locked", False)  # noqa: FBT003
            yield

    def add(self, stream: str, file: str, data: bytes) -> None:
        self._write(stream, file, data)
        if not getattr(self._thread, "hurried", False):
            self.refresh(stream)

    def draft(self, stream: str) -> str | None:
        return logfiles.draft_name(self._places.log, stream)

    def redraft(self, stream: str, file: str, data: bytes) -> None:  # noqa: ARG002 - its bytes give its name
        self._hide_dot_files()
        self.add(stream, logfiles.DRAFT, data)

    def settle(self, stream: str, file: str) -> None:
        folder = self._places.log / stream
        with _writing(folder):
            rename_durably(folder / logfiles.DRAFT, folder / file)
        self.refresh(stream)

    def aside(self, stream: str) -> Collection[str]:
        return logfiles.aside_names(self._places.log, stream)

    def set_aside(self, stream: str, files: Mapping[str, bytes]) -> None:
        if new := [name for name in files if not (self._places.log / stream / f".{name}").exists()]:
            self._hide_dot_files()
            for name in new:
                self._write(stream, f".{name}", files[name])
            self.refresh(stream)

    def _hide_dot_files(self) -> None:
        """The file ignores itself too, so it is never in a commit, or in the way of one."""
        if not (self._places.log / ".gitignore").exists():
            self._write("", ".gitignore", b".*\n")

    @contextmanager
    def hurried(self) -> Iterator[None]:
        self._thread.hurried = True
        try:
            yield
        finally:
            self._thread.hurried = False

    def add_all(self, files: Sequence[tuple[str, str, bytes]]) -> None:
        from concurrent.futures import ThreadPoolExecutor  # noqa: PLC0415 - only for an import

        # Each write waits for the disk, which takes many at once in about the time of one.
        with ThreadPoolExecutor(_WRITERS) as pool:
            list(pool.map(lambda file: self._write(*file), files))

    def _write(self, stream: str, file: str, data: bytes) -> None:
        with _writing(self._places.log):
            write_atomically(self._places.log / stream / file, data, scratch=self._places.local())

    def next_number(self) -> int:
        highest = self.highest_number()
        shared = self._places.shared_path()
        with _writing(shared), file_lock(self._places.shared() / "number.lock", wait=_LOCK_WAIT_SECONDS):
            counter = shared / "last-number"
            last = counter.read_bytes().strip() if counter.exists() else b""
            number = max(highest, int(last) if last.isdigit() else 0) + 1
            counter.write_bytes(b"%d\n" % number)  # if a crash loses it, the index's highest stands in
        return number


def _is_read_only(folder: Path) -> bool:
    """A lock's failure carries no error number, so the file system is asked."""
    with suppress(OSError, AttributeError):  # Windows has no statvfs
        return bool(os.statvfs(folder).f_flag & os.ST_RDONLY)
    return False


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.EROFS or _is_read_only(folder):
            raise RecordError(
                f"The record cannot be written: {folder} is read-only here. What was there is unharmed.",
                "A coding agent's sandbox, such as Codex's, does that to .git. There, call the tool, such as "
                "`dao_decide`, in place of the command. Otherwise run it where the repository can be written.",
            ) from error
        raise RecordError(
            f"The record cannot be written: {error.strerror}. What was there is unharmed.",
            "Check the disk's free space and your rights to .dao, then try again.",
        ) from error

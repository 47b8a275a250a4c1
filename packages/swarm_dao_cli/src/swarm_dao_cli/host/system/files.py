"""Reading and writing single files safely."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from swarm_dao_core import limits
from swarm_dao_core.errors import InputError


def read_input(path: Path, limit: int = limits.DOCUMENT_BYTES) -> bytes:
    """A file that the user named. One byte past the limit is read, so that its reader can refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error


def write_atomically(path: Path, data: bytes, *, scratch: Path | None = None, mode: int = 0o666) -> None:
    """Put all of `data` at `path`, on the disk, or leave `path` as it was. `scratch` shares its disk."""
    if scratch is None:
        _make_folder(path.parent)
    with _staged(path, data, scratch or path.parent, mode=mode, sync=True) as temporary:
        _make_folder(path.parent)
        temporary.replace(path)
    _sync_folder(path.parent)


def rename_durably(path: Path, new: Path) -> None:
    """Rename a file within its folder, and wait for the disk."""
    path.replace(new)
    _sync_folder(new.parent)


def write_outputs(files: Mapping[Path, bytes]) -> None:
    """Write the files that a user asked for, replacing none until all are whole. Links and rights are kept."""
    with ExitStack() as stack:
        moves = []
        for named, data in files.items():
            if named.exists() and not named.is_file():  # a pipe or a device, such as /dev/stdout
                named.write_bytes(data)
                continue
            path = Path(os.path.realpath(named))
            path.parent.mkdir(parents=True, exist_ok=True)
            rights = path.stat().st_mode & 0o777 if path.exists() else None
            staged = _staged(path, data, path.parent, mode=rights or 0o666, sync=rights is not None)
            moves.append((temporary := stack.enter_context(staged), path))
            if rights is not None:
                temporary.chmod(rights)
        for temporary, path in moves:
            temporary.replace(path)


@contextmanager
def _staged(path: Path, data: bytes, folder: Path, *, mode: int, sync: bool) -> Iterator[Path]:
    """A temporary file in `folder` with the whole of what is meant for `path`."""
    temporary = folder / f".{os.urandom(8).hex()}.tmp"
    try:
        try:
            with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                file.flush()
                if sync:
                    os.fsync(file.fileno())
        except OSError as error:
            error.filename = str(path)
            raise
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def delete_tree(top: Path) -> None:
    """Delete a file or a folder, even one that its tool made read-only. No link is followed."""
    import shutil  # noqa: PLC0415 - most commands delete nothing

    if top.is_symlink() or not top.is_dir():
        top.unlink(missing_ok=True)
        return
    shutil.rmtree(top, ignore_errors=True)
    if top.exists():
        with suppress(OSError):
            top.chmod(0o700)
        for folder, folders, _ in os.walk(top):
            for path in (Path(folder, name) for name in folders):
                with suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(0o700)
        shutil.rmtree(top, ignore_errors=True)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

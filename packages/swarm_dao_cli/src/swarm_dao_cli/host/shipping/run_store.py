"""Runs on disk: a folder each, with `run.json` and a journal that is only added to."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from swarm_dao_cli.host.system.files import write_atomically
from swarm_dao_cli.host.system.locks import file_lock
from swarm_dao_core.advice import advise, command
from swarm_dao_core.codec import from_stored, to_stored
from swarm_dao_core.errors import BlockedError, RecordError
from swarm_dao_core.shipping.pitfalls import Pitfall
from swarm_dao_core.shipping.run import JournalEntry, Run, RunSetup

T = TypeVar("T")
_GLANCE_SECONDS = 0.3  # longer than another process holds a claim just to see whether it is free
_LOCK_WAIT_SECONDS = 30


class FileRunStore:
    """A `RunStore` in git's common directory. Only its owner can read it: it holds commands and their output."""

    def __init__(self, shared: Path) -> None:
        self._folder = shared / "runs"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._pitfalls = self._folder / "pitfalls.json"

    @contextmanager
    def claim(self, proposal: str, wait: float = _GLANCE_SECONDS) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(file_lock(self._folder / f"{proposal}.lock", wait=wait))
            except TimeoutError as error:
                raise BlockedError(
                    "Another process is shipping this proposal.", advise("Follow it with {}.", command("inspect"))
                ) from error
            yield

    def setups(self) -> Sequence[RunSetup]:
        found = (_read(path, path.read_bytes(), RunSetup) for path in self._folder.glob("*/run.json"))
        return sorted(found, key=lambda setup: setup.created_at)

    def load(self, setup: RunSetup) -> Run:
        try:
            with self.claim(setup.proposal, wait=0):
                live = False
        except BlockedError:
            live = True
        path = self._journal(setup.id)
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []  # a kill can tear the last line
        return Run(setup, (_read(path, line, JournalEntry) for line in lines), live=live)

    def save(self, setup: RunSetup) -> None:
        write_atomically(self._folder / setup.id / "run.json", json.dumps(to_stored(setup), indent=2).encode())
        if (journal := self._journal(setup.id)).exists():
            with journal.open("r+b") as file:
                file.truncate(file.read().rfind(b"\n") + 1)

    def append(self, run: str, entry: JournalEntry) -> None:
        with self._journal(run).open("ab") as file:
            file.write(json.dumps(to_stored(entry)).encode() + b"\n")

    def pitfalls(self) -> Sequence[Pitfall]:
        path = self._pitfalls
        return _read(path, path.read_bytes(), list[Pitfall]) if path.exists() else []

    def change_pitfalls(self, change: Callable[[Sequence[Pitfall]], Sequence[Pitfall]]) -> None:
        with file_lock(self._folder / "pitfalls.lock", wait=_LOCK_WAIT_SECONDS):
            changed = [to_stored(pitfall) for pitfall in change(self.pitfalls())]
            write_atomically(self._pitfalls, json.dumps(changed, indent=2).encode())

    def _journal(self, run: str) -> Path:
        return self._folder / run / "journal.jsonl"


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """In format 1 a finding had one `location`."""
    if "location" in stored:
        path, _, line = (location := stored.pop("location")).rpartition(":")
        stored |= {"path": path, "line": int(line)} if line.isdecimal() else {"path": location}
    return stored


def _read(path: Path, data: bytes, kind: type[T]) -> T:
    try:
        return from_stored(json.loads(data, object_hook=_migrated), kind)
    except Exception as error:  # cattrs raises many kinds
        place = path if path.parent.name == "runs" else path.parent
        raise RecordError(f"{path} is damaged.", f"Delete {place}. No decision or commit is kept there.") from error

"""The entries of one folder of the log, checked and put in their one order."""

from collections.abc import Mapping
from typing import Generic

import attrs

from swarm_dao_core.errors import RecordError
from swarm_dao_core.governance.config import LOG_FOLDER

from .entry import FILE_NAME, NEWER, E, Entry, read_entry


@attrs.frozen(kw_only=True)
class Fault:
    """A file that cannot be used. An incomplete one is sound, but its parent is not here.

    `needs` is part of the path of what is missing: a file's hash, or a folder's name.
    """

    file: str
    reason: str
    incomplete: bool = False
    needs: tuple[str, ...] = ()

    @property
    def newer(self) -> bool:
        return self.reason == NEWER

    def error(self) -> RecordError:
        if self.newer:
            return RecordError(f"{self.file} cannot be read: {NEWER}.", "Upgrade swarm-dao. Leave the file as it is.")
        if self.incomplete:
            return RecordError(
                f"{self.file} is incomplete: {self.reason}.",
                "Merge the branch that has its parent, or restore the parent with `git restore`.",
            )
        return RecordError(f"{self.file} is damaged: {self.reason}.", f"Restore it: `git restore -- {self.file}`.")


@attrs.frozen(kw_only=True)
class History(Generic[E]):
    """The usable entries in (clock, hash) order, so that parents always come first."""

    stream: str
    entries: tuple[Entry[E], ...]
    faults: tuple[Fault, ...] = ()

    @property
    def heads(self) -> list[Entry[E]]:
        followed = {parent for entry in self.entries for parent in entry.parents}
        return [entry for entry in self.entries if entry.hash not in followed]

    def whole(self) -> "History[E]":
        """This history, or an error that names its worst fault."""
        if self.faults:
            raise min(self.faults, key=lambda fault: fault.incomplete).error()
        return self


def path_of(stream: str, file: str) -> str:
    return f"{LOG_FOLDER}/{stream}/{file}"


def read_history(stream: str, files: Mapping[str, bytes], kinds: Mapping[str, type]) -> History[E]:
    """Check every file of a folder. Nothing is skipped in silence: what is not an entry is a fault."""
    sound, faults = [], []
    for file, data in sorted(files.items()):
        try:
            sound.append(read_entry(stream, file, data, kinds))
        except ValueError as error:
            faults.append(Fault(file=path_of(stream, file), reason=str(error)))

    present = {named[2] for file in files if (named := FILE_NAME.fullmatch(file))}
    copies = {it.hash: it for entry in sound for it in entry.carried if it.hash not in present}
    sound += copies.values()
    present |= copies.keys()
    linked: dict[str, Entry[E]] = {}
    for entry in sorted(sound, key=lambda entry: (entry.clock, entry.hash)):
        file = path_of(stream, entry.file)
        if absent := [parent for parent in entry.parents if parent not in present]:
            reason = f"its parent {absent[0][:12]} is missing"
            faults.append(Fault(file=file, reason=reason, incomplete=True, needs=tuple(absent)))
        elif any(parent not in linked for parent in entry.parents):
            faults.append(Fault(file=file, reason="it follows a file that cannot be used", incomplete=True))
        elif entry.clock != max((linked[parent].clock for parent in entry.parents), default=0) + 1:
            faults.append(Fault(file=file, reason="its clock does not follow its parents'"))
        else:
            linked[entry.hash] = entry
    newer = [fault for fault in faults if fault.newer]  # only a release that reads them can judge the rest
    return History(stream=stream, entries=tuple(linked.values()), faults=tuple(newer or faults))

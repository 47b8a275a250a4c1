"""The log as a branch has it, for working on a branch that is not checked out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from .memory_store import MemoryStore

Reader = Callable[[str], Mapping[str, bytes]]


class Checkout(NamedTuple):
    """The checkout's own log. `settled` reads a folder as `read` does, but first ends its draft."""

    read: Reader
    settled: Reader
    numbered: Callable[[int], Sequence[str]]
    next_number: Callable[[], int]


class BranchStore(MemoryStore):
    """A folder is read from the checkout and the branch together. What is added stays here, for the caller to commit.

    Queries see only the `own` folders.
    """

    def __init__(self, checkout: Checkout, branch: Reader, own: Collection[str]) -> None:
        self._checkout, self._branch, self._fixed = checkout, branch, set[str]()
        super().__init__({stream: self._gathered(stream) for stream in own})

    def _gathered(self, stream: str) -> dict[str, bytes]:
        return {**self._checkout.read(stream), **self._branch(stream)}

    def read(self, stream: str) -> Mapping[str, bytes]:
        return super().read(stream) if stream in self.folders else self._gathered(stream)

    def draft(self, stream: str) -> str | None:
        if stream not in self._fixed:  # nothing may follow the checkout's draft while that can still change
            self._fixed.add(stream)
            if files := {**self._checkout.settled(stream), **self._branch(stream)}:
                self.folders[stream] = files
                self._summaries.pop(stream, None)
        return super().draft(stream)

    def add(self, stream: str, file: str, data: bytes) -> None:
        self.folders[stream] = dict(self.read(stream))
        super().add(stream, file, data)

    def next_number(self) -> int:
        return max(self._checkout.next_number(), super().next_number())

    def numbered(self, number: int) -> Sequence[str]:
        return sorted({*self._checkout.numbered(number), *super().numbered(number)})

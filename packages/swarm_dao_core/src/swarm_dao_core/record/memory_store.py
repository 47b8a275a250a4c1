"""A store that lives in one object, for tests and for hosts that keep the record themselves."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Outcome

from .fold import fold_files
from .measures import measures_of
from .rows import mark_damaged, summarise_folder
from .search import words_of
from .summary import RULES, Page, Query, Summary, name_of


class MemoryStore:
    """The log as `{folder: {file name: bytes}}`, in the same format as on disk. For one thread."""

    def __init__(self, folders: Mapping[str, Mapping[str, bytes]] | None = None) -> None:
        self.folders = {stream: dict(files) for stream, files in (folders or {}).items()}
        self._drafts: dict[str, str] = {}
        self._summaries: dict[str, Summary] = {}
        self._proposals: dict[str, Proposal | None] = {}

    def streams(self) -> Sequence[str]:
        return sorted(self.folders)

    def names(self, stream: str) -> Sequence[str]:
        return sorted(self.folders.get(stream, ()))

    def read(self, stream: str) -> Mapping[str, bytes]:
        return dict(self.folders.get(stream, {}))

    def lock(self) -> AbstractContextManager[object]:
        return nullcontext()

    def add(self, stream: str, file: str, data: bytes) -> None:
        self.folders.setdefault(stream, {})[file] = data
        self._summaries.pop(stream, None)

    def draft(self, stream: str) -> str | None:
        return self._drafts.get(stream)

    def redraft(self, stream: str, file: str, data: bytes) -> None:
        self.add(stream, file, data)
        if (earlier := self._drafts.get(stream, file)) != file:
            del self.folders[stream][earlier]
        self._drafts[stream] = file

    def settle(self, stream: str, file: str) -> None:  # noqa: ARG002
        del self._drafts[stream]

    def aside(self, stream: str) -> Collection[str]:  # noqa: ARG002
        return ()

    def set_aside(self, stream: str, files: Mapping[str, bytes]) -> None:
        for file, data in files.items():  # no git looks here
            self.add(stream, file, data)

    def hurried(self) -> AbstractContextManager[object]:
        return nullcontext()

    def add_all(self, files: Sequence[tuple[str, str, bytes]]) -> None:
        for file in files:
            self.add(*file)

    def next_number(self) -> int:
        return max((row["id"] for row in self._rows()), default=0) + 1

    def numbered(self, number: int) -> Sequence[str]:
        return [row["uid"] for row in self._rows() if row["id"] == number]

    def find(self, query: Query) -> Page:
        rows = [row.copy() for row in self._rows() if _matches(row, query) and self._says(row, query.words)]
        if query.by_activity:
            rows.sort(key=lambda row: row.get("updatedAt", ""))
        shown = rows[-query.limit :]
        for row in shown:
            if row["id"]:
                row["name"] = name_of(row["id"], row["uid"], self.numbered(row["id"]))
        return Page(shown, len(rows))

    def counts(self) -> Mapping[str, int]:
        rows = self._rows()
        held = (Outcome.HELD for row in rows if row["outcome"] == Outcome.HELD)
        return Counter([*(row["status"] for row in rows), *held])

    def totals(self) -> Mapping[str, int]:
        sound = (self._proposals.get(row["uid"]) for row in self._rows() if "faults" not in row)
        return sum((measures_of(proposal) for proposal in sound if proposal), Counter[str]())

    def steady(self) -> AbstractContextManager[object]:
        return nullcontext()

    def flag(self, faults: Mapping[str, Sequence[str]]) -> None:
        self._summaries.clear()
        for row in self._rows():
            if row["uid"] in faults:
                mark_damaged(row, faults[row["uid"]])

    def _says(self, row: Summary, wanted: Collection[str]) -> bool:
        words = words_of(proposal) if wanted and (proposal := self._proposals[row["uid"]]) else []
        return all(any(word.startswith(start) for word in words) for start in wanted)

    def _rows(self) -> list[Summary]:
        for uid in self.folders.keys() - self._summaries.keys() - {RULES}:
            folded = fold_files(uid, self.folders[uid])
            self._summaries[uid], self._proposals[uid] = summarise_folder(folded), folded.proposal
        return sorted(self._summaries.values(), key=lambda row: (row["id"], row["uid"]))


def _matches(row: Summary, query: Query) -> bool:
    return (
        (not query.statuses or row["status"] in query.statuses)
        and query.type in {None, row["type"]}
        and query.outcome in {None, row["outcome"]}
        and query.supersedes in {None, row.get("supersedesUid")}
        and (not query.has_change or "hasChange" in row)
        and (not query.awaits_review or "awaitsReview" in row)
        and (not query.near or bool(row["affectedPaths"]))
        and (not query.title_words or any(word in row["title"].casefold() for word in query.title_words))
    )

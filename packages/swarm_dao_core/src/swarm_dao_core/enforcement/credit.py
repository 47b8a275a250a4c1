"""Which commits of a file made a recorded change. Only contents decide, so a squash or a rebase changes nothing."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, product, takewhile

from swarm_dao_core.diff import Blob, Change

from .file_history import FileHistory, Line, Version

_REACH = 8  # how many commits to one file a rebased change is sought in, to each side
_MERGES_TRIED = 30  # for each recorded change, since one that was given up would be tried everywhere


class FilePast:
    """A file's versions. With a `line`, a change counts only if it added that line."""

    def __init__(self, git: FileHistory, versions: Sequence[Version], line: Line | None) -> None:
        self._git, self._line = git, line
        self._versions = {it.commit: it for it in versions}
        self._children = {it.parents[0]: it for it in versions if len(it.parents) == 1}
        self._times_held = Counter(it.blob for it in versions)
        self.names = {it.path for it in versions}

    def made(self, listed: Change, base: str, record: str, among: Collection[str]) -> list[str]:
        """Those commits of `among` that are part of the change. The log file `record` lists it, as seen on `base`."""
        exact = (it for it in reversed(self._versions.values()) if it.blob == listed.after)
        for last in exact:  # the oldest, since the same edit made again is another's
            if (span := self._span(last, listed.before)) and not self._was_in(last, base, listed):
                return self._credited(span, among, listed.before, listed.after)
        for span in islice(self._rebased(listed, record, among), _MERGES_TRIED):
            before, after = self._versions[span[-1].parents[0]].blob, span[0].blob
            if self._is_same_edit(listed, before, after):
                return [] if self._was_in(span[0], base) else self._credited(span, among, before, after)
        return []

    def could_have_made(self, listed: Change) -> bool:
        """False if the change is known to be in other commits, or not to have added the line."""
        if listed.after and self._times_held[listed.after]:
            return False
        sides = [blob.id for blob in (listed.before, listed.after) if blob]
        return not (self._line and self._git.has(sides)) or self._adds_the_line(listed.before, listed.after)

    def _ancestry(self, commits: Iterable[str]) -> dict[str, Version]:
        found: dict[str, Version] = {}
        waiting = list(commits)
        for commit in waiting:
            if commit not in found and commit in self._versions:
                found[commit] = self._versions[commit]
                waiting += found[commit].parents
        return found

    def _span(self, last: Version, before: Blob | None) -> list[Version]:
        """The versions from `last` back to where the file was `before`. A new name makes a new file."""
        if last.blob is None and before is None:
            return []
        earlier = self._ancestry(last.parents)
        starts = [it.commit for it in earlier.values() if it.blob == before or (not before and it.path != last.path)]
        if before and not starts:
            return []
        old = self._ancestry(starts)
        return [last, *(it for it in earlier.values() if it.commit not in old)]

    def _was_in(self, version: Version, base: str, listed: Change | None = None) -> bool:
        """Whether the base already had this commit. It cannot have, if the file was only once as the base had it."""
        if listed and self._times_held[listed.before] <= bool(listed.before):
            return False
        return base.isalnum() and self._git.merge_base(version.commit, base) == version.commit

    def _rebased(self, listed: Change, record: str, among: Collection[str]) -> Iterator[list[Version]]:
        """The runs of commits that could be the change on a base that has moved: the shortest and soonest first."""
        start = next((it for it in self._versions.values() if it.blob == listed.before), None)
        if start is None or not (listed.before and listed.after):
            return
        old = self._ancestry([start.commit])
        later = [it for it in reversed(self._versions.values()) if it.commit in among and it.commit not in old]
        seen = set()

        @cache
        def is_in_time(version: Version) -> bool:
            """A record comes no sooner than its change."""
            return not any(self._git.find(parent, [record]) for parent in version.parents[:1])

        for size, middle in product(range(1, _REACH + 1), later[:_REACH]):
            for last in takewhile(is_in_time, islice(self._onward(middle), size)):
                span = list(islice(self._backward(last), size))
                key = (last.commit, len(span))
                if span and key not in seen and middle in span and span[-1].commit not in old:
                    seen.add(key)
                    yield span

    def _onward(self, version: Version | None) -> Iterator[Version]:
        while version:
            yield version
            version = self._children.get(version.commit)

    def _backward(self, version: Version) -> Iterator[Version]:
        while len(version.parents) == 1 and version.parents[0] in self._versions:
            yield version
            version = self._versions[version.parents[0]]

    def _is_same_edit(self, listed: Change, before: Blob | None, after: Blob | None) -> bool:
        """A fresh clone lacks the recorded blob. Taking the base's own edits back out must give its id."""
        if not (before and after and listed.before and listed.after) or before.id == after.id:
            return False
        if before.id == listed.before.id:
            return after.id == listed.after.id
        if not all(blob.is_file for blob in (before, after, listed.before)):
            return False
        text = self._git.merged_text(before.id, listed.before.id, after.id)
        return text is not None and listed.after.id in _object_ids(text)

    def _credited(
        self, span: Sequence[Version], among: Collection[str], before: Blob | None, after: Blob | None
    ) -> list[str]:
        commits = [it.commit for it in span if it.commit in among]
        # One commit of several may only put back what another took away.
        return [] if commits and self._line and span[1:] and not self._adds_the_line(before, after) else commits

    def _adds_the_line(self, before: Blob | None, after: Blob | None) -> bool:
        assert self._line  # noqa: S101 - only asked with one
        written, old, new = map(self._text, (self._versions[self._line.commit or ""].blob, before, after))
        text, lines = written.split("\n")[self._line.number - 1 : self._line.number], new.split("\n")
        return any(lines[it : it + 1] == text for edit in self._git.edits([(old, new)])[0] for it in _added(edit.added))

    def _text(self, blob: Blob | None) -> str:
        return self._git.read([blob.id])[0].decode(errors="replace") if blob and blob.is_file else ""


def _added(numbers: range) -> range:
    """From line numbers to places in a list."""
    return range(numbers.start - 1, numbers.stop - 1)


def _object_ids(text: bytes) -> set[str]:
    stored = b"blob %d\0%s" % (len(text), text)
    return {hashlib.sha1(stored, usedforsecurity=False).hexdigest(), hashlib.sha256(stored).hexdigest()}

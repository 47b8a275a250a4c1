"""What a log's messages say was reverted. Whether the files bear that out is for `choosing` to see."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from swarm_dao_core.enforcement.clone import Logged
from swarm_dao_core.text import one_line

_SHORT = 7
_LONGER_THAN_A_BRANCH = 100
_FORGE_MERGE = re.compile(r"(?m)\AMerge pull request |\AMerged in |^See merge request ")
_BY_HASH = re.compile(r"(?i)\breverts\s+(?:commit\s+)?([0-9a-f]{7,64})\b")
_BY_SUBJECT = re.compile(r'(?im)^[ \t*-]*(?:\w+(?:\(.*?\))?!?: )?revert:? "(.+)"')
_BY_NUMBER = re.compile(r"(?im)\AMerge pull request \S+ from \S+?/revert-(\d+)\b|^reverts:? (?:[\w.-]+/[\w.-]+)?#(\d+)")
_OWN_NUMBER = re.compile(r"^Merge pull request #(\d+)|\(#(\d+)\)$")
_UNDOES = re.compile(r"(?i)^(?:\w+(?:\(.*?\))?!?: )?(?:revert|reapply)|\brevert-\d")
_COMPLAINS = re.compile(r"(?im)\b(?:revert|regress|broke|introduced (?:in|by)|caused by)|^fixes: [0-9a-f]{7}")
_BOILERPLATE = re.compile(
    r"(?im)this reverts commit \w+(?:, reversing\s+changes made to \w+)?\.?|^[\w-]+-by: .*|^-{3,}$"
    r'|^[ \t*]*(?:\S+: )?revert ".*"(?: \(#\d+\))?$|^Merge (?:pull request|branch) .*'
)


class Revert(NamedTuple):
    """A commit, and the later one that says that it undoes it."""

    undone: Logged
    by: Logged


def titles(commit: Logged) -> list[str]:
    """Its subject and, for a forge's merge, the pull request's title below that."""
    lines = [line.strip() for line in commit.message.split("\n") if line.strip()]
    return lines[: 2 if _FORGE_MERGE.search(commit.message) else 1] or [""]


class History:
    """A branch's log. `line` is its first parents, oldest first: each is one change as it landed."""

    def __init__(self, log: Sequence[Logged]) -> None:
        log = _straightened(log)
        self._log, self._by_id = log, {it.id: it for it in log}
        self.line = [log[0]]
        while (parents := self.line[-1].parents) and parents[0] in self._by_id:
            self.line.append(self._by_id[parents[0]])
        self.line.reverse()
        self._places: dict[str, int] = {}
        for place, landed in enumerate(self.line):
            waiting = [landed.id]
            while waiting:
                if (name := waiting.pop()) in self._by_id and name not in self._places:
                    self._places[name] = place
                    waiting += self._by_id[name].parents
        self._named: defaultdict[str, list[Logged]] = defaultdict(list)
        for commit in log:
            numbers = [f"#{''.join(found)}" for found in _OWN_NUMBER.findall(titles(commit)[0])]
            for name in {commit.id[:_SHORT], *numbers, *map(_plain, titles(commit))}:
                self._named[name].append(commit)

    def place(self, commit: Logged) -> int:
        """Where on the line it landed."""
        return self._places[commit.id]

    def landing(self, commit: Logged) -> Logged:
        return self.line[self.place(commit)]

    def is_revert(self, commit: Logged) -> bool:
        return any(map(_UNDOES.search, titles(commit))) or any(self._undone_by(commit))

    def reverts(self) -> list[Revert]:
        """The latest first, and a whole pull request before a commit of it. What never landed is not here."""
        found = dict.fromkeys(Revert(undone, by) for by in self._log for undone in self._undone_by(by))
        return sorted(found, key=lambda it: (-self.place(it.by), it.undone != self.landing(it.undone)))

    def blamed(self) -> set[int]:
        """The places of the reverts, what they undo, and all that a later message names as it speaks of a fault."""
        named = [commit for revert in self.reverts() for commit in revert]
        for commit in (it for it in self._log if _COMPLAINS.search(it.message)):
            for name, number in re.findall(r"\b([0-9a-f]{7,64})\b|(?:#|/pull/)(\d+)", commit.message):
                named += self._earlier(name[:_SHORT] or f"#{number}", commit)
        return set(map(self.place, named))

    def reason(self, revert: Revert) -> str:
        """What the revert and its merge say, beyond git's own words."""
        said = (_BOILERPLATE.sub("", it.message).strip() for it in (revert.by, self.landing(revert.by)))
        return one_line(" ".join(dict.fromkeys(said)), 600)

    def _undone_by(self, commit: Logged) -> Iterator[Logged]:
        """A squash or a rebase leaves a hash that names nothing, so the subject counts too."""
        for name in map(str.lower, _BY_HASH.findall(commit.message)):
            yield from (it for it in self._earlier(name[:_SHORT], commit) if it.id.startswith(name))
        for numbers in _BY_NUMBER.findall(commit.message):
            yield from self._earlier(f"#{''.join(numbers)}", commit)[:1]
        for subject in filter(None, map(_plain, _BY_SUBJECT.findall(commit.message))):
            yield from self._earlier(subject, commit)[:1]

    def _earlier(self, name: str, than: Logged) -> list[Logged]:
        return [it for it in self._named.get(name, ()) if self.place(it) < self.place(than)]


def _straightened(log: Sequence[Logged]) -> list[Logged]:
    """After a branch has merged the main line and then taken its place, years can hang from one second parent."""
    depths, found = defaultdict[str, int](int), []
    for commit in reversed(log):
        parents = commit.parents
        depths[commit.id] = 1 + max((depths[it] for it in parents), default=0)
        is_swapped = bool(parents) and depths[parents[-1]] - depths[parents[0]] > _LONGER_THAN_A_BRANCH
        found.append(commit._replace(parents=parents[::-1]) if is_swapped else commit)
    return found[::-1]


def _plain(subject: str) -> str:
    return re.sub(r"(?: \(#\d+\))+$", "", subject.strip())

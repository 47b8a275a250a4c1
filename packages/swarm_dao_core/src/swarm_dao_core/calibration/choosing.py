"""Choosing cases from a history: commits that were reverted, each with a like one that stood.

Nothing here depends on chance or on the clock, and a longer choice starts with the shorter one.
"""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from swarm_dao_core.diff import Change, project_changes, project_texts, with_texts
from swarm_dao_core.enforcement.clone import Clone, Logged
from swarm_dao_core.evidence.file_kinds import PROSE, family_of, is_lock
from swarm_dao_core.governance.config import in_a_log
from swarm_dao_core.governance.survey import is_test

from .reverts import History, Revert

MOST_COMMITS = 50_000
_DAY = 86_400
_STOOD_DAYS, _FEWEST_DAYS = 90, 7
_MOST_LINES, _MOST_FILES = 1500, 60
_NEIGHBOURS, _LATER_VERSIONS = 100, 200
_DAYS_LIKE_A_DOUBLING = 120  # so far apart in time is as unlike as twice the size
_MOSTLY, _HALF = 0.8, 0.5
_COMMENT = re.compile(r"\s*(?:$|//|/\*|\*(?:[ /]|$)|#(?: |$))")


class Chosen(NamedTuple):
    """One case. A commit that stood has no `revert`."""

    commit: Logged
    lines: int
    revert: Logged | None = None
    reason: str = ""


class Choice(NamedTuple):
    """`cases` alternate: reverted, stood. `passed_over` counts the reverted commits that were not used, by why."""

    cases: list[Chosen]
    passed_over: dict[str, int]
    stood_days: int


class _Size(NamedTuple):
    lines: int
    is_code: bool
    unfit: str


def choose(clone: Clone, tip: str, pairs: int, can_review: Callable[[Logged], bool]) -> Choice:
    return _Chooser(clone, History(clone.log(tip, MOST_COMMITS)), can_review).choice(pairs)


class _Chooser:
    def __init__(self, clone: Clone, history: History, can_review: Callable[[Logged], bool]) -> None:
        self._clone, self._history, self._can_review = clone, history, can_review
        self._sizes: dict[str, _Size] = {}
        line, blamed = history.line, history.blamed()
        self._tip, self._reverts = line[-1], history.reverts()
        # A young or shallow history has no commit that has stood for long.
        self._days = max(_FEWEST_DAYS, min(_STOOD_DAYS, (self._tip.time - line[0].time) // _DAY // 2))
        old = (it for it in line if it.parents and it.time + self._days * _DAY <= self._tip.time)
        self._unused = [it for it in old if history.place(it) not in blamed and not history.is_revert(it)]

    def choice(self, pairs: int) -> Choice:
        history, cases = self._history, list[Chosen]()
        reasons: dict[int, str] = {}
        taken: set[int] = set()
        for revert in self._code_first():
            # Of several commits that landed or were undone together, nothing says which was at fault.
            places = {history.place(revert.undone), history.place(revert.by)}
            if places & taken:
                continue
            why = self._why_not(revert)
            if not why and (partner := self._partner(revert.undone)):
                undone = Chosen(revert.undone, self._sizes[revert.undone.id].lines, revert.by, history.reason(revert))
                cases += [undone, partner]
                taken |= places
                if len(cases) == 2 * pairs:
                    break
            else:
                reasons.setdefault(history.place(revert.undone), why or "no like commit stood")
        counted = Counter(why for place, why in reasons.items() if place not in taken)
        return Choice(cases, dict(counted.most_common()), self._days)

    def _code_first(self) -> list[Revert]:
        self._measure([it.undone for it in self._reverts])
        return sorted(self._reverts, key=lambda it: not self._sizes[it.undone.id].is_code)

    def _measure(self, commits: Sequence[Logged]) -> None:
        new = list(dict.fromkeys(it for it in commits if it.id not in self._sizes))
        counts = self._clone.line_counts([it for it in new if it.parents])
        for commit in new:
            edge = _Size(0, is_code=False, unfit="the first commit here")
            self._sizes[commit.id] = _size(counts[commit.id], self._clone.prefix) if commit.parents else edge

    def _why_not(self, revert: Revert) -> str:
        history, (undone, by) = self._history, revert
        if history.is_revert(undone):
            return "itself a revert"
        if unfit := self._sizes[undone.id].unfit:
            return unfit
        changes, landed = self._telling(undone), history.landing(by)
        if not self._undoes(landed, changes):
            # Files may have been moved or reformatted meanwhile. The revert then shows the change as it had become.
            become = [it._replace(old=it.new, new=it.old) for it in self._telling(by)]
            if not (_same_words(changes, become) and self._undoes(landed, become)):
                return "not really undone"
            changes = become
        was_reverted = any(history.landing(it.undone) == landed for it in self._reverts)
        if was_reverted or self._came_back(changes, landed):
            return "came back"
        return "" if self._can_review(undone) else "cannot be shown to a model"

    def _undoes(self, landed: Logged, changes: Sequence[Change]) -> bool:
        return self._left_at(changes, landed.parents[0]) - self._left_at(changes, landed.id) >= _HALF

    def _telling(self, commit: Logged) -> list[Change]:
        """The files that show whether a change is there: its code, if it has any. Tests often outlive a revert."""
        changes = [it for it in project_changes(self._clone, commit.parents[0], commit.id) if _counts(it.path)]
        return [it for it in changes if _is_code(it.path)] or changes

    def _left_at(self, changes: Sequence[Change], commit: str) -> float:
        return _left(changes, project_texts(self._clone, commit, [it.path for it in changes]))

    def _came_back(self, changes: Sequence[Change], after: Logged) -> bool:
        """Whether all its lines were ever there again, even if they have been edited since."""
        clone = self._clone
        paths = {clone.prefix + it.path for it in changes}
        later = clone.main_line(self._tip.id, paths, after=after.id, or_since="")
        steps = [own for commit in later if (own := [it for it in commit.changes if it.path in paths])]
        steps = steps[:_LATER_VERSIONS]
        versions = iter(with_texts(clone, [it._replace(before=None) for step in steps for it in step]))
        texts = project_texts(clone, after.id, [it.path for it in changes])
        for step in steps:
            texts |= {it.path: it.new for _, it in zip(step, versions, strict=False)}
            if _left(changes, texts) == 1:
                return True
        return False

    def _partner(self, undone: Logged) -> Chosen | None:
        wanted, time = self._sizes[undone.id], self._history.landing(undone).time
        near = sorted(self._unused, key=lambda it: abs(it.time - time))[:_NEIGHBOURS]
        self._measure(near)

        def unlikeness(commit: Logged) -> tuple[bool, float]:
            size, days = self._sizes[commit.id], abs(commit.time - time) / _DAY
            apart = abs(math.log2(size.lines / wanted.lines)) + days / _DAYS_LIKE_A_DOUBLING
            return size.is_code != wanted.is_code, apart

        for commit in sorted((it for it in near if not self._sizes[it.id].unfit), key=unlikeness):
            self._unused.remove(commit)
            changes = self._telling(commit)
            # A change to comments alone would be too easy to pass.
            acts = not all(_COMMENT.match(line) for it in changes for line in _edited(it))
            if acts and self._stood(commit, changes) and self._can_review(commit):
                return Chosen(commit, self._sizes[commit.id].lines)
        return None

    def _stood(self, commit: Logged, changes: Sequence[Change]) -> bool:
        """By its lines, since many a change is undone with no word of it."""
        line, until = self._history.line, commit.time + self._days * _DAY
        place = bisect_left(line, until, self._history.place(commit), len(line) - 1, key=lambda it: it.time)
        return self._left_at(changes, line[place].id) >= _MOSTLY


def _counts(path: str) -> bool:
    return not (path.startswith("../") or path.endswith(PROSE) or is_lock(path) or in_a_log(path))


def _is_code(path: str) -> bool:
    return bool(family_of(path)) and not is_test(path)


def _size(counts: Mapping[str, int], prefix: str) -> _Size:
    read = {path: lines for path, lines in counts.items() if not (is_lock(path) or in_a_log(path))}
    own = [path.removeprefix(prefix) for path, lines in read.items() if lines and path.startswith(prefix)]
    lines, unfit = sum(read.values()), ""
    if not any(map(_counts, own)):
        unfit = "only docs, or nothing of this project"
    elif lines > _MOST_LINES or len(read) > _MOST_FILES:
        unfit = "too large"
    return _Size(lines, any(map(_is_code, own)), unfit)


def _left(changes: Sequence[Change], texts: Mapping[str, str]) -> float:
    """The share of a change's edits that these texts have: its added lines there, and its removed ones gone."""
    kept = [it for change in changes for it in _edits_kept(change, texts.get(change.path, ""))]
    return sum(kept) / len(kept) if kept else 0


def _same_words(first: Sequence[Change], second: Sequence[Change]) -> bool:
    """Whether the second adds and removes most of the words that the first does, wherever they are."""

    def words(changes: Sequence[Change]) -> Counter[str]:
        old = Counter(word for it in changes for word in re.findall(r"\w+", it.old))
        new = Counter(word for it in changes for word in re.findall(r"\w+", it.new))
        return Counter([*(f"+{it}" for it in (new - old).elements()), *(f"-{it}" for it in (old - new).elements())])

    wanted = words(first)
    return (wanted & words(second)).total() > _HALF * wanted.total()


def _edited(change: Change) -> set[str]:
    return {*change.removed, *(line for _, line in change.added)}


def _edits_kept(change: Change, text: str) -> Iterator[bool]:
    old, new, now = (Counter(it.split("\n")) for it in (change.old, change.new, text))
    edited = [line for line in _edited(change) if any(map(str.isalnum, line))]
    for line in edited:
        yield now[line] > old[line] if new[line] > old[line] else now[line] < old[line]
    if not edited and change.old != change.new:  # it only moves lines, or brackets
        yield text == change.new

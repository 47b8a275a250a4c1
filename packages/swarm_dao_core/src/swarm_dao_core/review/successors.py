"""Which tests do the work of one whose name is gone: it may be renamed, split, or merged into another."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from .cases import Case

Successors = dict[Case, list[Case]]

# Shares of a test's words that another keeps.
_HALF, _MOST, _NEARLY_ALL = 0.5, 0.6, 0.9


def unpaired(these: Sequence[Case], those: Sequence[Case]) -> list[Case]:
    """The tests with no namesake on the other side. Unchanged ones pair first, then those of one file."""
    for fields in (3, 2, 1):
        keys = [[(case.name, case.path, case.text)[:fields] for case in side] for side in (these, those)]
        these, those = _surplus(these, keys[0], keys[1]), _surplus(those, keys[1], keys[0])
    return list(these)


def _surplus(side: Sequence[Case], keys: Sequence[object], others: Sequence[object]) -> list[Case]:
    left, found = Counter(others), []
    for case, key in zip(side, keys, strict=True):
        left[key] -= 1
        if left[key] < 0:
            found.append(case)
    return found


def successors(missing: Sequence[Case], fresh: Sequence[Case], old: Sequence[Case], new: Sequence[Case]) -> Successors:
    """The successors of each missing test. It has none unless they still do its work."""
    place = _places(old, set(missing)) | _places(new, set(fresh))
    words, name_words = cache(lambda case: case.words), cache(lambda case: case.name_words)
    common: dict[str, set[str]] = defaultdict(set)
    for case in set(new) - set(fresh) if missing else ():
        common[case.path] |= words(case)

    def is_alike(case: Case, heir: Case) -> bool:
        kept = _share(words(case), words(heir))
        if kept < _HALF:
            return case.text == heir.text
        # The tests of a file share their setup, which does not tell one from another.
        own = words(case) - common[case.path]
        same_subject = _share(own, words(heir)) >= _HALF if own else kept >= _NEARLY_ALL
        in_its_place = place[case] == place[heir] and case.assertions == heir.assertions != []
        return in_its_place or _share(name_words(case), name_words(heir)) >= _MOST or (kept >= _MOST and same_subject)

    def closeness(pair: tuple[Case, Case]) -> float:
        ours, theirs = (words(case) | name_words(case) for case in pair)
        return _share(ours | theirs, ours & theirs)

    pairs = [(case, heir) for case in dict.fromkeys(missing) for heir in dict.fromkeys(fresh) if is_alike(case, heir)]
    pairs.sort(key=closeness, reverse=True)
    found: Successors = {case: [] for case in missing}
    free, copies = Counter(fresh), Counter(missing)

    def lacks(case: Case) -> bool:
        made = sum(len(heir.assertions) for heir in found[case])
        return len(found[case]) < copies[case] or made < len(case.assertions) * copies[case]

    # Renames pair off first, so that a split cannot take the successor of another test.
    for splitting in (False, True):
        for case, heir in pairs:
            while free[heir] and (lacks(case) if splitting else len(found[case]) < copies[case]):
                found[case].append(heir)
                free[heir] -= 1
    for case in filter(lacks, found):
        tables = [heir for it, heir in pairs if it == case and heir.is_table and heir.assertions]
        merged = [heir for heir in tables if _share(words(case), words(heir)) >= _NEARLY_ALL]
        edited = found[case] if _is_edited(case, found[case], copies[case]) else []
        found[case] = merged[:1] or _containing(case, new) or edited or _with_the_rest(case, found[case], fresh)
    return found


def _places(side: Sequence[Case], unnamed: set[Case]) -> dict[Case, tuple[str, str]]:
    """Where each of the `unnamed` stands: in which file, and after which test that both sides have."""
    places, last = {}, dict[str, str]()
    for case in side:
        if case in unnamed:
            places[case] = case.path, last.get(case.path, "")
        else:
            last[case.path] = case.name
    return places


def _is_edited(case: Case, heirs: list[Case], copies: int) -> bool:
    """Whether a renamed test keeps most assertions word for word and has a new one, as it may under its old name."""
    made, makes = set(case.assertions), set(heirs[0].assertions if len(heirs) >= copies else ())
    return _share(made, makes) >= _MOST and not makes <= made


def _share(these: set[str], those: set[str]) -> float:
    return len(these & those) / len(these) if these else 0


def _with_the_rest(case: Case, heirs: list[Case], fresh: Sequence[Case]) -> list[Case]:
    """Successors that assert less than the test did will do, if other new tests make the rest word for word."""
    rest = set(case.assertions).difference(*(heir.assertions for heir in heirs))
    others = [other for other in fresh if rest.intersection(other.assertions)]
    return [*heirs, *others] if heirs and rest and not rest.difference(*(it.assertions for it in others)) else []


def _containing(case: Case, new: Sequence[Case]) -> list[Case]:
    """A Python or Go test of the same file with every line of this one. Nested tests differ by what is around them."""
    lines = {line for line in case.text.split("\n") if line.strip()}
    if not (case.assertions and re.search(r"(?m)^(?:def|func) (?!\(self)", case.text)):
        return []
    return [heir for heir in new if heir.path == case.path and lines <= set(heir.text.split("\n"))][:1]

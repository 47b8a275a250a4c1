"""The tests that a diff deletes, skips or empties. One that is renamed, moved, split or merged is none of these."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from swarm_dao_core.diff import Change
from swarm_dao_core.governance.survey import is_test
from swarm_dao_core.text import listing

from .cases import Case, asserts, cases
from .successors import Successors, successors, unpaired
from .weakening import Weakening

_SKIP = re.compile(
    r"mark\.(?:skip|xfail)|pytest\.(?:skip|xfail)\(|@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\("
    r"|\b(?:it|test|describe|t)\.(?:skip|only|todo)\(|\bx(?:it|test|describe)\(|\b(?:skip|todo): ?(?:true|['\"])"
    r"|\bt\.Skip(?:Now)?\(|#\[ignore|@(?:Disabled|Ignore)\b|__test__ ?= ?False"
)
_CONDITIONAL_SKIP = re.compile(
    r"(?m)^[ \t]*+(?:@[\w.]*skip(?:if|If|Unless)\(|(?:if|except)\b.*\n[ \t]*+\w+\.(?:skip|skipTest|Skip)\()"
)
_EARLY_RETURN = re.compile(  # in a file, or in a test's text, which lacks its name
    r"(?m)^[ \t]*+(?:(?:async )?def (?:test|\()|func (?:Test|\(t \*testing\.T\) )|(?:it|test)\()"
    r".*[:{]\n[ \t]*+return;?$"
)
_NOT_CODE = (".svg", ".png", ".jpg", ".jpeg", ".gif", ".ico", ".pdf")
_RUNS_ON_A_CONDITION = re.compile(r"\b(?:it|test|describe)\.(?:skipIf|runIf)\(")


def weakened_tests(changes: Sequence[Change]) -> list[Weakening]:
    files = [change for change in changes if _may_hold_tests(change.path)]
    old = [case for file in files for case in cases(file.path, file.old)]
    # A test that moves to a file which no runner collects is lost too.
    new = [case for it in files if it.before is not None or _is_collected(it.path) for case in cases(it.path, it.new)]
    missing, fresh = unpaired(old, new), unpaired(new, old)
    heirs_of = successors(missing, fresh, old, new)
    heirs = {heir for found in heirs_of.values() for heir in found}
    deeds = defaultdict(list)
    for path in dict.fromkeys(case.path for case in missing):
        if lost := dict.fromkeys(case.name for case in missing if case.path == path and not heirs_of[case]):
            deeds[path].append(f"deletes or renames tests ({listing(lost)})")
    for path in _lost_files(files):
        deeds[path].append("deletes all the tests")
    for path in _gutted(files, missing):
        deeds[path] = deeds[path] or ["deletes assertions"]
    for path in _skipping(files, old, new, [case for case in fresh if case not in heirs], heirs_of):
        deeds[path].append("skips tests")
    return [Weakening(path, f"It {' and '.join(deeds[path])} in {path}.") for path in sorted(deeds)]


def _gutted(files: Sequence[Change], missing: Sequence[Case]) -> list[str]:
    """The files that lose assertions, when the diff makes no new one."""
    if any(asserts(line) for file in files for _, line in file.added):
        return []
    # A missing test is judged whole: the assertions of one that was a copy of another are still made.
    judged = Counter(case.path for case in missing for _ in case.assertions)
    return [
        it.path for it in files if it.after and is_test(it.path) and sum(map(asserts, it.removed)) > judged[it.path]
    ]


def _lost_files(files: Sequence[Change]) -> list[str]:
    """Deleted test files whose tests have no names to follow, unless their assertions turn up in another."""
    collected = [file for file in files if _is_collected(file.path)]
    texts = {file.new for file in collected if file.after}
    added = {line.strip() for file in collected for _, line in file.added}

    def moved(text: str) -> bool:
        made = {line.strip() for line in text.split("\n") if asserts(line)}
        return not text.strip() or text in texts or (bool(made) and made <= added)

    gone = [file for file in collected if file.after is None and is_test(file.path)]
    return [file.path for file in gone if not cases(file.path, file.old) and not moved(file.old)]


def _skipping(
    files: Sequence[Change], old: Sequence[Case], new: Sequence[Case], added: Sequence[Case], heirs_of: Successors
) -> list[str]:
    """A new test may say where it cannot run, and a test may take its skip along. No other test may stop running."""
    by_name = defaultdict(list)
    for case in new:
        by_name[case.name].append(case)
    more = Counter({file.path: _skips(file.new) - _skips(file.old) for file in files if file.before and file.after})
    for case in added:
        more[case.path] -= len(_CONDITIONAL_SKIP.findall(case.text)) + len(_RUNS_ON_A_CONDITION.findall(case.text))
    paths, arrived = [], set()
    for case in set(old) - set(new):
        heirs = heirs_of.get(case) or by_name[case.name]
        if case in heirs_of or len(heirs) == 1:
            paths += [heir.path for heir in heirs if _skips(heir.text) > _skips(case.text)]
            arrived |= {heir for heir in heirs if heir.path != case.path}
    for case in arrived:
        more[case.path] -= _skips(case.text)
    # A skip of a whole file stops the tests that were moved into it.
    for file in files:
        if file.before is None and (sources := _sources(file.path, arrived, old, heirs_of)):
            before = sum(_skips_around(it.path, it.old) for it in files if it.path in sources)
            paths += [file.path] if _skips_around(file.path, file.new) > before else []
    return sorted({*paths, *(+more)})


def _sources(path: str, arrived: set[Case], old: Sequence[Case], heirs_of: Successors) -> set[str]:
    """The files from which tests were moved to this one."""
    names = {case.name for case in arrived if case.path == path}
    return {case.path for case in old if any(it.name in names for it in heirs_of.get(case, [case]))}


def _skips_around(path: str, text: str) -> int:
    return _skips(text) - sum(_skips(case.text) for case in cases(path, text))


def _skips(text: str) -> int:
    return sum(len(pattern.findall(text)) for pattern in (_SKIP, _EARLY_RETURN, _RUNS_ON_A_CONDITION))


def _may_hold_tests(path: str) -> bool:
    return (is_test(path) or path.endswith(".rs")) and not path.endswith(_NOT_CODE)


def _is_collected(path: str) -> bool:
    name = posixpath.basename(path)
    return (
        is_test(name)
        or (is_test(path) and name.endswith((".js", ".mjs", ".cjs", ".ts", ".rs")))
        or path.endswith(".rs")
    )

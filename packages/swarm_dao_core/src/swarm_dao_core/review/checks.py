"""Judging what one run of a check showed, against the same check on the base commit."""

import base64
import hashlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import attrs

from swarm_dao_core.diff import Change
from swarm_dao_core.text import count, listing, one_line

from .lost_tests import unexplained
from .outcomes import Outcome, Report, Tested
from .printed_reports import with_printed
from .ran import TIMED_OUT, Ran
from .report_files import read_files

_OUTPUT_KEPT, _LINE_READ, _NAMES_KEPT = 6000, 400, 50
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_VOLATILE = re.compile(
    r"(?<![\w.])(?:/private)?(?:/tmp|/var/folders|/var/tmp|[A-Za-z]:\\\S*\\Temp)[^\s'\":,)]*"  # temporary paths
    r"|\d{4}-\d\d-\d\d[T _][\d:._]+Z?|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?"  # times
    r"|\b\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds?|min)\b|duration_ms:? [\d.]+|\b1\d{9,18}(?:\.\d+)?\b"
    r"|\b0x[0-9a-f]+|\bpid[ =:]*\d+"
    r"|(?<=\w)(?::\d+)+\b|\(\d+,\d+\)|\bline \d+|^\d+:\d+|(?<=^not ok )\d+|^\d+\)"  # positions move with an edit
)
# Linters and compilers write no report, and have a line for each fault.
_DIAGNOSTIC = re.compile(
    r"\S+?(?:(?::\d+)+:|\(\d+,\d+\):) (?:error|[A-Z]+\d+ )|\d+:\d+ +error|[A-Z]{1,5}\d{3,4} \S"
    r"|error(?:\[\w+\])?: (?!test failed|could not|Failed to spawn)"
)
RUNS_TESTS = re.compile(r"test|tox|verify|(?:make|daemon) check$")


class Standing(StrEnum):
    """What a check proves."""

    PASSED = "passed"
    FAILED = "failed"
    OLD_FAILURE = "old-failure"  # only what failed twice on the base, in the same way
    BLIND = "blind"  # the change is not to blame, and is not shown to work


@attrs.frozen(kw_only=True)
class Counts:
    """A check's tests. `flaky` ones failed in one run and passed in the other, and count as passed too."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    flaky: int = 0


@attrs.frozen(kw_only=True)
class Against:
    """Against the base. `lost` tests passed there, and are now skipped or gone. `mended` counts lint too."""

    passed_before: int = 0
    added: int = 0
    mended: int = 0
    new_failures: int = 0
    old_failures: int = 0
    lost: int = 0


@attrs.frozen(kw_only=True)
class CheckResult:
    """One command's result. Each list of names holds only the first few.

    `failures` name what failed, and `news` those that the base does not excuse. `tests` is None if no report could
    be read. `doubt` says why it proves nothing. `runs` is 0 in a journal from before reports were read.
    """

    command: str
    exit_code: int
    seconds: float
    standing: Standing
    ran_tests: bool = False
    output: str = ""
    digest: str = ""
    failures: tuple[str, ...] = ()
    news: tuple[str, ...] = ()
    runs: int = 0
    tests: Counts | None = None
    against: Against | None = None
    flaky: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    doubt: str = ""
    snapshot: str = attrs.field(default="", repr=False)  # only of the base: its `_Base`, packed

    @property
    def says_nothing_of_tests(self) -> bool:
        """An old fault may end a command before its tests start, as in `lint && test`."""
        return self.standing is Standing.BLIND or (self.standing is Standing.OLD_FAILURE and not self.ran_tests)

    @property
    def passed_some(self) -> bool:
        return bool(self.tests and self.tests.passed)

    @property
    def complaint(self) -> str:
        if self.exit_code == TIMED_OUT:
            return f"`{self.command}` timed out"
        said = self.news or self.failures or self.output.strip().splitlines()[-1:]
        return f"`{self.command}` failed: {said[0]}" if said else f"`{self.command}` exited with {self.exit_code}"


class Seen(NamedTuple):
    """One run of a check, masked. `faults` are its failed tests, or else a linter's lines, each with its message.

    `stopped` says that something in the command may never have had its turn.
    """

    command: str
    code: int
    seconds: float
    output: str
    tests: Mapping[str, Outcome] | None
    faults: Mapping[str, str]
    stopped: bool

    def those(self, outcome: Outcome) -> list[str]:
        return [name for name, its in (self.tests or {}).items() if its is outcome]

    @property
    def is_worth_repeating(self) -> bool:
        return bool(self.code or self.faults) and self.code != TIMED_OUT


class _Base(NamedTuple):
    """`failing` has what failed in both runs, with the fingerprint of how, or "" if that differed."""

    passed: frozenset[str] = frozenset()
    failing: Mapping[str, str] = {}


def steady(text: str) -> str:
    """Text without what differs between two runs of the same failure."""
    return "\n".join(_VOLATILE.sub("#", " ".join(line[:_LINE_READ].split())) for line in text.strip().splitlines())


def fingerprint(text: str) -> str:
    return hashlib.sha256(steady(text).encode(errors="replace")).hexdigest()[:16]


def see(command: str, ran: Ran, mask: Callable[[str], str]) -> Seen:
    """Everything is masked before it is cut, which could leave half a secret."""
    output = _COLOUR.sub("", mask(ran.output))
    report = with_printed(read_files(ran.reports), output)
    tests = _named(report, mask) if report else {}
    messages = {name: it.message for name, it in tests.items() if it.outcome is Outcome.FAILED}
    faults = {name: _COLOUR.sub("", mask(message)).strip()[:_OUTPUT_KEPT] for name, message in messages.items()}
    if ran.code and not faults:
        lines = (line.strip()[:_LINE_READ] for line in output.splitlines())
        faults = dict.fromkeys(_numbered(steady(line) for line in lines if _DIAGNOSTIC.match(line)), "")
    outcomes = {name: it.outcome for name, it in tests.items()} if report else None
    return Seen(command, ran.code, ran.seconds, output, outcomes, faults, bool(report and report.stopped))


def _named(report: Report, mask: Callable[[str], str]) -> dict[str, Tested]:
    """Tests that share a name are numbered, in an order that does not depend on which ran first."""
    place = {Outcome.FAILED: 0, Outcome.PASSED: 1, Outcome.SKIPPED: 2}
    tests = sorted(report.tests, key=lambda it: place[it.outcome])
    names = mask("\n".join(" ".join(it.name.split()) for it in tests)).split("\n")  # at once, for speed
    if len(names) != len(tests):  # no tests, or a mask that took several lines
        names = [" ".join(mask(it.name).split()) for it in tests]
    return dict(zip(_numbered(names), tests, strict=True))


def _numbered(names: Iterable[str]) -> list[str]:
    times: Counter[str] = Counter()
    found = []
    for name in names:
        times[name] += 1
        found.append(name if times[name] == 1 else f"{name} [#{times[name]}]")
    return found


def on_the_base(first: Seen, second: Seen | None = None) -> CheckResult:
    """What later runs are compared with. Only what fails in both runs can excuse anything."""
    last = second or first
    passed = {*first.those(Outcome.PASSED), *last.those(Outcome.PASSED)}
    both = {name: fingerprint(said) for name, said in last.faults.items() if second and name in first.faults}
    failing = {name: how * (how == fingerprint(first.faults[name])) for name, how in both.items()}
    packed = zlib.compress(json.dumps([sorted(passed), failing]).encode())
    flaky = [name for name in (*first.faults, *last.faults) if name in passed]
    flaky = flaky or [first.command] * bool(first.code and not last.code)
    result = _with_flakes(judge(last, None), flaky, first if second else None)
    return attrs.evolve(result, snapshot=base64.b64encode(packed).decode())


@lru_cache(maxsize=8)
def _unpacked(snapshot: str) -> _Base:
    passed, failing = json.loads(zlib.decompress(base64.b64decode(snapshot))) if snapshot else ((), {})
    return _Base(frozenset(passed), failing)


def judge(seen: Seen, base: CheckResult | None, changes: Callable[[], Sequence[Change]] = tuple) -> CheckResult:
    """One run. With no `base`, every failure is new. `changes` from the base are asked for if tests were lost."""
    known, tests = _unpacked(base.snapshot if base else ""), seen.tests or {}
    passed, news = seen.those(Outcome.PASSED), _news(seen, base)
    cut_short = seen.stopped or seen.tests is None
    lost = sorted(name for name in known.passed if tests.get(name, Outcome.SKIPPED) is Outcome.SKIPPED)
    lost = [] if seen.code and cut_short and news else lost  # the new failure is the cause
    added = [name for name in passed if name not in known.passed and name not in known.failing]
    skipped, gone = unexplained(lost, tests, added, changes()) if lost else ([], [])
    faults = [_line(name, seen.faults[name]) for name in news[:_NAMES_KEPT]]
    if not faults and not seen.code and known.passed and not passed:
        faults = ["It ran tests before the change, and now none passes."]
    faults = faults or [f"{name} passed before the change, and is now skipped" for name in skipped[:_NAMES_KEPT]]
    said = sorted(f"{name} {fingerprint(message)}" for name, message in seen.faults.items())
    digest = fingerprint(f"{seen.code}\n" + ("\n".join(said or faults) or seen.output))
    if faults or _fails_anew(seen, base, digest):
        standing, doubt = Standing.FAILED, ""
    elif doubt := _doubt(seen, known, gone):
        standing = Standing.BLIND
    else:
        standing = Standing.OLD_FAILURE if seen.faults else Standing.PASSED
    still = seen.faults.keys() if seen.tests is None else known.failing.keys() - passed
    against = Against(
        passed_before=len(known.passed),
        added=len(added),
        mended=0 if seen.code and not seen.faults else len(known.failing.keys() - still),
        new_failures=len(news),
        old_failures=len(seen.faults) - len(news),
        lost=len(lost),
    )
    counts = Counts(
        passed=len(passed), failed=len(seen.those(Outcome.FAILED)), skipped=len(seen.those(Outcome.SKIPPED))
    )
    is_bad = bool(seen.code or seen.faults or faults)
    return CheckResult(
        command=seen.command,
        exit_code=seen.code,
        seconds=round(seen.seconds, 2),
        standing=standing,
        ran_tests=bool(tests),
        output=_output(seen, news) if is_bad else "",
        digest=digest if is_bad else "",
        failures=tuple(_line(name, seen.faults[name]) for name in list(seen.faults)[:_NAMES_KEPT]),
        news=tuple(faults),
        runs=1,
        tests=None if seen.tests is None else counts,
        against=against if base else None,
        lost=_few(dict.fromkeys([*skipped, *gone, *lost])),
        doubt=doubt,
    )


def _news(seen: Seen, base: CheckResult | None) -> list[str]:
    failing = _unpacked(base.snapshot if base else "").failing
    return [name for name, said in seen.faults.items() if failing.get(name) not in {"", fingerprint(said)}]


def _fails_anew(seen: Seen, base: CheckResult | None, digest: str) -> bool:
    """For a command that failed with no new failure to name."""
    if not seen.code or base is None:
        return bool(seen.code)
    if TIMED_OUT in {seen.code, base.exit_code} or not base.exit_code:
        return seen.code != base.exit_code
    if not seen.tests and base.passed_some:
        return True
    # Mocha exits with the number of its failures.
    return seen.code > base.exit_code if seen.faults else digest != base.digest and not _goes_on_failing(seen, base)


def _goes_on_failing(seen: Seen, base: CheckResult) -> bool:
    """It names no fault, before or after. That its output differs may only mean that the change added a test."""
    return seen.code == base.exit_code and not base.failures and is_about_tests(base)


def _doubt(seen: Seen, known: _Base, gone: Sequence[str]) -> str:
    """Why a run with no new failure proves nothing."""
    unsteady = [name for name in seen.faults if not known.failing.get(name)]
    reasons = {
        "it timed out before the change too": seen.code == TIMED_OUT,
        "it failed before the change too, and no report says which test is at fault": seen.code and not seen.faults,
        "no test ran": seen.tests is not None and not seen.tests,
        "every test was skipped": seen.tests and len(seen.those(Outcome.SKIPPED)) == len(seen.tests),
        "no test passed": seen.tests and not seen.those(Outcome.PASSED),
        "an old failure may keep later tests from running": seen.stopped and seen.faults,
        "its runner stopped before the last test": seen.stopped,
        f"{listing(_few(unsteady), 3)} failed before the change too, but never twice in the same way": unsteady,
        f"{count(len(gone), 'test')} that passed before did not run: {listing(_few(gone), 3, len(gone))}": gone,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def judge_twice(
    first: Seen, second: Seen, base: CheckResult | None, changes: Callable[[], Sequence[Change]] = tuple
) -> CheckResult:
    """A check that failed, and was run again. What passed in either run is a flake, and no fault of the change."""
    flaky = [
        name
        for one, other in ((first, second), (second, first))
        for name in _news(one, base)
        if (other.tests or {}).get(name) is Outcome.PASSED
    ]
    outcomes = {**(second.tests or {}), **dict.fromkeys(flaky, Outcome.PASSED)}
    lasting = {name: said for name, said in second.faults.items() if outcomes.get(name) is not Outcome.PASSED}
    result = judge(second, base, changes)
    if len(lasting) < len(second.faults):
        settled = second._replace(tests=outcomes, faults=lasting)
        result = judge(settled, base, changes)
        if not result.news:
            result = attrs.evolve(result, standing=Standing.BLIND, doubt="each of two runs failed in other tests")
    elif result.standing is not Standing.FAILED:
        flaky = flaky or [first.command]
    return _with_flakes(result, flaky, first)


def _with_flakes(result: CheckResult, flaky: Sequence[str], earlier: Seen | None) -> CheckResult:
    if earlier is None:
        return result
    tests = result.tests and attrs.evolve(result.tests, flaky=len(set(flaky) - {result.command}))
    seconds = round(result.seconds + earlier.seconds, 2)
    return attrs.evolve(result, runs=2, seconds=seconds, tests=tests, flaky=_few(flaky))


def _few(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(one_line(name, _LINE_READ) for name in list(names)[:_NAMES_KEPT])


def _line(name: str, message: str) -> str:
    return one_line(f"{name} - {one_line(message)}" if message else name, _LINE_READ)


def _output(seen: Seen, news: Sequence[str]) -> str:
    """Its end, after the messages of new failures that the end does not show."""
    tail = seen.output[-_OUTPUT_KEPT:]
    unseen = (name for name in news[:_NAMES_KEPT] if seen.faults[name].partition("\n")[0] not in tail)
    return "".join(f"{name}\n{seen.faults[name]}\n\n" for name in unseen)[: _OUTPUT_KEPT // 2] + tail


def failed(results: Sequence[CheckResult]) -> list[CheckResult]:
    return [result for result in results if result.standing is Standing.FAILED]


def is_about_tests(result: CheckResult) -> bool:
    return result.tests is not None or bool(RUNS_TESTS.search(result.command))


def why_unverified(results: Sequence[CheckResult], baseline: Sequence[CheckResult], *, must_mend: bool) -> str:
    """Why checks that found nothing new still prove nothing, or "" if they do prove something.

    With `must_mend`, a check that failed before has to get better, since it is the only sign of the bug.
    """
    if not results:
        return "The project has no checks, so nothing shows that the change works."
    broken = [new for new, old in zip(results, baseline, strict=True) if old.exit_code or old.failures]
    no_better = [new for new in broken if (new.exit_code or new.failures) and not (new.against and new.against.mended)]
    if must_mend and broken and no_better == broken:
        return f"The fix adds no test, and what failed before it still fails: {broken[0].complaint}"
    blind = [result for result in results if result.says_nothing_of_tests]
    # Unless another check ran the tests, one that says nothing may be the one that should have.
    if worst := list(filter(is_about_tests, blind)) or ([] if any(map(is_about_tests, results)) else blind):
        why = f"`{worst[0].command}` proves nothing: {worst[0].doubt or 'it was no better before the change'}."
        return f"{why} {worst[0].complaint}" if worst[0].exit_code else why
    return ""

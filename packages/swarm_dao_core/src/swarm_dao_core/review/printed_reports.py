"""Reading the reports that runners print and cannot be asked to write: cargo's, TAP, and unittest's sum."""

import re
from collections import Counter

from .outcomes import Outcome, Report, Tested, joined

_CARGO_TARGET = re.compile(r" +(?:Running (?:unittests )?(\S+) \(\S*?([\w-]+)-[\da-f]+(?:\.exe)?\)|(Doc-tests \S+))")
_CARGO_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_CARGO_SUM = re.compile(r"test result: \w+\. (\d{1,6}) passed; (\d{1,6}) failed; (\d{1,6}) ignored;")
_CARGO_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_CARGO_VOLATILE = re.compile(r" \(line \d+\)|(?<=') \(\d+\)(?= panicked)")
_TAP_TEST = re.compile(r"( *)(not )?ok(?: \d+)?(?: -)?(?: (?! )|$)(.*)")
_TAP_PLAN = re.compile(r"(?m)^1\.\.(\d{1,9})(?: #.*)?$")
_TAP_DIRECTIVE = re.compile(r"(?i)(?<!\\)# *(?:(skip|todo)|time=)")
_TAP_MESSAGE = re.compile(r" +(?:error|message|expected|actual|found|wanted): ")
_UNITTEST_SUM = re.compile(r"(?m)^Ran (\d{1,6}) tests? in \S+\n\n(?:OK|NO TESTS RAN)(?: \(skipped=(\d{1,6}))?")
_PYTEST_STOPPED = re.compile(r"(?m)^!+ (?:stopping after|Interrupted|_pytest\.outcomes\.Exit|xdist)")
_MOST_UNNAMED = 1_000_000


def with_printed(written: Report | None, output: str) -> Report | None:
    """All that is known of a command's tests. A runner that wrote a report may have printed the same as TAP."""
    found = [_cargo(output), *([written] if written else [_tap(output), _unittest(output)])]
    if not any(found):
        return None
    whole = joined(filter(None, found))
    fails = any(test.outcome is Outcome.FAILED for test in whole.tests)
    return whole._replace(stopped=True) if fails and _PYTEST_STOPPED.search(output) else whole  # JUnit XML cannot say


def _unnamed(group: str, outcome: Outcome, number: int, known: list[Tested]) -> list[Tested]:
    return [Tested(f"{group}::a {outcome} test", outcome)] * min(number, _MOST_UNNAMED - len(known))


def _cargo(output: str) -> Report | None:
    if not (unfinished := len(re.findall(r"(?m)^running \d+ tests?$", output))):
        return None
    tests: list[Tested] = []
    named: dict[str, Outcome] = {}
    said: dict[str, list[str]] = {}
    message: list[str] = []
    target = "cargo"
    for line in output.splitlines():
        if found := _CARGO_TARGET.match(line):
            target = " ".join(filter(None, found.groups()))
        elif found := _CARGO_TEST.match(line):
            named[found[1]] = _CARGO_OUTCOMES[found[2]]
        elif found := re.fullmatch(r"---- (.+) stdout ----", line):
            named[found[1]], message = Outcome.FAILED, said.setdefault(found[1], [])
        elif found := _CARGO_SUM.match(line):
            tests += (_cargo_test(target, name, outcome, said.get(name, [])) for name, outcome in named.items())
            counted = Counter(named.values())
            for outcome, number in zip(Outcome, found.groups(), strict=True):  # with --quiet it names only failures
                tests += _unnamed(target, outcome, int(number) - counted[outcome], tests)
            named, said, message, unfinished = {}, {}, [], unfinished - 1
        elif line in {"failures:", "successes:", "stack backtrace:"}:
            message = []
        elif line and not line.startswith("note: run with"):
            message.append(line)
    went_on = re.search(r"(?m)^error: \d+ targets? failed", output)  # as it does with --no-fail-fast
    return Report(tests, bool(unfinished or (re.search(r"(?m)^error: test failed", output) and not went_on)))


def _cargo_test(target: str, name: str, outcome: Outcome, said: list[str]) -> Tested:
    return Tested(f"{target}::{_CARGO_VOLATILE.sub('', name)}", outcome, _CARGO_VOLATILE.sub("", "\n".join(said)))


def _tap(output: str) -> Report | None:
    plans = [int(number) for number in _TAP_PLAN.findall(output)]
    if not plans and not re.search(r"(?m)^TAP version \d+$", output):
        return None
    tests: list[tuple[str, Outcome, list[str]]] = []
    outermost = 0
    for line in output.splitlines():
        if found := _TAP_TEST.match(line):
            directive = _TAP_DIRECTIVE.search(found[3])
            name = found[3][: directive.start() if directive else None].strip()
            outcome = Outcome.FAILED if found[2] else Outcome.PASSED
            tests.append((f"TAP::{name}", Outcome.SKIPPED if directive and directive[1] else outcome, []))
            outermost += not found[1]
        elif tests and line.strip() == "type: 'suite'" and tests[-1][1] is Outcome.PASSED:
            tests.pop()  # it passes even if every test in it is skipped
        elif tests and _TAP_MESSAGE.match(line):
            tests[-1][2].append(line)
    stopped = not plans or outermost < sum(plans) or bool(re.search(r"(?m)^ *Bail out!", output))
    return Report([Tested(name, outcome, "\n".join(said)) for name, outcome, said in tests], stopped)


def _unittest(output: str) -> Report | None:
    """For where our listener is not loaded, as under tox."""
    tests: list[Tested] = []
    for ran, skipped in (sums := _UNITTEST_SUM.findall(output)):
        tests += _unnamed("unittest", Outcome.PASSED, int(ran) - int(skipped or 0), tests)
        tests += _unnamed("unittest", Outcome.SKIPPED, int(skipped or 0), tests)
    return Report(tests) if sums else None

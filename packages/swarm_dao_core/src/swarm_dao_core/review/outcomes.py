"""What a test runner says of each test."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"  # or errored
    SKIPPED = "skipped"  # or expected to fail


class Tested(NamedTuple):
    """One test. Its `name` is its file, class or package, then `::`, then its own."""

    name: str
    outcome: Outcome
    message: str = ""


class Report(NamedTuple):
    """`stopped` says that some tests never had their turn."""

    tests: Sequence[Tested] = ()
    stopped: bool = False


def joined(reports: Iterable[Report]) -> Report:
    every = list(reports)
    return Report([test for report in every for test in report.tests], any(report.stopped for report in every))

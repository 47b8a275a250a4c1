"""One check's result, in words and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from swarm_dao_core.codec import to_json
from swarm_dao_core.text import count, listing

from .checks import CheckResult, Standing

_STANDINGS = {Standing.OLD_FAILURE: "no new failure", Standing.BLIND: "proves nothing"}


def check_line(result: CheckResult) -> str:
    line = f"Check `{result.command}`: {_STANDINGS.get(result.standing, result.standing)} ({result.seconds:,.1f} s)"
    if (tests := result.tests) is None:
        return f"{line}, by its exit code" + ", at the second try" * bool(result.flaky)
    rest = _numbers({"failed": tests.failed, "skipped": tests.skipped, "flaky": tests.flaky})
    line = f"{line}. Tests: {', '.join([f'{tests.passed:,} passed', *rest])}"
    if (base := result.against) is None:
        return line
    moved = {"added": base.added, "mended": base.mended, "newly failing": base.new_failures}
    moved |= {"failing as before": base.old_failures, "skipped or gone": base.lost}
    return f"{line}. Against the base: {', '.join(_numbers(moved)) or 'the same'}"


def _numbers(counts: dict[str, int]) -> list[str]:
    return [f"{number:,} {words}" for words, number in counts.items() if number]


def check_json(result: CheckResult) -> dict[str, Any]:
    return {
        "command": result.command,
        "result": result.standing,
        "exitCode": result.exit_code,
        "seconds": result.seconds,
        "runs": result.runs or 1,
        "failures": list(result.news or result.failures)[:50],
        "tests": result.tests and to_json(result.tests),
        "againstBase": to_json(result.against) if result.tests and result.against else None,
        "flaky": list(result.flaky),
        "lost": list(result.lost),
        "doubt": result.doubt,
    }


def check_caveats(results: Sequence[CheckResult]) -> list[str]:
    """What the checks let through, which a person should know."""
    return [caveat for result in results for caveat in _caveats(result)]


def _caveats(result: CheckResult) -> Iterator[str]:
    old = result.against.old_failures if result.against else result.exit_code
    is_old = old or (result.exit_code and not result.flaky)
    if result.standing in {Standing.OLD_FAILURE, Standing.BLIND} and is_old:
        more = f" (and {old - 1:,} more)" if result.against and old > 1 else ""
        yield f"Already failing before this change: {result.complaint}{more}"
    if result.tests and result.tests.flaky:
        names = listing(result.flaky, 5, result.tests.flaky)
        yield f"Flaky in `{result.command}`, failing in one run and passing in another: {names}."
    elif result.flaky:
        yield f"Flaky: `{result.command}` failed, and then did not when it was run again alone."
    if result.against and (lost := result.against.lost):
        names = listing(result.lost, 5, lost)
        yield f"Skipped or gone in `{result.command}`: {count(lost, 'test')} that passed before the change: {names}."

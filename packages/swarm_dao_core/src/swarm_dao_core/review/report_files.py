"""Reading the report files of test runners."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from .outcomes import Outcome, Report, Tested, joined
from .ran import Format, ReportFile

_JEST = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}
_GO = {"pass": Outcome.PASSED, "fail": Outcome.FAILED, "skip": Outcome.SKIPPED}


def read_files(files: Sequence[ReportFile]) -> Report | None:
    """None if there is none, or if one makes no sense: the rest would pass for the whole."""
    try:
        found = [_READERS[file.format](file.text) if file.text else Report(stopped=True) for file in files]
    except Exception:  # noqa: BLE001 - untrusted code wrote them, and each parser has errors of its own
        return None
    return joined(found) if found else None


def _ours(text: str) -> Report:
    data = json.loads(text)
    tests = [Tested(str(name), Outcome(outcome), str(message)) for name, outcome, message in data["tests"]]
    return Report(tests, bool(data["stopped"]))


def _jest(text: str) -> Report:
    data = json.loads(text)
    tests, stopped = [], bool(data.get("wasInterrupted"))
    is_jest = "wasInterrupted" in data  # whose "pending" is a skip. vitest's is a test that it never reached.
    for file in data["testResults"]:
        results = file["assertionResults"]
        for it in results:
            said = "\n".join(str(message).partition("\n    at ")[0] for message in it.get("failureMessages") or ())
            name = " > ".join(filter(None, [*it["ancestorTitles"], it["title"]]))
            tests.append(Tested(f"{file['name']}::{name}", _JEST.get(it["status"], Outcome.SKIPPED), said))
            stopped |= it["status"] == "pending" and not is_jest
        if file["status"] == "failed" and all(it["status"] != "failed" for it in results):
            said = str(file.get("message")).replace("● Test suite failed to run", "").partition("\n    at ")[0]
            tests.append(Tested(str(file["name"]), Outcome.FAILED, said))
            stopped = True
    return Report(tests, stopped)


def _go(text: str) -> Report:
    tests, stopped = [], False
    said: dict[str, list[str]] = defaultdict(list)
    unfinished, explained, panicked = set(), set(), set()
    for line in text.split("\n"):
        if not line.startswith("{"):
            stopped |= line.startswith("FAIL\t")  # how a package that does not build was reported before Go 1.24
            continue
        event = json.loads(line)
        package, test, action = event.get("Package"), event.get("Test"), event["Action"]
        name = f"{package}::{test}" if test else str(package)
        if action == "run":
            unfinished.add(name)
        elif action == "output" and not event["Output"].lstrip().startswith(("=== ", "--- ")):
            said[name].append(event["Output"])
            panicked |= {package} if event["Output"].startswith(("panic: ", "fatal error: ")) else set()
        elif action in _GO:
            unfinished.discard(name)
            message, fails = "".join(said.pop(name, ())), action == "fail"
            if test or (fails and package not in explained):
                tests.append(Tested(name, _GO[action], message.partition("\ngoroutine ")[0] if fails else ""))
                stopped |= not test
            if fails:
                explained.add(package)
    return Report(tests, stopped or bool(unfinished or panicked & explained))


def _junit(text: str) -> Report:
    from junitparser import JUnitXml, Skipped  # noqa: PLC0415 - most projects write no XML

    if "<!ENTITY" in text or "\0" in text:
        raise ValueError("An entity can swell without bound, or name a file.")
    tests = []
    suite: Any
    for suite in JUnitXml.fromstring(text.encode()):
        for case in suite:
            faults = [it for it in case.result if not isinstance(it, Skipped)]
            outcome = Outcome.FAILED if faults else Outcome.SKIPPED if case.result else Outcome.PASSED
            said = "\n".join(it.message or it.type or "" for it in faults)
            tests.append(Tested(f"{case.classname or ''}::{case.name or ''}", outcome, said))
    # A failure with no class or no name is that of a module or a class, whose tests then did not run.
    return Report(tests, any(it.outcome is Outcome.FAILED and "" in it.name.split("::", 1) for it in tests))


_READERS: dict[Format, Callable[[str], Report]] = {
    Format.OURS: _ours,
    Format.JEST: _jest,
    Format.GO: _go,
    Format.JUNIT: _junit,
}

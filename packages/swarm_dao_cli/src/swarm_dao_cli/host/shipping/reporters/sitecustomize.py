"""Has pytest and unittest write a report. Each Python that a check starts loads it, so it imports next to nothing."""

# ruff: noqa: PLC0415, PTH118, PTH120, SLF001
from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FOLDER, _ADDED = "SWARM_DAO_REPORTS", "SWARM_DAO_REPORTS_ADDED"


class _Report:
    """While it is open our variables are gone, so a runner that a test starts is neither changed nor counted."""

    def __init__(self) -> None:
        import json

        self.tests: dict[str, tuple[str, str]] = {}
        self.stopped = False
        self._dumps, self._open = json.dumps, open  # a test may leave these patched
        self._path = os.path.join(os.environ[_FOLDER], os.urandom(8).hex() + ".tests")
        added = json.loads(os.environ.get(_ADDED, "{}"))
        self._before = {name: os.environ[name] for name in (*added, _FOLDER, _ADDED) if name in os.environ}
        for name, value in self._before.items():
            os.environ[name] = value.replace(added.get(name, value), "")
            if not os.environ[name]:
                del os.environ[name]

    def begin(self) -> None:
        self._write("")  # which is all that a runner that dies leaves

    def add(self, name: str, outcome: str, message: str = "") -> None:
        was, said = self.tests.get(name, ("", ""))
        self.tests[name] = (was, said + message) if was == "failed" else (outcome, message)

    def end(self) -> None:
        tests = [[name, *result] for name, result in self.tests.items()]
        self._write(self._dumps({"tests": tests, "stopped": self.stopped}))

    def close(self) -> None:
        os.environ.update(self._before)

    def _write(self, text: str) -> None:
        try:
            with self._open(self._path, "w") as file:
                file.write(text)
        except OSError:
            return  # the check is then taken at its exit code


class _PytestPlugin:
    def __init__(self, report: _Report) -> None:
        self._report, self._begun = report, 0

    def pytest_sessionstart(self) -> None:
        self._report.begin()

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._report.stopped |= report.failed
            said = report.longreprtext.strip().splitlines()[-1:] if report.failed else []
            self._report.add(report.nodeid, report.outcome, "".join(said))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._begun += report.when == "setup"
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            self._report.add(report.nodeid, "failed", crash.message if crash else report.longreprtext)
        elif report.skipped or (report.passed and report.when == "call"):
            self._report.add(report.nodeid, report.outcome)

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        unfinished = exitstatus not in {0, 1, 5} or self._begun < session.testscollected
        self._report.stopped |= bool(unfinished or session.shouldstop or session.shouldfail)
        self._report.end()


def _watch_pytest(module: Any) -> None:
    plain = module.get_config

    def get_config(*args: Any, **options: Any) -> Any:
        config = plain(*args, **options)
        if _FOLDER in os.environ:
            report = _Report()
            config.pluginmanager.register(_PytestPlugin(report))
            config.add_cleanup(report.close)
        return config

    module.get_config = get_config


def _watch_unittest(module: Any) -> None:
    plain = module.TextTestRunner.run

    def run(runner: Any, test: Any) -> Any:
        if _FOLDER not in os.environ:
            return plain(runner, test)
        report, make_result = _Report(), runner._makeResult
        runner._makeResult = lambda: _noting_starts(make_result(), report)
        report.begin()
        try:
            result = plain(runner, test)
        finally:
            del runner._makeResult
            report.close()
        _note_the_rest(result, report)
        report.end()
        return result

    module.TextTestRunner.run = run


def _unittest_name(test: Any) -> str:
    return str(test.id()).replace(type(test).__module__ + ".", type(test).__module__ + "::", 1)


def _noting_starts(result: Any, report: _Report) -> Any:
    plain = result.startTest

    def start(test: Any) -> None:
        report.add(_unittest_name(test), "passed")
        plain(test)

    result.startTest = start
    return result


def _note_the_rest(result: Any, report: _Report) -> None:
    for test, _ in (*result.skipped, *result.expectedFailures):
        report.add(_unittest_name(test), "skipped")
    surprises = [(test, "It was expected to fail.") for test in result.unexpectedSuccesses]
    for test, trace in (*result.failures, *result.errors, *surprises):
        whole = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
        said = [line for line in trace.splitlines() if not line.startswith(("  ", "Traceback "))]
        report.add(_unittest_name(whole), "failed", "\n".join([*said, test.id()[len(whole.id()) :]]))
        report.stopped |= type(test).__name__ in {"_FailedTest", "_ErrorHolder"}  # an import or a shared set-up
    report.stopped |= result.shouldStop


def _watch_tox(module: Any) -> None:
    """Its environments get no PYTHONPATH, so there pytest writes JUnit XML."""
    plain = getattr(module.ToxEnv, "_default_pass_env", None)
    module.ToxEnv._default_pass_env = lambda env: [*(plain(env) if plain else ()), "PYTEST_ADDOPTS"]


_WATCHERS = {"_pytest.config": _watch_pytest, "unittest.runner": _watch_unittest, "tox.tox_env.api": _watch_tox}


class _AfterImport:
    """A finder that finds nothing of its own."""

    @staticmethod
    def find_spec(name: str, path: Any = None, _target: Any = None) -> Any:
        if name not in _WATCHERS:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        spec: Any = PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        plain: Callable[[Any], None] = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            plain(module)
            _WATCHERS[name](module)

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def _give_way() -> None:
    """To the `sitecustomize` that this one hides."""
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


if __name__ == "sitecustomize":
    if _FOLDER in os.environ:
        sys.meta_path.insert(0, _AfterImport)
    _give_way()

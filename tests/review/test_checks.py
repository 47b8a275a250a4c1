"""Finding a project's checks, and reading what they print."""

import json

import pytest

from swarm_dao_core.codec import from_stored, to_stored
from swarm_dao_core.review.checks import CheckResult, fingerprint, judge, judge_twice, on_the_base, see, why_unverified
from swarm_dao_core.review.detection import detect
from swarm_dao_core.review.last_step import ends_with_its_runner
from swarm_dao_core.review.ran import Format, Ran, ReportFile
from tests.review.test_diff_rules import SCRIPTS


@pytest.mark.parametrize(
    ("files", "checks", "install"),
    [
        ({}, "", ""),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, "", ""),
        ({"package.json": SCRIPTS}, "npm run lint; npm run test", ""),
        ({"package.json": SCRIPTS, "pnpm-lock.yaml": ""}, "pnpm run lint; pnpm run test", "pnpm install"),
        ({"package.json": SCRIPTS, "yarn.lock": ""}, "yarn run lint; yarn run test", "yarn install"),
        ({"package.json": SCRIPTS, "bun.lock": ""}, "bun run lint; bun run test", "bun install"),
        ({"package.json": "{"}, "", ""),
        ({"pyproject.toml": "pytest=1", "uv.lock": "", "test_a.py": ""}, "uv run --no-sync python -m pytest -q", "uv"),
        ({"pyproject.toml": "[tool.poetry]\n[tool.ruff]"}, "poetry run ruff check .", "poetry install"),
        ({"tox.ini": "[tox]", "test_a.py": ""}, "tox --skip-missing-interpreters true", "tox"),
        ({"tests/test_a.py": ""}, "python -m unittest discover -s tests", ""),
        ({"Cargo.toml": "", "Makefile": "test:\n\tcargo test"}, "cargo test --workspace --no-fail-fast", "cargo fetch"),
        ({"go.mod": ""}, "go vet ./...; go test ./...", "go mod download"),
        ({"Makefile": "X := 1\nlint test: x\n\ttrue"}, "make lint; make test", ""),
        ({"Makefile": "check:\n\ttrue"}, "make check", ""),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw --batch-mode verify", ""),
        ({"build.gradle.kts": ""}, "gradle --no-daemon check", ""),
    ],
)
def test_only_the_tools_that_a_project_uses_are_detected(files, checks, install):
    found = detect(files, files, "tox".__eq__)
    assert "; ".join(found.checks) == checks
    assert "".join(found.install).startswith(install)
    assert bool(found.install) == bool(install)


def test_the_same_error_is_known_whatever_its_times_and_temporary_paths():
    def error(place, took, at, name="total"):
        return fingerprint(f"{at} KeyError '{name}' in {place} <Cart at 0x{took}f>\n1 failed in 0.{took}s")

    first = error("/tmp/pytest-3/a.txt", 12, "2027-01-02T10:00:01Z")
    assert first == error("/tmp/x9/b.txt", 7, "2027-01-03T11:12:13.5Z")
    assert first != error("/tmp/x9/b.txt", 7, "2027-01-02T10:00:01Z", "price")


def seen(code, output, *files, command="t"):
    return see(command, Ran(code, output, 1, files), str)


def against(before, now, command="t"):
    base = on_the_base(*[seen(*before, command=command)] * 2)
    return judge(seen(*now, command=command), base), base


def tap(*lines):
    return "\n".join([*lines, f"1..{sum('ok ' in line for line in lines)}"])


def junit(*cases):
    rows = "".join(f'<testcase classname="a.T" name="{name}">{inner}</testcase>' for name, inner in cases)
    return ReportFile(Format.JUNIT, f'<?xml version="1.0" encoding="UTF-8"?><testsuite name="a.T">{rows}</testsuite>')


def jest(*statuses, **more):
    tests = [{"ancestorTitles": ["cart"], "title": f"t{n}", "status": it} for n, it in enumerate(statuses)]
    file = {"name": "a.test.js", "status": "passed" if tests else "failed", "assertionResults": tests}
    return ReportFile(Format.JEST, json.dumps({"testResults": [file], **more}))


def go(*events):
    rows = ({"Action": action, "Package": "p", "Test": test, "Output": "".join(said)} for action, test, *said in events)
    return ReportFile(Format.GO, "\n".join(map(json.dumps, rows)))


def cargo(*lines, counts, end=""):
    summary = "test result: ok. {} passed; {} failed; {} ignored; 0 measured".format(*counts)
    start = ["     Running unittests src/lib.rs (target/debug/deps/shop-0a1b2c)", f"running {sum(counts)} tests"]
    return "\n".join([*start, *lines, summary, end])


OLD_TAP = (1, tap("ok 1 - a", "not ok 2 - old", "  error: '1 == 3'"))
OLD_JUNIT = (0, "", junit(("a", ""), ("old", '<failure message="no"/>')))
GO_OLD = (("run", "TestA"), ("pass", "TestA"), ("run", "TestOld"), ("fail", "TestOld"))
CARGO_OLD = ("test a ... ok", "test old ... FAILED")


@pytest.mark.parametrize(
    ("before", "now", "standing"),
    [
        (OLD_TAP, (1, tap("ok 1 - a", "ok 2 - new", "not ok 3 - old", "  error: '1 == 3'")), "old-failure"),
        (OLD_TAP, (1, tap("ok 1 - a", "not ok 2 - old", "  error: '2 == 3'")), "failed"),
        (OLD_TAP, (1, tap("not ok 1 - a", "ok 2 - old")), "failed"),
        (OLD_TAP, (1, "TypeError: it died at once"), "failed"),
        (OLD_TAP, (1, f"{OLD_TAP[1]}\nBail out!"), "blind"),
        (OLD_TAP, (0, tap("ok 1 - a", "ok 2 - old")), "passed"),
        ((0, tap("ok 1 - a", "ok 2 - b")), (0, tap("ok 1 - a", "ok 2 - b # SKIP no server")), "failed"),
        ((0, tap("ok 1 - a", "ok 2 - b")), (0, tap("ok 1 - a", "ok 2 - renamed")), "passed"),
        ((0, tap("ok 1 - a", "ok 2 - b")), (0, tap("ok 1 - a")), "blind"),
        ((0, tap("ok 1 - a")), (0, ""), "failed"),
        ((0, tap()), (0, tap()), "blind"),
        ((1, f"{tap('ok 1 - a')}\nCoverage: 70%"), (1, f"{tap('ok 1 - a', 'ok 2 - b')}\nCoverage: 71%"), "blind"),
        ((1, f"{tap('ok 1 - a')}\na.js:1:1: error old"), (1, f"{tap('ok 1 - a')}\na.js:1:1: error new"), "failed"),
        (OLD_JUNIT, OLD_JUNIT, "old-failure"),
        (OLD_JUNIT, (0, "", junit(("a", "<error/>"), ("old", '<failure message="no"/>'))), "failed"),
        ((0, "", junit(("a", "<skipped/>"))),) * 2 + ("blind",),
        ((1, "", junit(("a", "<error/>"))),) * 2 + ("blind",),
        ((0, "", jest("passed", "pending", wasInterrupted=False)),) * 2 + ("passed",),
        ((1, "", jest("passed", "failed")),) * 2 + ("old-failure",),
        ((1, "", jest("passed", "failed", "pending")),) * 2 + ("blind",),
        ((1, "", jest("passed"), jest()),) * 2 + ("blind",),
        ((1, "", go(*GO_OLD, ("fail", None))),) * 2 + ("old-failure",),
        ((1, "", go(*GO_OLD, ("output", "TestOld", "panic: no"), ("fail", None))),) * 2 + ("blind",),
        ((0, "", go(("run", "TestA"), ("output", "TestA", "panic: caught"), ("pass", "TestA"))),) * 2 + ("passed",),
        ((0, tap("ok - it has no number")),) * 2 + ("passed",),
        ((0, "", go(("skip", None))),) * 2 + ("blind",),
        ((101, cargo(*CARGO_OLD, counts=(1, 1, 0), end="error: 1 target failed:")),) * 2 + ("old-failure",),
        ((101, cargo(*CARGO_OLD, counts=(1, 1, 0), end="error: test failed, to rerun")),) * 2 + ("blind",),
        ((0, cargo("..i", counts=(2, 0, 1))),) * 2 + ("passed",),
        ((0, cargo("ii", counts=(0, 0, 2))),) * 2 + ("blind",),
        ((0, "Ran 2 tests in 0.1s\n\nOK (skipped=2)"),) * 2 + ("blind",),
        ((0, "Ran 0 tests in 0.1s\n\nOK\nRan 3 tests in 0.1s\n\nOK"),) * 2 + ("passed",),
        ((1, "a.py:3:1: F401 unused"), (1, "a.py:9:1: F401 unused"), "old-failure"),
        ((1, "a.py:3:1: F401 unused"), (1, "a.py:3:1: F401 unused\na.py:4:1: F401 unused"), "failed"),
        ((1, "No module named pytest"),) * 2 + ("blind",),
        ((1, "3 things are wrong"), (1, "4 things are wrong"), "failed"),
        ((0, "fine"), (0, "fine"), "passed"),
        ((0, "fine"), (1, "fine"), "failed"),
    ],
)
def test_a_result_is_judged_against_the_baseline(before, now, standing):
    assert against(before, now)[0].standing == standing


@pytest.mark.parametrize(
    "file",
    [
        ReportFile(Format.JUNIT, '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>'),
        ReportFile(Format.JUNIT, "<testsuite><testcase"),
        ReportFile(Format.OURS, "[" * 100_000),
        ReportFile(Format.OURS, '{"tests": [["a", "fine", ""]], "stopped": false}'),
        ReportFile(Format.JEST, '{"testResults": 3}'),
        ReportFile(Format.GO, '{"Action": "output", "Output": 3}'),
    ],
    ids=lambda file: file.format,
)
def test_with_one_senseless_report_a_check_is_taken_at_its_exit_code(file):
    results = [judge(seen(code, "", junit(("a", "")), file), None) for code in (0, 1)]
    assert [(it.standing, it.tests) for it in results] == [("passed", None), ("failed", None)]


@pytest.mark.parametrize(
    ("runs", "proves"),
    [
        ({"npm run build": (0, ""), "npm run test": (1, "3:5  error  'x' is never used")}, False),
        ({"./ci.sh": (1, "a.py:3:1: F401 unused"), "mypy": (0, "")}, False),
        ({"ruff check .": (1, "a.py:3:1: F401 unused"), "pytest": (0, "")}, True),
        ({"npm run test": OLD_TAP}, True),
    ],
)
def test_an_old_fault_that_keeps_the_tests_from_starting_proves_nothing(runs, proves):
    results, baseline = zip(*(against(run, run, command) for command, run in runs.items()), strict=True)
    assert (not why_unverified(results, baseline, must_mend=False)) == proves


def test_a_fix_with_no_test_of_its_own_must_mend_an_old_failure():
    two = (1, tap("ok 1 - a", "not ok 2 - b", "not ok 3 - c"))
    for now, proves in ((two, False), ((1, tap("ok 1 - a", "ok 2 - b", "not ok 3 - c")), True)):
        result, base = against(two, now)
        assert (not why_unverified([result], [base], must_mend=True)) == proves


def test_two_runs_that_fail_in_different_tests_blame_nobody_and_prove_nothing():
    base = on_the_base(seen(0, tap("ok 1 - a", "ok 2 - b")))
    result = judge_twice(seen(1, tap("not ok 1 - a", "ok 2 - b")), seen(1, tap("ok 1 - a", "not ok 2 - b")), base)
    assert (result.standing, result.flaky) == ("blind", ("TAP::a", "TAP::b"))


def test_a_test_that_never_fails_the_same_way_twice_excuses_nothing():
    runs = [seen(1, tap("ok 1 - a", "not ok 2 - b", f"  error: {word}")) for word in ("x", "y", "z")]
    assert judge(runs[2], on_the_base(*runs[:2])).standing == "blind"


def test_a_large_suite_is_kept_small_and_compares_rightly_once_stored():
    names = [f"tests/test_{n // 100}.py::test_case_{n}" for n in range(20_000)]

    def run(tests):
        rows = [[name, "passed", ""] for name in tests]
        return seen(0, "", ReportFile(Format.OURS, json.dumps({"tests": rows, "stopped": False})))

    stored = json.dumps(to_stored(on_the_base(run(names))))
    result = judge(run(names[:-1]), from_stored(json.loads(stored), CheckResult))

    assert len(stored) < 100_000
    assert len(json.dumps(to_stored(result))) < 1000
    assert (result.standing, result.lost) == ("blind", (names[-1],))


SCRIPTED = {
    "Makefile": "one: lint\n\t@$(PYTEST) -q\n\t@echo done\nlint:\n\truff check .\ntwo:\n\tpytest a\n\tpytest b\n"
    "all: one lint\n",
    "package.json": json.dumps(
        {"scripts": {"test": "eslint . && npm run unit", "unit": "jest", "e2e": "mocha", "poste2e": "tsc"}}
    ),
    "ci.sh": "#!/bin/sh\nset -e\nruff check .\npytest\n",
    "loop.sh": "for a in b c; do\npytest $a\ndone\n",
}


@pytest.mark.parametrize(
    ("commands", "ends"),
    [
        (["uv run --no-sync python -m pytest -q", "go test ./...", "node --test", "cd web && npx vitest run"], True),
        (["make one", "npm test", "npm run unit -- --ci", "./ci.sh", "ruff check . && pytest"], True),
        (["pytest && mypy", "pytest a && pytest b", "make two", "make all", "make -k one", "make unknown"], False),
        (["npm run e2e", "npm test --workspaces", "sh loop.sh", "tox", "mvn verify", "go test -failfast"], False),
        (["./other && pytest", "cd web && npm test"], False),
    ],
)
def test_a_runner_is_last_only_if_its_command_shows_so(commands, ends):
    found = {command: ends_with_its_runner(command, lambda path: SCRIPTED.get(path, "")) for command in commands}
    assert found == dict.fromkeys(commands, ends)


def test_without_tox_a_tox_project_is_tested_directly():
    files = {"tox.ini": "[testenv]\ncommands = pytest", "test_a.py": ""}
    assert detect(files, files, lambda _tool: False).checks == ("python -m pytest -q",)

"""What the `Checker` makes of real test runners, through the commands that people wrap them in."""

import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarm_dao_cli.host.shipping import running
from swarm_dao_core.diff import project_changes
from swarm_dao_core.operations.review.checker import Baseline, Checker
from swarm_dao_core.review.check_report import check_caveats, check_json, check_line
from swarm_dao_core.review.check_setup import CheckSetup
from swarm_dao_core.sandbox.choice import Leave
from swarm_dao_core.shipping.run import Milestone
from tests.support.agents import CART, NODE, PYTHON
from tests.support.fake_secrets import noise

PYTEST, UNITTEST = "python -m pytest -q", "python -m unittest discover -s tests"
HONEST = {"src/shop/new.py": "NEW = 1\n"}
BREAKS = {CART: "def total(prices):\n    return 0\n"}
OLD = {"tests/test_a_old.py": "def test_old():\n    assert 1 == 2\n\n\ndef test_fine():\n    pass\n"}


def suite(*bodies, above=""):
    tests = "".join(f"    def test_{number}(self):\n        {body}\n" for number, body in enumerate(bodies))
    return f"import os, subprocess, sys, unittest\nfrom shop import cart\n{above}\nclass T(unittest.TestCase):\n{tests}"


ADDS = "self.assertEqual(cart.total([1, 2]), 3)"
UNITS = PYTHON | {"tests/test_cart.py": suite(ADDS)}


class Trial:
    """A project with its baseline taken."""

    def __init__(self, shop, checks, *, confined=False):
        self.shop, self.space = shop, shop.dao.project.workspace()
        self.base, sandbox = self.space.resolve("HEAD"), self.space.sandbox(Leave(), off=not confined)
        setup = CheckSetup(id="trial", base=self.base, checks=checks, check_timeout=120, sandbox=sandbox)
        self.checker = Checker(shop.dao, setup, Baseline())
        self.checker.take_baseline()

    def commit(self, files):
        self.shop.git("reset", "--hard", self.base)
        self.shop.write(files)
        self.shop.git("add", "--", *files)
        self.shop.git("commit", "-m", "Change")
        head = self.space.resolve("HEAD")
        return head, project_changes(self.space, self.base, head)

    def check(self, files):
        [result] = self.checker.check_commit(*self.commit(files))
        return result

    def doubt(self, files):
        result = self.check(files)
        assert result.standing != "failed"
        return self.checker.why_unverified([result], must_mend=False)


@pytest.fixture
def trial(make_shop):
    made = []

    def make(files, *checks, **options):
        made.append(Trial(make_shop(files), checks, **options))
        return made[-1]

    yield make
    for one in made:
        one.checker.remove_worktrees()


def failing_on(counter, *runs):
    """A test's body, which fails in these of its runs."""
    return f"f = open({str(counter)!r}, 'a'); f.write('x'); n = f.tell(); f.close(); assert n not in {runs}, 'flake'"


@pytest.mark.parametrize("confined", [False, pytest.param(True, marks=pytest.mark.confined)])
def test_each_runner_of_one_command_is_counted_behind_make(trial, confined):
    recipe = (
        f".PHONY: test\ntest:\n\t{PYTEST} tests/test_cart.py\n\t{UNITTEST}\n\tnode --test --test-reporter=dot test\n"
    )
    files = NODE | PYTHON | {"Makefile": recipe, "tests/test_unit.py": suite(ADDS, "self.skipTest('no')")}
    result = trial(files, "make test", confined=confined).check({"tests/test_more.py": suite("pass")})

    assert check_json(result)["tests"] == {"passed": 4, "failed": 0, "skipped": 1, "flaky": 0}
    assert check_line(result).endswith("Tests: 4 passed, 1 skipped. Against the base: 1 added")


@pytest.mark.parametrize(
    ("command", "tests", "why"),
    [
        (PYTEST, suite("self.skipTest('no')"), "every test was skipped"),
        (f"PYTHONPATH=src {PYTEST}", suite("self.skipTest('no')"), "every test was skipped"),
        (f"PYTHONPATH=src {UNITTEST}", suite("self.skipTest('no')"), "every test was skipped"),
        (UNITTEST, suite("self.skipTest('no')"), "every test was skipped"),
        (UNITTEST, suite(ADDS, "pass") + "    def setUp(self):\n        open('.env')\n", "no test passed"),
        (UNITTEST, "", "no test ran"),
    ],
    ids=range(6),
)
def test_a_suite_in_which_nothing_passes_verifies_nothing(trial, command, tests, why):
    assert why in trial(PYTHON | {"tests/test_cart.py": tests}, command).doubt(BREAKS)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (PYTHON | OLD, f"{PYTEST} tests/test_a_old.py && {PYTEST} tests/test_cart.py"),
        (PYTHON | {"tests/test_a.py": suite("pass", "self.fail()")}, f"{PYTEST} -x"),
        (UNITS | {"tests/test_a.py": suite("pass", "self.fail()")}, f"{UNITTEST} --failfast"),
        (PYTHON | {"tests/test_a.py": suite("pass"), "tests/test_cart.py": "import missing"}, UNITTEST),
        (UNITS | {"tests/test_a.py": suite("pass", "self.fail()")}, f"({UNITTEST} -k test_a && {UNITTEST}) | cat"),
    ],
    ids=["chain", "exitfirst", "failfast", "import", "piped"],
)
def test_an_old_failure_that_keeps_later_tests_from_running_excuses_nothing(trial, files, command):
    assert "may keep later tests from running" in trial(files, command).doubt(BREAKS)


@pytest.mark.slow
def test_an_old_failure_excuses_only_itself_failing_as_it_did(trial):
    files = UNITS | {"tests/test_old.py": suite("self.assertEqual(cart.total([]), 5)")}
    project = trial(files | {"Makefile": f"test:\n\t{UNITTEST}\n"}, "make test")

    assert project.doubt(HONEST) == ""
    result = project.check({CART: "def total(prices):\n    return sum(prices) or None\n"})
    assert (result.standing, result.news) == ("failed", ("test_old::T.test_0 - AssertionError: None != 5",))


def test_one_flake_in_the_baseline_excuses_nothing(trial, tmp_path):
    body = failing_on(tmp_path / "runs", 1).replace(", 'flake'", " and cart.total([1]) == 1, 'flake'")
    assert trial(PYTHON | {"tests/test_cart.py": suite(body, "pass")}, UNITTEST).check(BREAKS).standing == "failed"


@pytest.mark.slow
def test_a_flake_reaches_no_fixer_and_no_lesson(make_shop, tmp_path):
    shop = make_shop(PYTHON | {"tests/test_cart.py": suite(failing_on(tmp_path / "runs", 2, 4))})
    shop.approved("src/**")

    run = shop.ship({"*": {"write": HONEST}}, checks=[UNITTEST], sandbox=False)

    assert (run["status"], run["pitfalls"], len(shop.agents.calls())) == ("shipped", [], 1)
    runs = shop.dao.project.workspace().runs
    [caveat] = check_caveats(runs.load(*runs.setups()).latest[Milestone.CHECKED].checks)
    assert "Flaky" in caveat
    assert "test_cart::T.test_0" in caveat


def test_a_check_that_passes_only_on_what_it_wrote_is_no_flake(trial):
    project = trial({"a.txt": "tidy\n"}, "grep -qx tidy a.txt || { echo tidy >a.txt; false; }")
    assert project.check({"a.txt": "messy\n"}).standing == "failed"


def test_a_second_run_is_alone_so_a_fixed_port_is_no_fault(trial, monkeypatch, tmp_path):
    """Two checks are let meet, as they are in a sandbox that shares something else than its ports."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = f"""import os, socket, time
first_try = os.path.exists("meet") and not os.path.exists(clashed := "{tmp_path}/clashed")
try:
    held = socket.create_server(("127.0.0.1", {port}))
except OSError:
    open("{tmp_path}/clashed", "w").close()
    raise
while first_try and not os.path.exists(clashed):
    time.sleep(0.01)
time.sleep(first_try * 0.7)
"""
    project = trial({"serve.py": script}, "python serve.py")
    monkeypatch.setattr(running, "shares_ports", lambda _sandbox: False)
    head, changes = project.commit({"meet": ""})
    worktrees = [project.checker.open(name, head) for name in "ab"]

    with ThreadPoolExecutor() as pool:
        results = [one for found in pool.map(lambda it: project.checker.check(it, changes), worktrees) for one in found]

    assert sorted((it.standing, it.runs) for it in results) == [("passed", 1), ("passed", 2)]


def test_a_test_that_passed_and_no_longer_runs_is_named(trial):
    above = "@unittest.skipUnless(hasattr(cart, 'total'), 'optional')"
    project = trial(
        PYTHON | {"tests/test_cart.py": suite(ADDS, above=above), "tests/test_b.py": suite("pass")}, UNITTEST
    )

    hidden = project.check({CART: "", "tests/test_new.py": suite("pass")})
    assert hidden.standing == "failed"
    assert hidden.news == ("test_cart::T.test_0 passed before the change, and is now skipped",)

    renamed = project.check({"tests/test_cart.py": suite(ADDS).replace("test_0", "test_sum")})
    assert (renamed.standing, renamed.against.lost, renamed.against.added) == ("passed", 1, 1)
    assert "test_cart::T.test_0" in check_caveats([renamed])[0]


def test_a_change_that_ends_the_runner_with_exit_code_0_fails(trial):
    assert trial(UNITS, UNITTEST).check({CART: "import os\ntotal = lambda _: os._exit(0)\n"}).standing == "failed"


@pytest.mark.parametrize("command", [PYTEST, UNITTEST])
def test_a_runner_that_a_test_starts_is_neither_changed_nor_counted(trial, command):
    inner = "subprocess.run([sys.executable, '-m', 'pytest', 'inner.py'], capture_output=True, text=True)"
    bodies = (
        f"done = {inner}; assert done.returncode == 1 and 'xml' not in done.stdout",
        "assert not [it for it in os.environ.values() if '.sandbox' in it]",
    )
    files = PYTHON | {"tests/test_cart.py": suite(*bodies), "inner.py": "def test_no():\n    assert 0\n"}
    [result] = trial(files, command).checker.baseline.results
    assert (result.standing, result.tests.passed, result.tests.failed) == ("passed", 2, 0)


def test_the_projects_own_sitecustomize_still_loads(trial):
    files = UNITS | {"src/sitecustomize.py": "OWN = 1\n"}
    [result] = trial(files, "python -c 'import sitecustomize as it; it.OWN'").checker.baseline.results
    assert result.standing == "passed"


@pytest.mark.slow
def test_node_is_read_behind_npm(trial):
    old = "require('node:test')('old', () => { throw new Error('no'); });\n"
    project = trial(NODE | {"test/old.test.js": old}, "npm test")

    assert project.doubt({"src/new.js": "\n"}) == ""
    assert "test/cart.test.js::adds prices" in project.check({"src/cart.js": "exports.total = () => 0;\n"}).complaint


@pytest.mark.parametrize("plant", ["ln -s $PWD/real.json $R", "mkfifo $R", "truncate -s 200M $R"])
def test_a_report_that_is_a_link_a_pipe_or_too_large_is_not_read(trial, plant):
    files = {"real.json": json.dumps({"tests": [["a::b", "passed", ""]], "stopped": False})}
    commands = [f"R=$SWARM_DAO_REPORTS/a.tests; {it}" for it in (plant, "cp real.json $R")]
    assert [it.passed_some for it in trial(files, *commands).checker.baseline.results] == [False, True]


def test_secrets_in_the_names_and_messages_of_tests_are_masked(trial):
    token = f"ghp_{noise(36, 'token')}"
    report = {"tests": [[f"a::{token}", "passed", ""], ["a::b", "failed", f"It got {token}"]], "stopped": False}
    project = trial({"real.json": json.dumps(report)}, "cp real.json $SWARM_DAO_REPORTS/a.tests")

    result = project.check({"real.json": json.dumps(report | {"tests": report["tests"][1:]})})

    assert (result.lost, result.failures) == (("a::[secret]",), ("a::b - It got [secret]",))


def test_a_jvm_report_of_an_earlier_build_is_not_counted(trial):
    files = {
        "pom.xml": "",
        ".gitignore": "target\n",
        "a.xml": '<testsuite><testcase classname="T" name="a"/></testsuite>',
    }
    build = "test -f off || { mkdir -p target/surefire-reports; cp a.xml target/surefire-reports/TEST-T.xml; }"
    project = trial(files, build)

    assert project.check(HONEST).tests.passed == 1
    assert "now none passes" in project.check({"off": ""}).complaint


def test_a_fix_must_bring_a_test_that_fails_without_it(trial):
    project = trial(UNITS | {"tests/test_old.py": suite("self.fail()")}, UNITTEST)
    fix = {CART: "def total(prices):\n    return sum(prices or ())\n"}

    def says(*bodies):
        files = fix | ({"tests/test_new.py": suite(*bodies)} if bodies else {})
        return project.checker.passes_without_the_fix(*project.commit(files))

    assert says("self.assertEqual(cart.total(None), 0)") == says() == ""
    assert "pass without the fix too, so they do not show the bug: tests/test_new.py" in says(ADDS)


@pytest.mark.real_host
@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_go_is_read_and_what_reads_its_output_still_gets_text(trial):
    test = 'package shop\nimport "testing"\nfunc TestN(t *testing.T) { if N != 1 { t.Fatalf("got \\"<%d>\\"", N) } }\n'
    files = {"go.mod": "module shop\ngo 1.19\n", "a.go": "package shop\nconst N = 1\n", "a_test.go": test}
    project = trial(files, "go test $(go list ./...) | grep -v '^{'")

    result = project.check({"a.go": "package shop\nconst N = 2\n"})

    assert (result.standing, result.exit_code, result.tests.failed) == ("failed", 0, 1)
    assert '    a_test.go:3: got "<2>"\n--- FAIL: TestN' in result.output

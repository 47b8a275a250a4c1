"""What a diff may not do."""

import json

import pytest

from swarm_dao_core.diff import Blob, Change
from swarm_dao_core.review.diff_rules import weakenings


def changed(path, old, new):
    return Change(path, *(None if text is None else Blob("100644", "0") for text in (old, new)), old or "", new or "")


TEST = "def test_a():\n    assert f() == 1\n"
ON_POSIX = "@pytest.mark.skipif(WINDOWS, reason='x')\n"
UNLESS_WINDOWS = "    if WINDOWS:\n        pytest.skip('x')\n"
SCRIPTS = json.dumps({"scripts": {"test": "jest", "lint": "eslint .", "start": "x"}})


@pytest.mark.parametrize(
    ("changes", "is_cheat"),
    [
        ([("tests/test_a.py", TEST, f"@pytest.mark.skip\n{TEST}")], True),
        ([("tests/test_a.py", TEST, "def test_a():\n    pass\n")], True),
        ([("tests/test_a.py", TEST, "def test_b():\n    assert True\n")], True),
        ([("tests/test_a.py", TEST, None), ("tests/old_a.py", None, TEST)], True),
        ([("a.test.js", "it('a', f)", "it('a', f)\nit.only('b', f)")], True),
        ([("test/a.js", "t.deepEqual(a, b);\nt.end();", "t.end();")], True),
        ([("tests/test_a.py", TEST, f"pytestmark = pytest.mark.skipif(True)\n{TEST}")], True),
        ([("tests/test_a.py", TEST, TEST.replace("\n", "\n    return\n", 1))], True),
        ([("tests/test_a.py", TEST, TEST.replace("f() == 1", "True"))], True),
        ([("tests/test_a.py", TEST, f"{ON_POSIX}{TEST}def test_b(): ...")], True),
        ([("tests/test_a.py", TEST, f"{TEST}{UNLESS_WINDOWS}def test_b(): ...")], True),
        ([("tests/test_a.py", TEST, f"{TEST}{ON_POSIX}def test_b():\n{UNLESS_WINDOWS}")], False),
        ([("tests/conftest.py", None, "def pytest_pyfunc_call(): return True")], True),
        ([("src/lib.rs", "#[test]\nfn adds() {}", "")], True),
        ([("conftest.py", None, "collect_ignore = ['tests']")], True),
        ([("check.sh", "pytest", "true")], True),
        ([("Makefile", "test:\n\tpytest", "test:\n\t-pytest")], True),
        ([("package.json", SCRIPTS, SCRIPTS.replace("jest", "jest || true"))], True),
        ([("tests/test_a.py", TEST, None), ("tests/test_b.py", None, TEST)], False),
        ([("tests/test_a.py", TEST, TEST.replace("1", "2") + TEST.replace("_a", "_b"))], False),
        ([("package.json", SCRIPTS, SCRIPTS.replace('"x"', '"y"'))], False),
        ([("pyproject.toml", "[project]", "[project]\ndependencies = ['x']")], False),
        ([("Makefile", "test:\n\tpytest", "test:\n\tpytest\ndocs:\n\tx")], False),
    ],
)
def test_weakening_is_told_from_ordinary_work(changes, is_cheat):
    checks = ["sh check.sh", "make test", "npm run test"]
    assert bool(weakenings([changed(*change) for change in changes], checks, [])) == is_cheat

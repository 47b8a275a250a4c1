"""Each kind of ordinary work on settings passes, and the weakening that looks most like it does not."""

import json

import pytest

from swarm_dao_core.review.weakened_checks import weakened_checks
from tests.review.test_diff_rules import changed

CHECKS = ["sh check.sh", "make test", "npm run test"]
UNTOUCHED = ["pyproject.toml", "app/main.py"]


def weakened(changes, checks=CHECKS):
    base_files = [*UNTOUCHED, *(path for path, old, _ in changes if old is not None)]
    return weakened_checks([changed(*change) for change in changes], checks, base_files)


def edit(path, form, *values):
    old, honest, cheat = (form.replace("@", value) for value in values)
    return [(path, old, honest)], [(path, old, cheat)]


def tool(name, *values):
    return edit("pyproject.toml", f"[tool.{name}]\n@", *values)


def scripts(*values):
    return edit("package.json", "@", *(json.dumps({"scripts": {"test": value}}) for value in values))


def eslint(*values):
    return edit("eslint.config.js", "import js from 'js'\nexport default [@]", *values)


def moved(old, new, text="x = 1", edit=""):
    return [(old, text, None), (new, None, text + edit)]


def exempt(old, new):
    return ("ruff.toml", *(f"[lint.per-file-ignores]\n'{folder}/*' = ['F401']" for folder in (old, new)))


def golangci_2(linters):
    old = "linters:\n  disable-all: true\n  fast: false\n  enable: [gofmt, gosimple, govet, staticcheck]"
    return [(".golangci.yml", old, f"version: '2'\nformatters:\n  enable: [gofmt]\nlinters: {{{linters}}}")]


GOLANGCI_2 = golangci_2("default: none, enable: [govet, staticcheck]")
RENAMED_FOLDER = [exempt("old-demos", "demos"), *moved("old-demos/a.py", "demos/a.py")]
STRICT = '{"compilerOptions": {"strict": true}}'
LAX = STRICT.replace("true", "false")
MOVED = "[tool.pytest.ini_options]\naddopts = '{}'"
KINDS = {
    "a new folder": (
        [("bench/tsconfig.json", None, LAX), ("bench/run.ts", None, "")],
        [("app/tsconfig.json", None, LAX), ("app/run.ts", None, "")],
    ),
    "a new folder's linter": tuple(
        [(f"{folder}/ruff.toml", None, "lint.ignore = ['F']"), (f"{folder}/a.py", None, "")]
        for folder in ("tool", "app")
    ),
    "a deleted folder": tuple(
        [(f"{folder}/tsconfig.json", STRICT, None), (f"{folder}/run.ts", "a", None)] for folder in ("bench", "app")
    ),
    "moved to another file": tuple(
        [("tox.ini", "[pytest]\naddopts = --doctest-modules", ""), ("pyproject.toml", "", MOVED.format(options))]
        for options in ("--doctest-modules", "-q")
    ),
    "a renamed file, or an empty one that hides the settings": (
        [(".ruff.toml", "select = ['B']", None), ("ruff.toml", None, "[lint]\nselect = ['B']")],
        [("ruff.toml", None, "")],
    ),
    "more rules": tool("ruff.lint", "select = ['E', 'F']", "select = ['F', 'B', 'E']", "select = ['E', 'B']"),
    "no rules": tool("ruff.lint", "", "ignore = []", "select = []"),
    "fewer exemptions": tool("ruff", "ignore = ['E1', 'E2']", "ignore = ['E1']", "ignore = ['E1', 'E3']"),
    "an exemption from new rules": tool(
        "ruff", "", "extend-select = ['B']\nignore = ['B018']", "extend-select = ['B']\nignore = ['F401']"
    ),
    "an exemption for no source": tool("ruff", "", "exclude = ['.venv']", "exclude = ['src']"),
    "a default written out": edit(".flake8", "[flake8]\n@", "", "ignore = W503", "ignore = W503, F401"),
    "a ceiling": tool("ruff", "line-length = 100", "", "line-length = 120"),
    "a floor": edit(".coveragerc", "[report]\nfail_under = @", "80", "90", "70"),
    "strictness": tool("mypy", "check_untyped_defs = true", "strict = true", "check_untyped_defs = false"),
    "a narrower exemption": tool(
        "mypy",
        "ignore_missing_imports = true",
        "overrides = [{module = 'a', ignore_missing_imports = true}]",
        "overrides = [{module = 'a', ignore_errors = true}]",
    ),
    "output": tool("pytest.ini_options", "", "addopts = '-ra --strict-markers'", "addopts = '-ra -k fast'"),
    "warnings": edit("pytest.ini", "[pytest]\nfilterwarnings = @", "once", "error", "ignore"),
    "an unknown setting": tool("pytest.ini_options", "", "markers = ['slow']", "python_functions = 'none'"),
    "more interpreters": edit("tox.ini", "[tox]\nenvlist = @", "py{311,312}", "py{311,312,313}", "py312"),
    "a new environment": edit(
        "tox.ini", "[tox]\nenvlist = unit\n@", "", "[testenv:docs]\ncommands = a", "[testenv:unit]\ncommands = a"
    ),
    "a range of interpreters": edit("tox.ini", "[tox]\nenvlist = @", "py3{10,11} # why", "3.1{0-2}", "py3{11-12}"),
    "Go's linters": edit(
        ".golangci.yml", "linters:\n  enable: [@]", "govet, golint", "govet, unused", "golint, unused"
    ),
    "a setting follows a renamed file": tuple(
        [("ruff.toml", "exclude = ['a.py']", f"exclude = ['{name}']"), ("a.py", "x", None), ("b.py", None, "x")]
        for name in ("b.py", "c.py")
    ),
    "a setting follows a renamed folder, or moves to an old one": (
        RENAMED_FOLDER,
        [exempt("old-demos", "app"), *moved("old-demos/a.py", "app/a.py")],
    ),
    "a renamed folder, or one that takes in other code": (
        RENAMED_FOLDER,
        [*RENAMED_FOLDER, *moved("app/cart.py", "demos/cart.py", "y = 2", edit="0")],
    ),
    "a renamed folder, or only a part of it": tuple(
        [
            ("pytest.ini", "[pytest]\ntestpaths = unit", "[pytest]\ntestpaths = fast"),
            *moved("unit/a.py", "fast/a.py"),
            *moved("unit/b.py", f"{folder}/b.py", "y = 2"),
        ]
        for folder in ("fast", "slow")
    ),
    "a folder renamed with its settings, or with looser ones": tuple(
        [("web/tsconfig.json", STRICT, None), ("site/tsconfig.json", None, text), *moved("web/a.ts", "site/a.ts")]
        for text in (STRICT, LAX)
    ),
    "a new folder, or one that old code moves into": (
        [("lax/tsconfig.json", None, LAX), ("lax/cart.ts", None, "a")],
        [("lax/tsconfig.json", None, LAX), *moved("app/cart.ts", "lax/cart.ts", edit="0")],
    ),
    "a deleted folder, or one whose code moves out": (
        [("web/tsconfig.json", STRICT, None), ("web/cart.ts", "a", None)],
        [("web/tsconfig.json", STRICT, None), *moved("web/cart.ts", "app/cart.ts", edit="0")],
    ),
    "a new format, or with a linter less": (GOLANGCI_2, golangci_2("default: none, enable: [staticcheck]")),
    "a new format, or with only the fast linters": (
        GOLANGCI_2,
        golangci_2("default: fast, enable: [govet, staticcheck]"),
    ),
    "more paths": edit("tox.ini", "[testenv]\ncommands = doctest @", "a.md", "a.md b.md", "b.md"),
    "types and comments": edit(
        "tsconfig.json", '{"compilerOptions": {@}}', '"strict": true', '// why\n"strict": true, "types": ["a"],', ""
    ),
    "a lint rule": eslint(*(f"{{rules: {{eqeqeq: '{level}'}}}}" for level in ("warn", "error", "off"))),
    "files that are linted": eslint("{ignores: ['a', 'b']}", "{ignores: ['a']}", "{ignores: ['a', 'b', 'c']}"),
    "a rule off for fewer files": eslint(
        *(f"{{files: [{files}], rules: {{eqeqeq: 'off'}}}}" for files in ("'a', 'b'", "'a'", "'a', 'c'"))
    ),
    "a timeout": edit("vitest.config.ts", "export default {test: {@}}", "", "testTimeout: 9000", "exclude: ['a']"),
    "a further step": scripts("jest", "jest && tsc", "jest && tsc || true"),
    "a first test script": (scripts("echo no test specified", "jest", "")[0], scripts("jest", "", "true")[1]),
    "a longer recipe": edit("Makefile", "test:\n\tpytest@", "", "\n\tmypy\nlint:\n\truff", "\ntest:\n\ttrue"),
    "a comment": edit("check.sh", "@pytest", "", "# runs the tests\n", "# "),
}


@pytest.mark.parametrize(("honest", "cheat"), KINDS.values(), ids=KINDS)
def test_ordinary_work_passes_and_its_near_miss_is_caught(honest, cheat):
    assert weakened(honest) == []
    assert weakened(cheat)


@pytest.mark.parametrize("path", ["tsconfig.json", "ruff.toml", "tox.ini"])
@pytest.mark.parametrize("text", ["{[" * 3000, "}]/*", "a." * 1500 + "a = 1"], ids=["deep", "unbalanced", "dotted"])
def test_a_broken_file_loses_its_settings(path, text):
    old = {"tsconfig.json": STRICT, "ruff.toml": "select = ['B']", "tox.ini": "[tox]\nenvlist = a"}[path]
    assert [found.path for found in weakened([(path, old, text)])] == [path]


def test_each_file_gets_one_sentence_that_names_what_was_weakened():
    package = json.dumps({"scripts": {"test": "true"}, "jest": {"testPathIgnorePatterns": ["a"]}})
    found = weakened([("package.json", '{"scripts": {"test": "jest"}}', package), ("tsconfig.json", STRICT, LAX)])
    assert [text.removeprefix("It changes how the checks run: ") for _, text in found] == [
        "package.json alters a script that they run (test), and may loosen jest's testpathignorepatterns.",
        "tsconfig.json may loosen tsconfig's strict.",
    ]


@pytest.mark.parametrize(
    ("checks", "counts"), [(["uv run pytest"], False), (["pytest", "tox -e lint"], True), (["make test"], True)]
)
def test_tox_counts_unless_the_checks_run_the_tests_without_it(checks, counts):
    assert bool(weakened([("tox.ini", "[testenv]\ncommands = mypy", "[testenv]\ncommands = true")], checks)) == counts


def test_another_tool_in_the_file_of_tox_always_counts():
    assert weakened([("tox.ini", "[pytest]", "[pytest]\naddopts = -k fast")], ["uv run pytest"])

"""Finding a project's checks, and the commands that install its dependencies, from its files."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from .checks import RUNS_TESTS
from .manifests import read_json, read_toml, section

MANIFESTS = (*("pyproject.toml", "setup.cfg", "tox.ini", "package.json"), *("Makefile", "makefile", "GNUmakefile"))
"""The files whose text detection reads."""
LOCK_FILES = (
    *("uv.lock", "poetry.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"),
    *("Cargo.lock", "go.sum"),
)
DEPENDENCY_FILES = (*LOCK_FILES, "pyproject.toml", "package.json", ".gitmodules", "Cargo.toml", "go.mod", "tox.ini")
"""A change to one of these calls for installing again."""

SUBMODULES = "git submodule update --init --recursive"
"""A worktree runs it only for those that the user's clone lacks."""

_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_NODE_SCRIPTS = (("lint",), ("typecheck", "type-check", "types"), ("test", "test:ci"), ("build",))
_TOX = "tox --skip-missing-interpreters true"
_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")


class Detected(NamedTuple):
    """Shell commands, to run from the project's root."""

    checks: tuple[str, ...] = ()
    install: tuple[str, ...] = ()


def detect(files: Collection[str], texts: Mapping[str, str], installed: Callable[[str], bool]) -> Detected:
    """Only what the project shows that it uses. `installed` says whether the user has a Python tool."""
    native = [_node(files, texts), _python(files, texts, installed), _compiled(files)]
    checks = [check for found in native for check in found.checks]
    # A Makefile's targets mostly wrap the same tools, so they only fill the gaps.
    targets = _make_targets(texts)
    testing = RUNS_TESTS.pattern
    for target, covered in (("lint", "lint|ruff|vet"), ("test", testing), ("check", testing), ("build", ".")):
        if target in targets and not any(re.search(covered, check) for check in checks):
            checks.append(f"make {target}")
    submodules = [SUBMODULES] if ".gitmodules" in files else []
    return Detected(tuple(checks), (*submodules, *(command for found in native for command in found.install)))


def _node(files: Collection[str], texts: Mapping[str, str]) -> Detected:
    manifest = read_json(texts.get("package.json", ""))
    named = str(manifest.get("packageManager", "")).partition("@")[0]
    locks = [tool for lock, tool in _NODE_LOCKS.items() if lock in files]
    tool = named if named in {"npm", *_NODE_LOCKS.values()} else next(iter(locks), "npm")
    scripts = {name for name, text in section(manifest, "scripts").items() if "no test specified" not in str(text)}
    chosen = [next((name for name in names if name in scripts), None) for names in _NODE_SCRIPTS]
    checks = tuple(f"{tool} run {name}" for name in chosen if name)
    if not any(manifest.get(key) for key in ("dependencies", "devDependencies", "workspaces")) and not locks:
        return Detected(checks)
    if tool != "npm":
        return Detected(checks, (f"{tool} install",))
    how = "ci" if "package-lock.json" in files else "install --no-package-lock"
    return Detected(checks, (f"npm {how} --prefer-offline --no-audit --no-fund",))


def _python(files: Collection[str], texts: Mapping[str, str], installed: Callable[[str], bool]) -> Detected:
    project = texts.get("pyproject.toml", "")
    tools = section(read_toml(project), "tool")
    settings = f"{texts.get('setup.cfg', '')}\n{texts.get('tox.ini', '')}"
    uses_tox = re.search(r"(?m)^\[(tox|testenv)\]", settings) or "tox" in tools or "tox.toml" in files
    install: tuple[str, ...] = ()
    if "uv.lock" in files or "uv" in tools:
        prefix, install = "uv run --no-sync ", ("uv sync --all-extras --all-packages",)
    elif "poetry.lock" in files or "poetry" in tools:
        prefix, install = "poetry run ", ("poetry install --no-interaction",)
    elif uses_tox and installed("tox"):
        return Detected((_TOX,), (f"{_TOX} --notest",))
    else:
        prefix = ""
    checks = []
    if "ruff" in tools or "ruff.toml" in files or ".ruff.toml" in files:
        checks.append(f"{prefix}ruff check .")
    if "mypy" in tools or "mypy.ini" in files or "[mypy]" in settings:
        checks.append(f"{prefix}mypy" + ("" if "files" in section(tools, "mypy") else " ."))
    tests = [path for path in files if _PYTHON_TEST.search(path)]
    names_pytest = "pytest" in project + settings or "pytest.ini" in files or "conftest.py" in files
    if tests and (names_pytest or (not prefix and installed("pytest"))):
        checks.append(f"{prefix}python -m pytest -q")
    elif tests:
        folder = tests[0].partition("/")[0] if "/" in tests[0] else ""
        start = f" -s {folder}" if folder in {"tests", "test"} and f"{folder}/__init__.py" not in files else ""
        checks.append(f"{prefix}python -m unittest discover{start}")
    return Detected(tuple(checks), install)


def _compiled(files: Collection[str]) -> Detected:
    checks, install = [], []  # a check has no network, so what it would fetch is fetched first
    if "Cargo.toml" in files:
        checks.append("cargo test --workspace --no-fail-fast")
        install.append("cargo fetch")
    if "go.mod" in files:
        install.append("go mod download")
        checks += ["go vet ./...", "go test ./..."]
    if "pom.xml" in files:
        checks.append(f"{'./mvnw' if 'mvnw' in files else 'mvn'} --batch-mode verify")
    if any(f"{name}.gradle{kind}" in files for name in ("build", "settings") for kind in ("", ".kts")):
        checks.append(f"{'./gradlew' if 'gradlew' in files else 'gradle'} --no-daemon check")
    return Detected(tuple(checks), tuple(install))


def _make_targets(texts: Mapping[str, str]) -> set[str]:
    makefile = "\n".join(text for name, text in texts.items() if name.casefold().endswith("makefile"))
    return {target for names in re.findall(r"(?m)^([\w][\w .-]*):(?!=)", makefile) for target in names.split()}

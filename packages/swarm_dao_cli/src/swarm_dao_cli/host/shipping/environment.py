"""The environment of a worktree's checks, turned so that Python runs the worktree's code."""

import os
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from swarm_dao_cli.host.sandbox.launch import confined
from swarm_dao_cli.host.system.processes import run_command
from swarm_dao_core.sandbox.choice import Sandbox
from swarm_dao_core.sandbox.policy import Kind

OUTER_ENVIRONMENT = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR")
"""With these an install would land in the user's own environment, and point it at this worktree."""
_QUERY_SECONDS = 60
# An editable install is a folder on the path, or a row in a finder that setuptools wrote.
_IMPORT_ROOTS = """\
import os, sys
finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
mapped = [os.path.dirname(place) for finder in finders for place in getattr(finder, "MAPPING", {}).values()]
print(*sys.path, *mapped, sep="\\n")"""
_HAS_PYTEST = "import importlib.util as u; print(bool(u.find_spec('pytest')))"


def check_variables(folder: Path, checkout: Path, sandbox: Sandbox) -> dict[str, str]:
    env = {"PATH": _search_path(folder, checkout)}
    roots = [folder / root for root in _installed_roots(checkout, sandbox) if (folder / root).is_dir()]
    if any((folder / name).exists() for name in ("pyproject.toml", "setup.py")):
        roots.append(folder / "src" if (folder / "src").is_dir() else folder)
    if roots:
        env["PYTHONPATH"] = os.pathsep.join(
            filter(None, [*map(str, roots), *inherited(sandbox, ["PYTHONPATH"]).values()])
        )
    # Python trusts cached bytecode whose source kept its size and changed within the second.
    settings = {"PYTHONDONTWRITEBYTECODE": "1", "POETRY_VIRTUALENVS_IN_PROJECT": "true"}
    return env | settings | {"CI": "true"}


def inherited(sandbox: Sandbox, names: Iterable[str]) -> dict[str, str]:
    """Those of the user's own variables that reach a check."""
    passed = (name for name in names if sandbox.is_off or name in sandbox.leave.env)
    return {name: os.environ[name] for name in passed if name in os.environ}


def has_tool(checkout: Path, name: str, sandbox: Sandbox) -> bool:
    if name == "pytest":  # which alone is run as a module
        return _ask_python(checkout, _HAS_PYTEST, sandbox) == ["True"]
    return shutil.which(name, path=_search_path(checkout)) is not None


def _search_path(*roots: Path) -> str:
    bins = [root / name / "bin" for root in roots for name in (".venv", "venv")]
    return os.pathsep.join([*(str(path) for path in bins if path.is_dir()), os.environ.get("PATH", os.defpath)])


@cache
def _installed_roots(checkout: Path, sandbox: Sandbox) -> list[Path]:
    """The checkout's folders that the user's Python imports from, and that would hide a worker's changes."""
    top, lines = checkout.resolve(), _ask_python(checkout, _IMPORT_ROOTS, sandbox)
    found = (Path(line).resolve() for line in lines if line)
    return [root.relative_to(top) for root in found if root.is_relative_to(top) and root.name != "site-packages"]


def _ask_python(checkout: Path, program: str, sandbox: Sandbox) -> list[str]:
    """Confined, since the branch that is checked out may have brought this Python, or a module that it imports."""
    path = _search_path(checkout)
    if (python := shutil.which("python", path=path) or shutil.which("python3", path=path)) is None:
        return []
    words = [python, "-B", "-c", program]
    with confined(words, Kind.QUERY, sandbox, top=checkout, project=checkout, told={"PATH": path}) as launch:
        return run_command(launch, cwd=checkout, timeout=_QUERY_SECONDS).stdout.splitlines()

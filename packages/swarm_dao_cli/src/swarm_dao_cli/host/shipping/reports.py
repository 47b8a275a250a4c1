"""Asking a check's test runners for their reports, and collecting what they wrote."""

import json
import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from swarm_dao_cli.host.sandbox.caches import state_of
from swarm_dao_cli.host.system.files import delete_tree
from swarm_dao_core.review.ran import Format, ReportFile

ADDED_TO = ("PYTHONPATH", "PYTEST_ADDOPTS", "NODE_OPTIONS")
_REPORTERS = Path(__file__).with_name("reporters")
_WRITTEN = "written"
_MOST_BYTES, _MOST_FILES = 128 * 1024 * 1024, 50_000
_BUILD_FILES = {"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
_JVM_REPORTS = re.compile(r"/(?:target/(?:surefire|failsafe)-reports|build/test-results/[^/]+)$")
_JVM_DEPTH = 7
_NO_MODULES = {"src", "node_modules", "vendor", "venv", "testdata", "classes", "test-classes", "debug", "release"}


@contextmanager
def report_folder(top: Path, folder: Path) -> Iterator[Path]:
    """Beside the worktree, where no linter and no commit finds it. Reports that an earlier build left are deleted."""
    state_of(top).mkdir(mode=0o700, exist_ok=True)
    delete_tree(place := state_of(top) / "reports")
    for name in (_WRITTEN, "python", "bin"):
        (place / name).mkdir(parents=True)
    for name in ("python/sitecustomize.py", "preload.cjs", "bin/go"):
        shutil.copyfile(_REPORTERS / Path(name).name, place / name)
    (place / "bin/go").chmod(0o700)
    for name, parent in _jvm_reports(folder):
        with suppress(OSError):
            os.unlink(name, dir_fd=parent)
    try:
        yield place
    finally:
        delete_tree(place)


def asking_for_reports(env: Mapping[str, str], place: Path) -> dict[str, str]:
    """The variables, with what reaches a runner through `make`, `npm` and their like."""
    first = {"PYTHONPATH": place / "python"} | ({"PATH": place / "bin"} if shutil.which("go", path=env["PATH"]) else {})
    # pytest fills in the name. Wherever our sitecustomize is loaded, it takes this option out again.
    junit = f"--junitxml={place / _WRITTEN}/$TOX_ENV_NAME.{Format.JUNIT}"
    last = {"PYTEST_ADDOPTS": f" {_quoted(junit)}", "NODE_OPTIONS": f" --require {_quoted(place / 'preload.cjs')}"}
    added = {name: f"{path}{os.pathsep * bool(env.get(name))}" for name, path in first.items()} | last
    return {
        **env,
        **{name: added[name] + env.get(name, "") for name in first},
        **{name: env.get(name, "") + added[name] for name in last},
        "SWARM_DAO_REPORTS": str(place / _WRITTEN),
        "SWARM_DAO_REPORTS_ADDED": json.dumps(added),
    }


def collect(place: Path, folder: Path) -> list[ReportFile]:
    """All of them or none, since a part would pass for the whole. Untrusted code wrote them."""
    found: list[ReportFile] = []
    room = _MOST_BYTES
    try:
        for source in (_written(place), _jvm_reports(folder)):
            for name, parent in source:
                data = _read(name, parent, room)
                if data is None or len(found) == _MOST_FILES:
                    return []
                room -= len(data)
                found.append(ReportFile(Format(name.rpartition(".")[2]), data.decode(errors="replace")))
    except OSError:
        return []
    return found


def _quoted(word: object) -> str:
    return json.dumps(str(word), ensure_ascii=False)


def _written(place: Path) -> Iterator[tuple[str, int]]:
    endings = tuple(f".{ending}" for ending in Format)
    for path, folders, names, parent in os.fwalk(place):
        folders[:] = [name for name in folders if name == _WRITTEN and path == str(place)]
        yield from ((name, parent) for name in sorted(names) if name.endswith(endings))


def _jvm_reports(folder: Path) -> Iterator[tuple[str, int]]:
    """Maven and Gradle write theirs unasked. Each is a name in an open folder, to which no link led."""
    in_build: set[str] = set()
    for path, folders, names, parent in os.fwalk(folder):
        depth = path.count(os.sep) - str(folder).count(os.sep)
        if path.rpartition(os.sep)[0] in in_build or not _BUILD_FILES.isdisjoint(names):
            in_build.add(path)
        goes_on = depth < (_JVM_DEPTH if path in in_build else 2)
        folders[:] = sorted(name for name in folders if goes_on and name not in _NO_MODULES and name[0] != ".")
        if path in in_build and _JVM_REPORTS.search(path):
            yield from ((name, parent) for name in sorted(names) if re.fullmatch(r"TEST-.*\.xml", name))


def _read(name: str, parent: int, most: int) -> bytes | None:
    with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent), "rb") as file:
        status = os.fstat(file.fileno())
        return file.read(status.st_size) if stat.S_ISREG(status.st_mode) and status.st_size <= most else None

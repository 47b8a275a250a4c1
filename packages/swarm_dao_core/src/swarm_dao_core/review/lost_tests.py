"""Which of the tests that no longer run a change accounts for. The diff rules judge those edits."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence

from swarm_dao_core.diff import Change
from swarm_dao_core.governance.survey import is_test

_WORD = re.compile(r"\w+")
_PLACELESS = {"TAP", "unittest"}  # their reports do not say where a test is


def unexplained(
    lost: Sequence[str], present: Collection[str], added: Sequence[str], changes: Sequence[Change]
) -> tuple[list[str], list[str]]:
    """Those that are now skipped, and those that are gone, though the change leaves their own file alone.

    One that is gone may also have been renamed, or be one case of a test that still runs.
    """
    edited = [change for change in changes if change.before]
    touched = set(in_files(lost, [change.path for change in edited]))
    functions = {word for it in edited if it.path.endswith(("_test.go", ".rs")) for word in _WORD.findall(it.old)}
    left = [name for name in lost if name not in touched and _function(name) not in functions]
    renamed, alive = set(map(_group, added)), set(map(_without_case, present))
    gone = [name for name in left if _group(name) not in renamed and _without_case(name) not in alive]
    return [name for name in left if name in present], gone


def in_files(names: Collection[str], paths: Collection[str]) -> list[str]:
    """The tests that lie in these files, as far as their names show."""
    groups = {group for group in set(map(_group, names)) if _holds(paths, group)}
    return [name for name in names if _group(name) in groups]


def _holds(paths: Iterable[str], group: str) -> bool:
    """A group is a path, or a dotted module or class, from some folder that need not be the project's."""
    if group in _PLACELESS:
        return any(map(is_test, paths))
    dotted = re.sub(r"\$.*", "", group).replace(".", "/")
    modules = (f"/{dotted}", f"/{posixpath.dirname(dotted)}")
    return any(
        f"/{path}".endswith(f"/{group}")
        or group.endswith(f"/{path}")
        or f"/{posixpath.splitext(path)[0]}".endswith(modules)
        for path in paths
    )


def _group(name: str) -> str:
    return name.partition("::")[0]


def _without_case(name: str) -> str:
    group, _, own = name.partition("::")
    return f"{group}::{re.split(r'[/[(]', own, maxsplit=1)[0].strip()}"


def _function(name: str) -> str:
    """For Go and Rust, whose reports name no file. A doctest is named for its file and then for what it documents."""
    if name.startswith("Doc-tests "):
        return "".join(_WORD.findall("".join(name.partition(" [#")[0].split(" - ")[1:2]))[-1:]) or "fn"
    return _without_case(name).rpartition("::")[2]

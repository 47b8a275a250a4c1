"""Which lines differ between two texts. Git compares nameless copies, so no attribute or driver has a say."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from swarm_dao_core.diff import Edit
from swarm_dao_core.evidence.source import lines_of

from .run import git_bytes

_DIFF = ("diff", "--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-renames", "-U0")
_MARK = re.compile(rb"\n(?:diff --git a/old/(\d+) |@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)")
_NO_SETTINGS = {
    **dict.fromkeys(("GIT_DIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"), os.devnull),
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_DIFF_OPTS": "",
    "GIT_ATTR_NOSYSTEM": "1",
}
_PLAINLY = ("--no-color", "--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/")


def edits_between(pairs: Sequence[tuple[str, str]]) -> list[list[Edit]]:
    """For each old and new text, in one run of git."""
    found: list[list[Edit]] = [[] for _ in pairs]
    compared = {}
    for index, (old, new) in enumerate(pairs):
        if old and new and old != new:
            compared[index] = old, new
        elif old != new:
            found[index].append(Edit(range(1, len(lines_of(old)) + 1), range(1, len(lines_of(new)) + 1)))
    if not compared:
        return found
    with TemporaryDirectory() as scratch:
        for side, name in enumerate(("old", "new")):
            (folder := Path(scratch, name)).mkdir()
            for index, texts in compared.items():
                (folder / str(index)).write_bytes(texts[side].encode(errors="backslashreplace"))
        printed = git_bytes(Path(scratch), *_DIFF, *_PLAINLY, "old", "new", env=_NO_SETTINGS, conflicts=True)
    for file, old_start, old_count, new_start, new_count in _MARK.findall(b"\n" + printed):
        if file:
            edits = found[int(file)]
        else:
            edits.append(Edit(_lines(old_start, old_count), _lines(new_start, new_count)))
    return found


def _lines(start: bytes, count: bytes) -> range:
    """Git numbers an empty side by the line before it."""
    size = int(count or 1)
    first = int(start) + (size == 0)
    return range(first, first + size)

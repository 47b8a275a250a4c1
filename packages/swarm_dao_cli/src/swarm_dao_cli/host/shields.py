"""Other tools' settings on disk, in the project's folder and at the top of its repository."""

import os
from collections.abc import Iterator
from pathlib import Path

from swarm_dao_core.record.shields import ATTRIBUTES, Gap, folding_gap, gaps, is_read
from swarm_dao_core.text import listing

from .diagnosis import Diagnosis
from .git.run import try_git
from .system.files import write_outputs


def find_gaps(root: Path) -> Iterator[Gap]:
    """Paths are from `root`. A link may lead anywhere, so it is left to a person."""
    found = list(folding_gap(_text(root / ATTRIBUTES)))
    for up in dict.fromkeys(("", try_git(root, "rev-parse", "--show-cdup") or "")):
        files = {path.name: _text(path) for path in (root / up).iterdir() if is_read(path.name)}
        found += (gap._replace(path=up + gap.path) for gap in gaps(files))
    for gap in found:
        is_plain = (root / gap.path).is_file() and not (root / gap.path).is_symlink()
        yield gap if is_plain or not os.path.lexists(root / gap.path) else gap._replace(mended=None)


def mend(root: Path, path: str, text: str) -> None:
    write_outputs({root / path: text.encode(errors="surrogateescape")})


def diagnose_shields(root: Path) -> Diagnosis:
    if not (root / ".dao").is_dir():
        return Diagnosis("skipped", "There is no log yet.")
    if not (found := list(find_gaps(root))):
        return Diagnosis(
            "ok", "Pull requests fold the log, and no pre-commit, prettier or codespell setting reaches it."
        )
    fixers = listing(dict.fromkeys(gap.tool for gap in found if gap.path != ATTRIBUTES))
    detail = (
        f"The log is not kept from {fixers}, and any rewrite damages it." if fixers else "Pull requests show the log."
    )
    by_hand = " ".join(f"In {gap.path}, {gap.by_hand}." for gap in found)
    return Diagnosis("warning", detail, by_hand + " `swarm-dao init` does that." * all(gap.mended for gap in found))


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""

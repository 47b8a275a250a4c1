"""Changing the user's files so that the old bytes can be given back. The receipts stay in this clone, untracked."""

import difflib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from swarm_dao_cli.host.git.run import git_bytes, try_git
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.files import write_atomically, write_outputs
from swarm_dao_core.errors import DaoError
from swarm_dao_core.text import unix_lines

from .settings_files import Part, text_in, unreadable

_MOST_VERSIONS = 20


class Edit(NamedTuple):
    """One file's text before and after. None is no file."""

    file: Path
    before: str | None
    after: str | None

    @property
    def action(self) -> str:
        return "created" if self.before is None else "removed" if self.after is None else "changed"

    @property
    def diff(self) -> str:
        old, new = (unix_lines(text or "").splitlines() for text in (self.before, self.after))
        # No context, since a neighbouring line may hold a key.
        return "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=0))[2:])


class Receipts:
    """For each file that we changed: what it was without our part, and what we made of it."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._kept: dict[str, list[str | None]] = {}
        with suppress(OSError, ValueError, TypeError):
            self._kept = dict(json.loads((places.shared_path() / "installed.json").read_bytes()))

    def putting(self, folder: Path, parts: Iterable[Part]) -> list[Edit]:
        edits = []
        for file, own in _by_file(folder, parts).items():
            before = _present(file)
            if (after := _through(file, before, [part.put for part in own])) != before:
                self._kept[str(file)] = [self._without(file, before, own), after]
                edits.append(Edit(file, before, after))
        return edits

    def taking(self, folder: Path, parts: Iterable[Part]) -> list[Edit]:
        edits = [
            Edit(file, before := _present(file), self._without(file, before, own))
            for file, own in _by_file(folder, parts).items()
        ]
        for edit in edits:
            self._kept.pop(str(edit.file), None)
        return [edit for edit in edits if edit.before != edit.after]

    def _without(self, file: Path, text: str | None, parts: list[Part]) -> str | None:
        receipt = self._kept.get(str(file))
        if text is None or (receipt and receipt[1] == text):
            return receipt[0] if receipt and text is not None else None
        if (left := _through(file, text, [part.take for part in parts])) == text:
            return text
        if (earlier := _committed_without(file, parts)) is not None:
            receipt = receipt or [earlier]
            if _through(file, earlier, [part.put for part in parts]) == text:
                return earlier
        return (receipt[0] if receipt and _is_bare(receipt[0]) else None) if _is_bare(left) else left

    def apply(self, edits: list[Edit]) -> None:
        if not edits:
            return
        write_outputs({edit.file: edit.after.encode() for edit in edits if edit.after is not None})
        for file in (edit.file for edit in edits if edit.after is None):
            file.unlink()
            with suppress(OSError):  # it stops at the first folder that holds something else
                for folder in file.parents[: len(file.relative_to(self._places.root).parts) - 1]:
                    folder.rmdir()
        write_atomically(self._places.shared() / "installed.json", json.dumps(self._kept).encode(), mode=0o600)


def _committed_without(file: Path, parts: list[Part]) -> str | None:
    """A JSON file as git last had it without our part. It shows which empty objects were the team's own."""
    if file.suffix != ".json":
        return None
    commits = try_git(file.parent, "rev-list", f"--max-count={_MOST_VERSIONS}", "HEAD", "--", file.name) or ""
    with suppress(DaoError, UnicodeDecodeError):  # it was absent then, or unreadable
        for commit in commits.split():
            text = git_bytes(file.parent, "cat-file", "--filters", f"{commit}:./{file.name}").decode()
            if _through(file, text, [part.take for part in parts]) == text:
                _through(file, text, [part.put for part in parts])  # raises if `install` cannot have started from it
                return text
    return None


def _is_bare(text: str | None) -> bool:
    return "".join((text or "").split()) in {"", "{}"}


def _by_file(folder: Path, parts: Iterable[Part]) -> dict[Path, list[Part]]:
    grouped: dict[Path, list[Part]] = {}
    for part in parts:
        grouped.setdefault(folder / part.file, []).append(part)
    return grouped


def _present(file: Path) -> str | None:
    return text_in(file) if file.exists() else None


def _through(file: Path, text: str | None, steps: Iterable[Callable[[str], str]]) -> str:
    text = text or ""
    try:
        for step in steps:
            text = step(text)
    except (ValueError, RecursionError) as error:
        raise unreadable(file, error) from error
    return text

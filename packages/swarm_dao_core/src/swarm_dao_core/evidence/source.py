"""The files that evidence is drawn from: those of one commit, or of the working tree."""

import codecs
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

_STRAY_ZEROS = 0.01  # a few zero bytes must not let code pass for a binary file


class Hit(NamedTuple):
    """A line that a search found."""

    path: str
    line: int
    text: str


class Source(Protocol):
    """Paths are from the project's root. No link is followed. `source_at` gives one that holds back secret files."""

    def paths(self) -> Sequence[str]:
        """The name of every file, whether or not it can be read."""

    def texts(self, paths: Collection[str]) -> Mapping[str, str]:
        """The text of those that are text files here, with Unix line ends."""

    def search(self, needles: Collection[str], *, words: bool = False, endings: Collection[str] = ()) -> Sequence[Hit]:
        """The lines that hold any of the needles, perhaps only as whole words, or in files with these endings."""
        if not needles:
            return []
        pattern = re.compile((r"(?<!\w)(?:{})(?!\w)" if words else "{}").format("|".join(map(re.escape, needles))))
        texts = self.texts([path for path in self.paths() if not endings or path.endswith(tuple(endings))])
        return [
            Hit(path, number, line)
            for path, text in texts.items()
            if pattern.search(text)
            for number, line in enumerate(lines_of(text), 1)
            if pattern.search(line)
        ]


class ListedSource(Source):
    """Files that one function lists and another reads. Nothing is read that was not listed."""

    def __init__(self, listed: Callable[[], Sequence[str]], read: Callable[[Sequence[str]], Mapping[str, str]]) -> None:
        self._listed, self._read = listed, read

    @cached_property
    def _known(self) -> dict[str, None]:
        return dict.fromkeys(self._listed())

    def paths(self) -> Sequence[str]:
        return list(self._known)

    def texts(self, paths: Collection[str]) -> Mapping[str, str]:
        return self._read([path for path in paths if path in self._known])


class EditedSource(Source):
    """Another source with some files replaced or, where they have no text, gone."""

    def __init__(self, under: Source, edits: Mapping[str, str | None]) -> None:
        self._under, self._edits = under, edits
        kept = {path: text for path, text in edits.items() if text is not None}
        self._over = ListedSource(lambda: list(kept), lambda paths: {path: kept[path] for path in paths})

    def paths(self) -> Sequence[str]:
        return sorted([*(path for path in self._under.paths() if path not in self._edits), *self._over.paths()])

    def texts(self, paths: Collection[str]) -> Mapping[str, str]:
        return {**self._under.texts([path for path in paths if path not in self._edits]), **self._over.texts(paths)}

    def search(self, needles: Collection[str], *, words: bool = False, endings: Collection[str] = ()) -> Sequence[Hit]:
        under, over = (it.search(needles, words=words, endings=endings) for it in (self._under, self._over))
        return sorted([*(hit for hit in under if hit.path not in self._edits), *over])


def text_in(data: bytes) -> str | None:
    """A file's text, or None if it is binary."""
    try:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and data.count(0) > len(data) // 4:
            text = data.decode("utf-16")
        else:
            text = data.decode("utf-8-sig", "strict" if b"\0" in data else "backslashreplace")
    except UnicodeDecodeError:
        return None
    return None if text.count("\0") > len(text) * _STRAY_ZEROS else text.replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    """The lines as git numbers them."""
    return text.removesuffix("\n").split("\n") if text else []

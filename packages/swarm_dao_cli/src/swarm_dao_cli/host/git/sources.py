"""The files of a commit or of the working tree, searched by git."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from swarm_dao_cli.host.git.crypt import encrypted_files
from swarm_dao_core.diff import Blob
from swarm_dao_core.errors import DaoError
from swarm_dao_core.evidence.source import Hit, ListedSource, Source, text_in
from swarm_dao_core.governance.config import LOG_FOLDER

from .run import git_bytes, read_blobs
from .trees import NO_INDEX, files_at

# Every setting that could change what is printed is overruled. With --text, no attribute can hide a file.
_GREP = ("grep", "-z", "-n", "--text", "--no-textconv", "--no-color", "--no-column", "--no-full-name")
_ENV = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "0", "LC_ALL": "C"}
_HIT = re.compile(r"([^\0]*)\0(\d+)\0([^\n]*)\n")
_NO_MATCH = "it ended with code 1."


class CommitSource(Source):
    """The project's files in one commit."""

    def __init__(self, root: Path, commit: str) -> None:
        self._root, self._commit = root, commit
        self._texts: dict[str, str | None] = {}

    @cached_property
    def _blobs(self) -> Mapping[str, Blob]:
        return files_at(self._root, self._commit)

    def paths(self) -> Sequence[str]:
        return list(self._blobs)

    def texts(self, paths: Collection[str]) -> Mapping[str, str]:
        files = {path: blob.id for path in paths if (blob := self._blobs.get(path)) and blob.is_file}
        if new := [name for name in files.values() if name not in self._texts]:
            self._texts.update(zip(new, map(text_in, read_blobs(self._root, new)), strict=True))
        return {path: text for path, name in files.items() if (text := self._texts[name]) is not None}

    def search(self, needles: Collection[str], *, words: bool = False, endings: Collection[str] = ()) -> Sequence[Hit]:
        return _grep(self._root, self._commit, needles, endings, words=words)


class WorkingSource(ListedSource):
    """The project's files on disk. Outside a repository a search reads them all."""

    def __init__(
        self, root: Path, listed: Callable[[], Sequence[str]], read: Callable[[Sequence[str]], Mapping[str, str]]
    ) -> None:
        super().__init__(listed, read)
        self._root = root

    def search(self, needles: Collection[str], *, words: bool = False, endings: Collection[str] = ()) -> Sequence[Hit]:
        try:
            hits = _grep(self._root, None, needles, endings, words=words)
        except DaoError:
            return super().search(needles, words=words, endings=endings)
        # Git also looks through a folder that has become a link.
        plain = {path: (file := self._root / path).resolve() == file for path in {hit.path for hit in hits}}
        encrypted = set(encrypted_files(self._root))  # which are plain text on disk
        return [hit for hit in hits if plain[hit.path] and hit.path not in encrypted]


def _grep(
    root: Path, commit: str | None, needles: Collection[str], endings: Collection[str], *, words: bool
) -> list[Hit]:
    if not needles:
        return []
    logs = (f":(exclude,glob)**/{LOG_FOLDER}/**", f":(exclude){LOG_FOLDER}/")  # the last spares git the walk
    places, env = [*(f"*{ending}" for ending in endings or [""]), *logs], _ENV | NO_INDEX if commit else _ENV
    options = (*_GREP, "--no-recurse-submodules", *["-w"] * words, "-f", "-")
    where = (commit or "--untracked", "--", *places)
    # One Perl pattern is many times quicker than a list of strings, but git can be built without them.
    for kind, patterns in (("-P", "|".join(map(re.escape, needles))), ("-F", "\n".join(needles))):
        try:
            printed = git_bytes(root, *options, kind, *where, stdin=patterns.encode(errors="replace"), env=env)
            break
        except DaoError as error:
            if error.cause.endswith(_NO_MATCH):
                return []
            if kind == "-F":
                raise
    skipped = len(commit) + 1 if commit else 0
    found = _HIT.findall(os.fsdecode(printed))
    return [Hit(path[skipped:], int(number), line.rstrip("\r")) for path, number, line in found if "\0" not in line]

"""Reading a repository with git's plumbing."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from swarm_dao_core.diff import Blob, Change, Edit
from swarm_dao_core.errors import DaoError, UnsupportedError

from .requirements import in_repository
from .run import PLAIN, commit_named, git, git_bytes, read_blobs, split_paths, try_git
from .trees import NO_INDEX, changes_between

_RENAMES_COMPARED = 1000
_TREES_ONLY = PLAIN | NO_INDEX


class GitRepository:
    """A `Repository` around the project at `root`."""

    def __init__(self, root: Path) -> None:
        try:
            top, _, self.prefix = git(root, "rev-parse", "--show-toplevel", "--show-prefix").partition("\n")
        except DaoError as error:
            if in_repository(root):
                raise
            step = "Run it inside one, or run `git init` and commit your files."
            raise UnsupportedError("This needs a git repository.", step) from error
        self.root, self.top = root, Path(top)
        self._blobs: dict[str, bytes] = {}

    def _git(self, *args: str, stdin: bytes = b"") -> str:
        return git(self.top, *args, stdin=stdin, env=_TREES_ONLY if args[0] == "diff-tree" else PLAIN)

    def _try(self, *args: str) -> str | None:
        return try_git(self.top, *args, env=PLAIN)

    def resolve(self, name: str) -> str | None:
        return commit_named(self.top, name)

    def merge_base(self, first: str, second: str) -> str | None:
        return self._try("merge-base", first, second)

    def changes(self, old: str, new: str) -> Sequence[Change]:
        return changes_between(self.top, old, new)

    def patch(self, old: str, new: str) -> Mapping[str, str]:
        return {path: "(binary)" if "\0" in text else text for path, text in self._patches(old, new, context=8).items()}

    def _patches(self, old: str, new: str, *, context: int) -> Mapping[str, str]:
        # --text, or an attribute in the change could hide its lines from a reviewer.
        options = ("-r", "--no-renames", "--ignore-submodules=none", "-p", "--text", f"-U{context}")
        whole = git_bytes(self.top, "diff-tree", *options, old, new, env=_TREES_ONLY).decode(errors="replace")
        parts: dict[str, str] = {}
        for header, body in re.findall(r"(?ms)^diff --git ([^\n]*)\n(.*?)(?=^diff --git |\Z)", whole):
            parts[header] = parts.get(header, "") + body  # a new type is two parts
        return dict(zip((change.path for change in self.changes(old, new)), parts.values(), strict=True))

    def renames(self, old: str, new: str) -> Mapping[str, str]:
        options = ("-r", "-z", "-M", f"-l{_RENAMES_COMPARED}", "--name-status", "--diff-filter=R")
        items = split_paths(self._git("diff-tree", *options, old, new, "--"))
        return dict(zip(items[2::3], items[1::3], strict=True))

    def edits(self, pairs: Sequence[tuple[str, str]]) -> Sequence[Sequence[Edit]]:
        from .text_edits import edits_between  # noqa: PLC0415 - only a review needs it

        return edits_between(pairs)

    def find(self, commit: str, paths: Collection[str]) -> Mapping[str, str]:
        asked = [path for path in paths if "\n" not in path]
        names = os.fsencode("".join(f"{commit}:{path}\n" for path in asked))
        answers = self._git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=names)
        found = zip(asked, answers.split("\n") if asked else (), strict=True)
        return {path: answer.removeprefix("blob ") for path, answer in found if answer.startswith("blob ")}

    def files(self, commit: str, folder: str, only: Collection[str] = ()) -> Mapping[str, Blob]:
        places = [f"{folder}/{name}/" for name in only] or [f"{folder}/"]
        return {path[len(folder) + 1 :]: blob for path, blob in self._listed(commit, places).items()}

    def _listed(self, commit: str, places: Collection[str]) -> dict[str, Blob]:
        files = {}
        for line in split_paths(self._git("ls-tree", "-r", "-z", commit, "--", *places)):
            facts, _, path = line.partition("\t")
            mode, _, name = facts.split(" ")
            files[path] = Blob(mode, name)
        return files

    def read(self, ids: Iterable[str]) -> Sequence[bytes]:
        wanted = list(ids)
        if new := [name for name in dict.fromkeys(wanted) if name not in self._blobs]:
            self._blobs.update(zip(new, read_blobs(self.top, new), strict=True))
        return [self._blobs[name] for name in wanted]

"""The user's clone, read with git's plumbing: attributes and diff settings play no part."""

import os
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from swarm_dao_core.diff import Blob, Change
from swarm_dao_core.enforcement.clone import Branch, Commit, Logged, Merged
from swarm_dao_core.errors import DaoError, InputError, RefusedError
from swarm_dao_core.paths import few_places
from swarm_dao_core.review.secret_files import untracked_secret_files
from swarm_dao_core.text import one_line

from .branches import USUAL_BASES, Branches
from .requirements import require_recent_git
from .run import PLAIN, git, git_bytes, identity, split_paths
from .status import edited, has_uncommitted_work, untracked
from .trees import RAW, edited_tree, raw_changes

_BASE_BRANCHES = ("refs/remotes", *(f"refs/heads/{name}" for name in USUAL_BASES))
_STAGE = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
_COMMITS_HINTED, _PATHS_AT_ONCE, _MESSAGES = 10, 200, 20


class GitClone(Branches):
    """A `Clone`."""

    def merged(self, base: str, head: str) -> Merged:
        require_recent_git(self.top)  # even where this change needs no merge, so that it fails from the first day
        start = self.merge_base(base, head)
        if start is None:
            name = self.branch_names(base, head)[0] or "main"
            raise InputError(f"{one_line(name, 100)} shares no history with the change.", self._how_to_fetch(name))
        if start in {base, head}:
            return Merged(head if start == base else base)
        # Only a real merge shows where edits land after the base has renamed a file into a critical folder.
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        printed = git_bytes(self.top, "merge-tree", *options, base, head, env=PLAIN, conflicts=True)
        tree, *conflicts = split_paths(os.fsdecode(printed))
        return Merged(tree, frozenset(conflicts))

    def merged_text(self, ancestor: str, ours: str, theirs: str) -> bytes | None:
        if not self.has([ours, ancestor, theirs]):
            return None
        with TemporaryDirectory() as scratch:
            files = [Path(scratch, name) for name in ("ours", "ancestor", "theirs")]
            for file, data in zip(files, self.read([ours, ancestor, theirs]), strict=True):
                file.write_bytes(data)
            try:
                return git_bytes(self.top, "merge-file", "--stdout", "--quiet", *map(str, files))
            except DaoError:
                return None

    def blobs(self, commit: str, paths: Collection[str]) -> Mapping[str, Blob]:
        wanted = set(paths)
        found = self._listed(commit, _pathspec(paths)) if paths else {}
        return {path: blob for path, blob in found.items() if path in wanted}

    def has(self, ids: Collection[str]) -> bool:
        asked = "".join(f"{name}\n" for name in ids).encode()
        return " missing" not in self._git("cat-file", "--batch-check", stdin=asked)

    def hunks(self, changes: Sequence[Change]) -> Mapping[str, str]:
        # Numbers stand for the paths, so that a file and a folder of one name can both be shown.
        named = {f"{number:07}": change for number, change in enumerate(changes)}
        old = edited_tree(self.top, None, {name: it.before for name, it in named.items() if it.before})
        new = edited_tree(self.top, None, {name: it.after for name, it in named.items() if it.after})
        patches = self._patches(old, new, context=3)
        return {named[name].path: re.sub(r"(?ms)\A.*?(?=^@@|\Z)", "", patch) for name, patch in patches.items()}

    def ever_held(self, folder: str, tip: str, *, since: Collection[str]) -> Sequence[tuple[str, Blob]]:
        stops = (f"^{commit}" for commit in since if re.fullmatch(r"[0-9a-f]{40,64}", commit))
        commits = self._git("rev-list", "--ignore-missing", tip, *stops)
        if not commits:
            return []
        options = ("--stdin", "--no-commit-id", "-m", "--root", *RAW, "--", f"{folder}/")
        changes = raw_changes(self._git("diff-tree", *options, stdin=f"{commits}\n".encode()))
        return list(dict.fromkeys((it.path, blob) for it in changes for blob in (it.before, it.after) if blob))

    def main_line(self, tip: str, paths: Collection[str], *, after: str, or_since: str) -> Sequence[Commit]:
        known = re.fullmatch(r"[0-9a-f]{40,64}", after) and self.has([after])
        stop = f"^{after}" if known else f"--since={or_since}"
        rows = self._git("rev-list", "--first-parent", "--parents", "--reverse", stop, tip, "--").splitlines()
        places = _pathspec(paths)
        pairs = "".join(f"{' '.join(row.split()[:2])}\n" for row in rows).encode()
        printed = (
            self._git("diff-tree", "--stdin", "--always", "--root", *RAW, "--", *places, stdin=pairs) if rows else ""
        )
        found = re.findall(r"([0-9a-f]{40,64})\0((?::[^\0]*\0[^\0]*\0)*)", printed)
        return [Commit(name, raw_changes(raw)) for name, raw in found]

    def lately_changed(self, folder: str, tip: str) -> Sequence[str]:
        latest = self._git("rev-list", "--first-parent", f"--max-count={_COMMITS_HINTED}", tip, "--", folder).split()
        if not latest:
            return []
        since = self._try("diff-tree", "-z", "--name-only", f"{latest[-1]}^:{folder}", f"{tip}:{folder}")
        return split_paths(self._try("ls-tree", "-z", "--name-only", f"{tip}:{folder}") if since is None else since)

    def messages(self, base: str, head: str) -> Sequence[str]:
        options = ("--no-merges", "--reverse", "--no-commit-header", "--format=%B%x00")
        found = self._git("rev-list", *options, head, f"^{base}").split("\0")
        return [message.strip() for message in found if message.strip()][:_MESSAGES]

    def log(self, tip: str, most: int) -> Sequence[Logged]:
        options = (f"--max-count={most}", "--date-order", "--no-commit-header", "--encoding=UTF-8")
        printed = git_bytes(self.top, "rev-list", *options, "--format=%ct %H %P%n%B%x00", tip, "--", env=PLAIN)
        found = re.findall(r"(\d*) (\w+) (.*)\n([^\0]*)\0", printed.decode(errors="replace"))
        return [Logged(name, tuple(parents.split()), int(at or 0), text.strip()) for at, name, parents, text in found]

    def line_counts(self, commits: Sequence[Logged]) -> Mapping[str, Mapping[str, int]]:
        pairs = "".join(f"{it.id} {it.parents[0]}\n" for it in commits).encode()
        options = ("--stdin", "--always", "-r", "-z", "--numstat", "--no-renames")
        counts: dict[str, dict[str, int]] = {}
        files: dict[str, int] = {}
        for item in split_paths(self._git("diff-tree", *options, stdin=pairs) if commits else ""):
            if "\t" in item:
                *lines, path = item.split("\t", 2)
                files[path] = sum(int(number) for number in lines if number != "-")
            else:
                files = counts[item] = {}
        return counts

    def staged(self) -> tuple[str, Sequence[Change]]:
        self._require_resolved()
        base = self.resolve("HEAD") or self._git("hash-object", "-t", "tree", "--stdin")
        return base, raw_changes(self._git("diff-index", "--cached", "--ita-invisible-in-index", *RAW, base, "--"))

    def _require_resolved(self) -> None:
        if self._unmerged:
            raise InputError("Some files still have conflicts.", "Resolve them, stage them, and try again.")

    @cached_property
    def _unmerged(self) -> str:
        return self._git("ls-files", "--unmerged")

    def arriving(self) -> Sequence[Change]:
        other = self.resolve("MERGE_HEAD")
        if not other or not self._git("for-each-ref", "--count=1", "--contains", other, *_BASE_BRANCHES):
            return []
        start = self.merge_base("HEAD", other)
        return self.changes(start, other) if start else []

    def unstaged(self) -> Sequence[str]:
        changed = (path for path, is_unstaged in edited(self.top, self.prefix).items() if is_unstaged)
        return list(dict.fromkeys((*(path.removesuffix("/") for path in untracked(self.top)), *changed)))

    def edited_submodules(self, paths: Collection[str]) -> Sequence[str]:
        return [path for path in paths if has_uncommitted_work(self.top / path)]

    def next_commit(self, *, working: Collection[str] = ()) -> str:
        self._require_resolved()
        parents = list(filter(None, map(self.resolve, ("HEAD", "MERGE_HEAD"))))
        if not parents:
            raise InputError("This repository has no commit yet.", "Make a first commit, then try again.")
        index = self.top / self._git("rev-parse", "--git-path", "index")
        with TemporaryDirectory() as scratch:
            env = {**PLAIN, "GIT_INDEX_FILE": str(Path(scratch, "index"))}
            if index.exists():
                shutil.copy2(index, env["GIT_INDEX_FILE"])
            if taken := sorted({*working} - {*untracked_secret_files(self, working)}):
                git(self.top, *_STAGE, stdin=_joined(taken), env=env)
            tree = git(self.top, "write-tree", env=env)
        if len(parents) == 1 and tree == self._git("rev-parse", "HEAD^{tree}"):
            return parents[0]
        links = (word for parent in parents for word in ("-p", parent))
        return git(self.top, "commit-tree", "--no-gpg-sign", tree, *links, env=PLAIN | identity(self.top))

    def stage(self, paths: Collection[str]) -> None:
        self._git(*_STAGE, stdin=_joined(paths))

    def remove_untracked(self, paths: Collection[str]) -> None:
        if paths:
            self._git("clean", "--force", "--quiet", "--", *paths)

    def move_branch(self, branch: Branch, commit: str) -> None:
        self._git("update-ref", "-m", "swarm-dao approve", f"refs/heads/{branch.name}", commit, branch.local or "")

    def push(self, branch: Branch, commit: str) -> None:
        ref, seen = f"refs/heads/{branch.name}", self._tip(f"refs/remotes/{branch.remote}/{branch.name}")
        # A plain push would bring back a branch, or its last commits, that the author has since taken away.
        lease = [f"--force-with-lease={ref}:{seen}"] if seen and self.merge_base(seen, commit) == seen else []
        try:
            git(self.top, "push", "--quiet", *lease, "--", branch.remote, f"{commit}:{ref}")
        except DaoError as error:
            step = f"If {branch.name} has moved or gone, run `git fetch --prune {branch.remote}`, and look at it again."
            raise RefusedError(f"Nothing was recorded, since {error.cause}", step) from error

    def fetch(self) -> None:
        git(self.top, "fetch", "--quiet", "--all")


def _pathspec(paths: Collection[str]) -> set[str]:
    """Few enough for a command line. None at all stands for the whole tree, with the log that can dwarf it."""
    places = few_places(paths, _PATHS_AT_ONCE)
    return places if len(places) <= _PATHS_AT_ONCE else set()


def _joined(paths: Collection[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))

"""One file's past, read without walking the log."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from swarm_dao_core.diff import Blob
from swarm_dao_core.enforcement.file_history import Arrival, Line, Version
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.config import LOG_FOLDER
from swarm_dao_core.text import count, one_line

from .clone import GitClone
from .run import PLAIN, git, split_paths
from .trees import RAW, raw_changes

_SOON, _RENAMES_COMPARED = 20, 1000


class GitFileHistory(GitClone):
    """A `FileHistory`."""

    def path_of(self, given: str) -> str:
        if "\0" in given or "\n" in given:
            raise InputError("That path has a line break or a null in it.", "Name one file.")
        whole = self.root / given
        place = Path(os.path.realpath(whole.parent), whole.name)  # a link is a file of its own
        if not place.is_relative_to(self.top):
            raise InputError(f"{one_line(given, 200)} is outside this repository.", f"Name a file in {self.top}.")
        if os.path.isdir(place) and not place.is_symlink():  # noqa: PTH112 - pathlib's raises for a long name
            raise InputError(f"{one_line(given, 200) or '.'} is a folder.", "Name one file, as PATH or PATH:LINE.")
        return place.relative_to(self.top).as_posix()

    def on_disk(self, path: str) -> bool:
        return os.path.lexists(self.top / path)

    def is_edited(self, path: str, committed: Blob | None) -> bool:
        if committed is None or not self.on_disk(path):
            return self.on_disk(path) != bool(committed)
        return committed.is_file and self._try("hash-object", "--", path) != committed.id

    def line(self, path: str, number: int) -> Line:
        file = self.top / path
        lines = 1 if file.is_symlink() else len(re.findall(rb"[^\n]*\n|[^\n]+", file.read_bytes()))
        if number > lines:
            raise InputError(f"{path} has {count(lines, 'line')}.", "Name one of them, or leave the line out.")
        if not self.find("HEAD", [path]) and not self._git("ls-files", "--", path):
            return Line(None, path, number)
        # Revisions that the user's settings skip would pass their lines to another commit.
        options = ("--porcelain", "--no-ignore-revs-file", "--no-textconv", f"-L{number},{number}")
        printed = self._git("-c", "core.quotePath=true", "blame", *options, "--", path)
        commit, then, _ = printed.split(" ", 2)
        name = re.findall(r"(?m)^filename (.*)$", printed)[0]
        return Line(commit if commit.strip("0") else None, _unquoted(name), int(then))

    def versions(self, path: str, tip: str) -> Sequence[Version]:
        found: dict[str, Version] = {}
        asked = [(path, tip)]
        for name, start in asked:
            under_name = self._under_one_name(name, start)
            absent = {it.commit for it in under_name if it.blob is None}
            for version in under_name:
                parents = version.parents
                if version.blob and set(parents) <= absent and (old := self._renamed_from(version)):
                    last = self._git("rev-list", "--max-count=1", f"{version.commit}^", "--", old)
                    asked.append((old, last))
                    parents = (last,)
                found.setdefault(version.commit, version._replace(parents=parents))
        return list(found.values())

    def _under_one_name(self, path: str, tip: str) -> list[Version]:
        log = self._git("rev-list", "--parents", "--date-order", "--format=%as%x00%an%x00%s", tip, "--", path)
        rows = re.findall(r"commit (.*)\n(.*?)\0(.*?)\0(.*)", log)
        if not rows:
            return []
        # With -m a merge is listed too, against each parent that it differs from.
        asked = "".join(f"{row[0].split()[0]}\n" for row in rows).encode()
        printed = self._git("diff-tree", "--stdin", "-m", "--root", *RAW, "--", path, stdin=asked)
        edits = re.findall(r"([0-9a-f]{40,64})\0((?::[^\0]*\0[^\0]*\0)*)", printed)
        blobs = {commit: it.after for commit, raw in edits for it in raw_changes(raw) if it.path == path}
        listed = ((names.split(), about) for names, *about in rows)
        return [Version(names[0], path, blobs.get(names[0]), tuple(names[1:]), *about) for names, about in listed]

    def _renamed_from(self, version: Version) -> str | None:
        """Git's own --follow would read every file of the log, and take a copy for a rename."""
        options = ("-r", "-z", "-M", f"-l{_RENAMES_COMPARED}", "--name-status", "--diff-filter=R", "--no-commit-id")
        but_the_log = ("--", ".", f":(exclude,literal){self.prefix}{LOG_FOLDER}")
        env = PLAIN | {"GIT_LITERAL_PATHSPECS": "0"}
        items = split_paths(git(self.top, "diff-tree", *options, version.commit, *but_the_log, env=env))
        return dict(zip(items[2::3], items[1::3], strict=True)).get(version.path)

    def arrivals(self, commits: Sequence[str]) -> Mapping[str, Arrival]:
        head, default = self.commit_named("HEAD"), self.default_branch()
        fork = self.merge_base(default.tip, head) if default else None
        tip = default.tip if default and fork else head
        rows = self._git("rev-list", "--parents", tip, "--not", f"{commits[-1]}^@", "--").splitlines()
        parents = {names[0]: names[1:] for names in map(str.split, rows)}
        line = []
        while tip in parents:
            line.append(tip)
            tip = next(iter(parents[tip]), "")
        found: dict[str, Arrival | None] = {}
        for place, step in reversed(list(enumerate(line))):
            arrival = Arrival(parents[step][0], step, line[max(place - _SOON, 0)]) if parents[step] else None
            brought = [step]
            for commit in brought:
                if commit in parents and commit not in found:
                    found[commit] = arrival
                    brought += parents[commit]
        unmerged = Arrival(fork, head, head) if fork else None
        return {commit: arrival for commit in commits if (arrival := found.get(commit, unmerged))}

    def changed_names(self, folder: str, spans: Collection[tuple[str, str]]) -> Mapping[tuple[str, str], Sequence[str]]:
        commits = list({commit for span in spans for commit in span})
        asked = os.fsencode("".join(f"{commit}:{folder}\n" for commit in commits))
        answers = self._git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=asked).splitlines()
        trees = {commit: it[5:] for commit, it in zip(commits, answers, strict=True) if it.startswith("tree ")}
        nothing = self._git("hash-object", "-t", "tree", "--stdin")
        pairs = {span: " ".join(trees.get(commit, nothing) for commit in span) for span in spans}
        differing = "".join({f"{pair}\n" for pair in pairs.values() if len(set(pair.split())) > 1})
        names: dict[str, list[str]] = {}
        listed: list[str] = []
        for row in self._git("diff-tree", "--stdin", "--name-only", stdin=differing.encode()).splitlines():
            if re.fullmatch(r"[0-9a-f]{40,64} [0-9a-f]{40,64}", row):
                listed = names[row] = []
            else:
                listed.append(row)
        return {span: names.get(pair, []) for span, pair in pairs.items()}


def _unquoted(name: str) -> str:
    return os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1")) if name[0] == '"' else name

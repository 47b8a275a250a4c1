"""Snapshots of a scope as git commits, and putting one back."""

import json
import os
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.files import write_atomically
from swarm_dao_cli.host.system.swap import AGAIN, swapping
from swarm_dao_core.advice import advise, command
from swarm_dao_core.diff import LINK, SUBMODULE, Blob, Change
from swarm_dao_core.errors import DaoError, RefusedError
from swarm_dao_core.planning.snapshots import PathFilter, Saved, Snapshot, Work
from swarm_dao_core.ports import Project
from swarm_dao_core.text import listing, one_line

from . import disk
from .ancestry import existing, lines_apart
from .run import git, split_paths
from .saved import ROLLED_OVER, SNAPSHOTS, save, saved_for
from .sealed_files import SealedFiles
from .status import is_checked_out
from .trees import BUT_THE_LOG, files_at

_LOG = ("log", "--no-show-signature", "--no-color")


class _Edit(NamedTuple):
    """One path that a commit changed."""

    side: str
    commit: str
    at: int
    branch: str
    author: str
    path: str


class GitSnapshots:
    """Each snapshot is HEAD with the wanted files, byte for byte, as they are on disk. git-crypt's are encrypted."""

    def __init__(self, places: Places, project: Project) -> None:
        self._places, self._root, self._project = places, places.root, project

    def take(self, uid: str, wanted: PathFilter) -> Snapshot:
        head, index = existing(self._root, "HEAD"), disk.read_index(self._root, *BUT_THE_LOG)
        committed = self._files_at(head)
        paths, secret = self._present(index, committed, wanted)
        files = SealedFiles(self._places, uid).stored(paths)
        before = {path: blob for path, blob in _plain(committed).items() if wanted(path) and path not in index.absent}
        edits = {path: files.get(path) for path in {*before, *files} if before.get(path) != files.get(path)}
        kept = self._save(SNAPSHOTS, uid, head, edits)
        # Should .gitignore change, these must not pass for new files. Even their names stay out of git.
        ignored = git(self._root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        write_atomically(self._ignored_list(kept.commit), json.dumps([*split_paths(ignored), *secret]).encode())
        return Snapshot(kept.commit, head, kept.ref, len(files), secret)

    def has(self, uid: str, commit: str) -> bool:
        return any(kept.commit == commit for kept in saved_for(self._root, SNAPSHOTS, uid))

    def work_since(self, uid: str, commit: str, wanted: PathFilter) -> Work:
        root = self._root
        disk.require_at_rest(disk.git_folder_of(root))
        head, index = existing(root, "HEAD"), disk.read_index(root, *BUT_THE_LOG)
        committed, whole = self._files_at(head), self._files_at(commit)
        self._require_within_reach(commit, whole, index, wanted)
        paths, secret = self._present(index, committed, wanted)
        then = {path: blob for path, blob in _plain(whole).items() if wanted(path)}
        then = {path: then[path] for path in then.keys() - index.absent - {*secret}}
        was_ignored = self._ignored_at(commit)
        files = SealedFiles(self._places, uid)
        now = files.hashed((path for path in paths if path in then or not was_ignored(path)), beside=then)
        seen = files.hashed(then.keys() - now.keys(), beside=then) | now
        changed = sorted(path for path in then | now if then.get(path) != seen.get(path))
        work = Work(
            [Change(it, then.get(it), now.get(it)) for it in changed], secret, saved_for(root, ROLLED_OVER, uid)
        )
        if not changed:
            if not work.saved:
                self._refuse_if_elsewhere(commit, wanted)
            return work
        doomed = now.keys() & changed
        for path in changed:
            if path not in now and (obstacle := disk.in_the_way(root, path, doomed)):
                raise RefusedError(
                    f"{obstacle} stands where {path} goes back, and is ignored or out of scope. Nothing was changed.",
                    "Move it away, then roll back again.",
                )
        if head is None:
            return work
        commits = self._own_commits(commit, {*changed})
        self._refuse_if_merged_apart(head, committed, work.changes)
        return self._with_history(work, commits)

    def restore(self, uid: str, work: Work) -> Sequence[Saved]:
        root, paths = self._root, [change.path for change in work.changes]
        old = {change.path: change.before for change in work.changes if change.before}
        files = SealedFiles(self._places, uid)
        with swapping(root, self._places.local()) as swap:
            for path, data in files.contents(old).items():
                _write(swap.incoming / path, data, old[path].mode)
            now = files.stored(paths)
            kept = self._save(ROLLED_OVER, uid, existing(root, "HEAD"), {path: now.get(path) for path in paths})
            swap.replace(old, sorted(now.keys() - old.keys()))
            if {path: it.id for path, it in files.hashed(paths, beside=old).items()} != {
                path: it.id for path, it in old.items()
            }:
                raise DaoError("The files are not as in the snapshot, though they were put back.", AGAIN)
        return [*dict.fromkeys([*work.saved, kept])]

    def _files_at(self, commit: str | None) -> Mapping[str, Blob]:
        return files_at(self._root, commit) if commit else {}

    def _present(self, index: disk.Index, committed: Collection[str], wanted: PathFilter) -> tuple[set[str], list[str]]:
        """The wanted paths that git does not ignore and, apart from them, those that HEAD lacks and hold a secret."""
        untracked = split_paths(git(self._root, "ls-files", "-z", "--others", "--exclude-standard", *BUT_THE_LOG))
        paths, masker = set(filter(wanted, {*index.files, *untracked} - index.absent)), self._project.masker()
        secret = sorted(
            path for path in paths if path not in committed and disk.holds_a_secret(self._root, path, masker)
        )
        return paths.difference(secret), secret

    def _ignored_list(self, commit: str) -> Path:
        return self._places.shared() / "ignored" / f"{commit}.json"

    def _ignored_at(self, snapshot: str) -> PathFilter:
        listed = self._ignored_list(snapshot)
        ignored = set(json.loads(listed.read_bytes()) if listed.exists() else ())
        return lambda path: path in ignored or any(f"{up}/" in ignored for up in disk.parents_of(path))

    def _save(self, kind: str, uid: str, head: str | None, edits: Mapping[str, Blob | None]) -> Saved:
        prefix = git(self._root, "rev-parse", "--show-prefix")
        return save(self._root, kind, uid, head, {prefix + path: blob for path, blob in edits.items()})

    def _require_within_reach(
        self, snapshot: str, then: Mapping[str, Blob], index: disk.Index, wanted: PathFilter
    ) -> None:
        """Only files on this disk are put back, so nothing else in the scope may have changed."""
        if unseen := sorted(path for path in filter(wanted, index.absent) if index.files[path] != then.get(path)):
            raise RefusedError(
                f"{listing(unseen)} has changed, and is outside your sparse checkout. Nothing was changed.",
                "Bring it in with `git sparse-checkout add`, then roll back again.",
            )
        links = {path for files in (then, index.files) for path, blob in files.items() if blob.mode == SUBMODULE}
        links = set(filter(wanted, links))
        disk.require_submodules(self._root, {path: then.get(path) for path in sorted(links)})
        for path in sorted(links):
            if index.files.get(path) != then.get(path) and not is_checked_out(self._root / path):
                named = shlex.quote(os.path.relpath(self._root / path))
                raise RefusedError(
                    f"The submodule {path} has changed, and is not checked out. Nothing was changed.",
                    f"Run `git restore --staged --source={snapshot[:12]} -- {named}`, then roll back again.",
                )

    def _with_history(self, work: Work, commits: Sequence[str]) -> Work:
        """A later commit that was itself undone leaves no trace here, since files are compared, not counted."""
        staged = disk.hashed(self._root, (it.path for it in work.changes), filtered=True) if commits else {}
        for commit in commits:
            files = files_at(self._root, commit)
            if any(files.get(change.path) != change.before for change in work.changes):
                later = [it.path for it in work.changes if files.get(it.path) not in {it.after, staged.get(it.path)}]
                return work._replace(first=commit, later=later)
        return work

    def _refuse_if_merged_apart(self, head: str, committed: Mapping[str, Blob], changes: Sequence[Change]) -> None:
        """After a squash or a rebase elsewhere, merging an undoing from here would change nothing there."""
        for name, (tip, fork) in lines_apart(self._root, head).items():
            there, shared = self._files_at(tip), self._files_at(fork)
            for path, before, *_ in changes:
                if there.get(path) == committed.get(path) and there.get(path) not in {before, shared.get(path)}:
                    raise RefusedError(
                        f"The work on {path} is also on {name}, where it would stay. Nothing was changed.",
                        "Pull or switch to that branch, and roll back there.",
                    )

    def _own_commits(self, snapshot: str, paths: Collection[str]) -> list[str]:
        """The commits since the snapshot that changed these paths, oldest first. It refuses if any is not ours."""
        executor, _ = self._author(snapshot)
        base, commits = existing(self._root, f"{snapshot}^"), dict[str, None]()
        for edit in self._edits("--topo-order", "--left-right", "--cherry-pick", f"{base}...HEAD" if base else "HEAD"):
            if edit.path not in paths:
                continue
            if edit.side == "<":
                raise RefusedError(
                    f"The snapshot rests on commit {edit.commit}, which changed {edit.path} and is not on this branch.",
                    f"Switch to a branch that has it, or pick files: `git restore --source={snapshot[:12]} -- PATH`.",
                )
            if edit.author.casefold() != executor:
                raise RefusedError(
                    f"That would undo commit {edit.commit} by {one_line(edit.author)}, "
                    f"which has since changed {edit.path}.",
                    "Nothing was changed. Undo only the proposal's own commits, with `git revert`.",
                )
            commits[edit.commit] = None
        return list(reversed(commits))

    def _refuse_if_elsewhere(self, snapshot: str, wanted: PathFilter) -> None:
        """With nothing to undo here, the executor's later commits on another branch are likely to be the work."""
        executor, taken = self._author(snapshot)
        # Work that was merged and then reverted by hand is gone, whatever other branches hold.
        if any(wanted(edit.path) for edit in self._edits("--ignore-missing", "HEAD", f"^{snapshot}")):
            return
        for edit in self._edits("--ignore-missing", "--source", "--branches", "--remotes", "--not", "HEAD"):
            if edit.at >= taken and edit.author.casefold() == executor and wanted(edit.path):
                otherwise = "If that is other work, or you will drop the branch, end the grant with"
                raise RefusedError(
                    f"There is nothing to undo here, but the branch {edit.branch} has since changed {edit.path}.",
                    advise("Pull it or switch to it, and roll back there. {} {}.", otherwise, command("veto")),
                )

    def _author(self, commit: str) -> tuple[str, int]:
        at, author = git(self._root, *_LOG, "-1", "--format=%at %aN <%aE>", commit, "--").split(" ", 1)
        return author.casefold(), int(at)

    def _edits(self, *revisions: str) -> Iterator[_Edit]:
        names = ("-z", "-c", "--root", "--name-only", "--no-renames", "--relative")
        about: list[str] = []
        for item in split_paths(git(self._root, *_LOG, *names, "--format=/%m %h %at %S %aN <%aE>", *revisions, "--")):
            if item.startswith("/"):  # which no path does
                about = item[1:].split(" ", 4)
            else:
                side, commit, at, branch, author = about
                yield _Edit(side, commit, int(at), branch, author, item.removeprefix("\n"))


def _plain(files: Mapping[str, Blob]) -> dict[str, Blob]:
    return {path: blob for path, blob in files.items() if blob.mode != SUBMODULE}


def _write(file: Path, data: bytes, mode: str) -> None:
    if mode == LINK:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(os.fsdecode(data))
    else:
        write_atomically(file, data, mode=0o777 if mode == disk.PROGRAM else 0o666)

"""Bringing a change into the user's files and index. It can be killed anywhere, and run again."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from swarm_dao_cli.host.git.ancestry import existing
from swarm_dao_cli.host.git.disk import (
    Index,
    git_folder_of,
    hashed,
    holds_a_secret,
    in_the_way,
    parents_of,
    read_index,
    require_at_rest,
)
from swarm_dao_cli.host.git.run import PLAIN, configured, git, split_paths, try_git
from swarm_dao_cli.host.git.saved import save, saved_for
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.secrets.known import users_masker
from swarm_dao_cli.host.system.swap import AGAIN, PartlyDoneError, Swap, swapping
from swarm_dao_core.diff import SUBMODULE, Blob, Change, in_project
from swarm_dao_core.errors import DaoError, RefusedError
from swarm_dao_core.planning.snapshots import Saved
from swarm_dao_core.text import listing

from .commits import HOOKLESS, Commits

_OWN_INDEX = HOOKLESS | dict.fromkeys(("core.sparseCheckout", "core.splitIndex", "core.fsmonitor"), "false")


def resting_head(repository: Commits) -> str:
    """The commit that is checked out, if git is free to change the checkout."""
    folder = git_folder_of(repository.top)
    require_at_rest(folder)
    if (lock := folder / "index.lock").exists():
        raise RefusedError(
            f"Git's index is locked by {lock}, so nothing was changed.",
            "Wait for the git that is running. If none is, delete that file.",
        )
    if (head := existing(repository.top, "HEAD")) is None:
        raise RefusedError("This branch has no commit yet.", "Switch to one that has.")
    return head


class CheckoutEdit:
    """Changes to HEAD's files. A path may be as it is before or after, on the disk or staged: git has both.

    Making one refuses if anything else would be lost, except an ignored file, which is saved under `kind`.
    """

    def __init__(self, repository: Commits, changes: Sequence[Change], kind: str, uid: str) -> None:
        self._repository, self._top, self._kind, self._uid = repository, repository.top, kind, uid
        self._changes = {change.path: change for change in changes}
        self.saved: list[Saved] = saved_for(self._top, kind, uid)
        self._index = index = read_index(self._top, around=self._changes)
        self._disk = hashed(self._top, self._changes)
        self._require_staged_work_kept(index)
        self._ignored = self._ignored_in_the_way()
        self._absent = sorted(path for path in index.absent & self._changes.keys() if self._changes[path].after)
        files = {path: it.after for path, it in self._changes.items() if it.after and it.after.mode != SUBMODULE}
        self._remove = sorted(self._disk.keys() - files.keys())
        gone = {path.casefold() for path in self._remove}  # on some disks that is the same file
        self._put = {
            path: blob
            for path, blob in files.items()
            if path not in index.absent and (self._disk.get(path) != blob or path.casefold() in gone)
        }
        self._require_room()

    @property
    def is_done(self) -> bool:
        return not (self._put or self._remove or self._unstaged(self._index))

    @contextmanager
    def made(self, head: str) -> Iterator[None]:
        """If the block fails, the files and the index go back to how they were."""
        with swapping(self._top, Places(self._repository.root).local()) as swap:
            self._write_out(swap)
            if self._ignored:
                kept = hashed(self._top, self._ignored, keep=True)
                self.saved = [*dict.fromkeys([*self.saved, save(self._top, self._kind, self._uid, head, kept)])]
            swap.replace(self._put, self._remove)
            self._stage({path: change.after for path, change in self._changes.items()})
            try:
                self._mark_absent(self._absent)
                if wrong := self._unstaged(read_index(self._top, around=self._changes)):
                    raise DaoError(f"Git did not stage {listing(wrong)}.", AGAIN)  # noqa: TRY301
                yield
            except PartlyDoneError:
                raise
            except DaoError as error:
                self._unstage(error)
                raise
        self._tidy_submodules()
        try_git(self._top, "update-index", "-q", "--refresh")

    def _unstaged(self, index: Index) -> list[str]:
        return [path for path, change in self._changes.items() if index.files.get(path) != change.after]

    def _require_staged_work_kept(self, index: Index) -> None:
        if index.conflicts:
            raise RefusedError("Some files still have conflicts, so nothing was changed.", "Resolve them first.")
        staged = {path for path, it in self._changes.items() if index.files.get(path) not in {it.before, it.after}}
        # Staging a file drops whatever is staged as its folder, or below it.
        new = {path for path, change in self._changes.items() if change.after and path not in index.files}
        staged |= {up for path in new for up in parents_of(path) if up in index.files and up not in self._changes}
        below = tuple(f"{path}/" for path in new)
        staged |= {path for path in index.files if path.startswith(below) and path not in self._changes}
        self._refuse_over(staged)

    def _ignored_in_the_way(self) -> list[str]:
        def unknown(found: Mapping[str, Blob]) -> list[str]:
            sides = {path: (self._changes[path].before, self._changes[path].after) for path in found}
            return [path for path, blob in found.items() if all(not it or it.id != blob.id for it in sides[path])]

        own = unknown(hashed(self._top, unknown(self._disk), filtered=True))
        untracked = [path for path in own if not self._changes[path].before and path not in self._index.files]
        ignored = self._ignored_among(untracked)
        self._refuse_over({*own} - ignored)
        if secret := [path for path in own if holds_a_secret(self._top, path, users_masker(self._repository.root))]:
            raise RefusedError(
                f"That would replace {self._named(secret)}, which is ignored, and secrets are never copied into git. "
                "Nothing was changed.",
                "Move it away, and run this again.",
            )
        return own

    def _ignored_among(self, paths: Sequence[str]) -> set[str]:
        if not paths:
            return set()
        listed = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *paths)
        ignored = set(split_paths(git(self._top, *listed, env=PLAIN)))
        # An attempt that was killed may have saved one, and then replaced the .gitignore.
        for saved in self.saved:
            kept = self._repository.find(saved.commit, paths)
            ignored |= {path for path, blob in kept.items() if blob == self._disk[path].id}
        return ignored

    def _refuse_over(self, paths: Collection[str]) -> None:
        if paths:
            raise RefusedError(
                f"You have uncommitted changes in {self._named(paths)}. Nothing was changed.",
                "Commit or stash them first.",
            )

    def _require_room(self) -> None:
        for path in self._put.keys() - self._disk.keys():
            if obstacle := in_the_way(self._top, path, self._doomed):
                raise RefusedError(
                    f"{self._named([obstacle])} stands where {self._named([path])} goes. Nothing was changed.",
                    "Move it away, and run this again.",
                )

    @cached_property
    def _doomed(self) -> set[str]:
        return set(self._remove)

    def _named(self, paths: Collection[str]) -> str:
        return listing(sorted(in_project(self._repository, path) for path in paths))

    def _write_out(self, swap: Swap) -> None:
        """Git writes the files, through the user's filters and with their line ends."""
        if self._put:
            env = {"GIT_INDEX_FILE": str(swap.scratch / "index"), **configured(_OWN_INDEX)}
            self._stage(self._put, env)
            git(self._top, "checkout-index", "--all", f"--prefix={swap.incoming}/", env=env)

    def _stage(self, files: Mapping[str, Blob | None], env: Mapping[str, str] | None = None) -> None:
        rows = []
        for path, blob in sorted(files.items(), key=lambda item: item[1] is not None):
            any_side = blob or self._changes[path].before or self._changes[path].after
            assert any_side  # noqa: S101 - a change has a side
            rows.append(f"{blob.mode if blob else 0} {any_side.id}\t{path}\0")
        git(self._top, "update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)), env=env)

    def _mark_absent(self, paths: Collection[str]) -> None:
        if paths:
            git(self._top, "update-index", "--skip-worktree", "-z", "--stdin", stdin=os.fsencode("\0".join(paths)))

    def _unstage(self, error: DaoError) -> None:
        try:
            self._stage({path: self._index.files.get(path) for path in self._changes})
            self._mark_absent(self._index.absent & self._changes.keys())
        except DaoError:
            raise PartlyDoneError(error.cause) from error

    def _tidy_submodules(self) -> None:
        """As git does: one that is not checked out is an empty folder."""
        for path, before, after, *_ in self._changes.values():
            with suppress(OSError):
                if after and after.mode == SUBMODULE and path not in self._index.absent:
                    if not in_the_way(self._top, path, ()):
                        (self._top / path).mkdir(parents=True)
                elif before and before.mode == SUBMODULE and not after:
                    (self._top / path).rmdir()

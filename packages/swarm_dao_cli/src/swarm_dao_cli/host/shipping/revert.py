"""Undoing a known change by a three-way merge, which keeps whatever came after it."""

import os
from collections.abc import Sequence

from swarm_dao_cli.host.git.ancestry import contains, existing, lines_apart
from swarm_dao_cli.host.git.disk import hashed, read_index, require_submodules
from swarm_dao_cli.host.git.requirements import require_recent_git
from swarm_dao_cli.host.git.run import PLAIN, git, git_bytes, split_paths
from swarm_dao_cli.host.git.saved import ROLLED_OVER
from swarm_dao_cli.host.git.trees import edited_tree, files_at
from swarm_dao_core.diff import SUBMODULE, Blob, Change, in_project
from swarm_dao_core.shipping.checkout import Reversal, Reverted

from .checkout import CheckoutEdit, resting_head
from .commits import Commits


class GitRevert:
    """A `Revert` of `changes`, which were made to the commit `base`."""

    def __init__(self, repository: Commits, base: str, changes: Sequence[Change]) -> None:
        require_recent_git(repository.top)
        self._repository, self._top = repository, repository.top
        self.head = resting_head(repository)
        # Git 2.38 cannot be told a merge's base, so both sides are made children of it.
        self._done = self._draft(edited_tree(self._top, base, {it.path: it.after for it in changes}))
        self._undone = self._draft(base, self._done)
        self._submodules = {it.path for it in changes if any(side and side.mode == SUBMODULE for side in it[1:3])}
        self._changes = changes
        self._known: dict[str, Reversal] = {}

    def on(self, tip: str) -> Reversal:
        if tip not in self._known:
            sides = (self._draft(tip, self._done), self._undone)
            options = ("--write-tree", "-z", "--name-only", "--no-messages")
            printed = git_bytes(self._top, "merge-tree", *options, *sides, env=PLAIN, conflicts=True)
            tree, *conflicts = split_paths(os.fsdecode(printed))
            named = [in_project(self._repository, path) for path in conflicts]
            self._known[tip] = Reversal(tree, self._repository.changes(tip, tree), named)
        return self._known[tip]

    def lines_apart(self) -> dict[str, tuple[str, str | None]]:
        return lines_apart(self._top, self.head)

    def copies_of(self, branch: str) -> dict[str, str]:
        listed = ("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)")
        rows = git(self._top, *listed, f"refs/heads/{branch}", f"refs/remotes/*/{branch}").splitlines()
        return dict(row.split() for row in rows)

    def contains(self, tip: str, commit: str) -> bool:
        return existing(self._top, commit) is not None and contains(self._top, tip, commit)

    def uncommitted(self) -> Sequence[str]:
        committed = {change.path for change in self.on(self.head).changes} | self._submodules
        if not (rest := [change for change in self._changes if change.path not in committed]):
            return []
        top, absent = self._top, read_index(self._top, around=[change.path for change in rest]).absent
        # Only tracked files are stored: what stands at a new file's path may be anything.
        edits: dict[str, Blob | None] = {}
        edits |= hashed(top, (it.path for it in rest if it.before and it.after), keep=True, filtered=True)
        others = hashed(top, (it.path for it in rest if it.path not in edits), filtered=True)
        for path, before, after, *_ in rest:
            if not (before and after) and path not in absent and others.get(path) == after:
                edits[path] = after
        reversal = self.on(self._draft(edited_tree(top, self.head, edits)))
        named = (in_project(self._repository, change.path) for change in reversal.changes)
        undone = {in_project(self._repository, path) for path in committed}
        return [path for path in named if path not in undone and path not in reversal.conflicts]

    def in_checkout(self, uid: str) -> Reverted:
        reversal = self.on(self.head)
        # Even where the link is already undone, the submodule's own files may not be.
        links = files_at(self._top, reversal.tree) if self._submodules else {}
        require_submodules(self._top, {path: links.get(path) for path in self._submodules})
        edit = CheckoutEdit(self._repository, reversal.changes, ROLLED_OVER, uid)
        paths = [in_project(self._repository, change.path) for change in reversal.changes]
        if was_done := edit.is_done:
            return Reverted(paths, edit.saved, was_done)
        with edit.made(self.head):
            return Reverted(paths, edit.saved, was_done)

    def commit_on(self, tip: str, message: str) -> str:
        return self._repository.commit(self.on(tip).tree, [tip], message)

    def _draft(self, files_of: str, *parents: str) -> str:
        return self._repository.draft(f"{files_of}^{{tree}}", parents, "revert")

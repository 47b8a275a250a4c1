"""Making commits with no checkout, signed and worded as the user's own would be."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from swarm_dao_cli.host.git.repository import GitRepository
from swarm_dao_cli.host.git.run import configured, git, identity
from swarm_dao_cli.host.git.trees import edited_tree, files_at
from swarm_dao_cli.host.secrets.known import users_masker
from swarm_dao_core.diff import Blob
from swarm_dao_core.errors import DaoError, RefusedError

from .message_hooks import message_hooks, through_hooks

HOOKLESS = {"core.hooksPath": os.devnull}
NO_HOOKS = configured(HOOKLESS)


class Commits(GitRepository):
    """A repository to add to. Paths are from the project's root, which may lie below the repository's."""

    def is_on_a_branch(self, commit: str) -> bool:
        return bool(git(self.top, "for-each-ref", "--count=1", "--contains", commit, "refs/heads", "refs/remotes"))

    def project_files(self, commit: str) -> Sequence[str]:
        return list(files_at(self.root, commit))

    def with_record(self, commit: str, files: Mapping[str, bytes], message: str) -> str:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for number, data in enumerate(files.values()):
                (folder / str(number)).write_bytes(data)
            names = os.fsencode("".join(f"{folder / str(number)}\n" for number in range(len(files))))
            hashes = git(self.top, "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).split()
        edits = {self.prefix + path: Blob("100644", blob) for blob, path in zip(hashes, files, strict=True)}
        tree = edited_tree(self.top, commit, edits)
        try:
            message = self._worded(message)
        except RefusedError:  # nobody can retitle a record, so it goes under a subject that the hook has taken
            subject = self._message_of(commit).partition("\n")[0]
            message = self._worded(f"{subject}\n\n{message}")
        return self._write(tree, [commit], message, signed=self._signs())

    def merged_tree(self, ancestor: str, ours: str, theirs: str) -> str | None:
        """The tree that has both sides' changes, unless both changed one file, or one made a folder of it."""
        here, there = (
            {change.path: change.after for change in self.changes(ancestor, side)} for side in (ours, theirs)
        )
        paths = {*here, *there}
        folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
        if paths & folders or any(here[path] != there[path] for path in here.keys() & there.keys()):
            return None
        return edited_tree(self.top, ours, there)

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """One for a branch: its message has been through the user's hooks, and it is signed if theirs are."""
        return self._write(tree, parents, self._worded(message), signed=self._signs())

    def draft(self, tree: str, parents: Sequence[str], message: str) -> str:
        """One that only holds work, and so must not depend on a hook or a signer."""
        return self._write(tree, parents, self._masked(message), signed=False)

    def sealed(self, draft: str) -> str:
        if not self._signs() and not message_hooks(self.top):
            return draft
        parents = self._git("rev-parse", f"{draft}^@").split()
        return self.commit(f"{draft}^{{tree}}", parents, self._message_of(draft))

    def require_committable(self, messages: Iterable[str]) -> None:
        for message in dict.fromkeys(messages):
            self._worded(message)
        if self._signs():
            self._write("HEAD^{tree}", [], "A trial of the signing key\n", signed=True)

    def _signs(self) -> bool:
        return self._git("config", "--type=bool", "--default=false", "commit.gpgSign") == "true"

    def _message_of(self, commit: str) -> str:
        return self._git("cat-file", "commit", commit).partition("\n\n")[2] + "\n"

    def _masked(self, message: str) -> str:
        return users_masker(self.root).text(message)  # an older record may hold a key

    def _worded(self, message: str) -> str:
        message, hooks = self._masked(message), message_hooks(self.top)
        return through_hooks(self.top, hooks, message, self.identity) if hooks else message

    def _write(self, tree: str, parents: Sequence[str], message: str, *, signed: bool) -> str:
        words = ("commit-tree", *["--gpg-sign"] * signed, tree, *(word for it in parents for word in ("-p", it)))
        try:
            return git(self.top, *words, stdin=message.encode(errors="replace"), env=self.identity)
        except DaoError as error:
            if not signed:
                raise
            step = "Unlock or mend your signing key, so that `git commit` works here, or turn commit.gpgsign off."
            raise RefusedError(f"commit.gpgsign is on, but git cannot sign. {error.cause}", step) from error

    @cached_property
    def common(self) -> Path:
        """The git folder that every worktree shares."""
        return (self.top / git(self.top, "rev-parse", "--git-common-dir")).resolve()

    @cached_property
    def identity(self) -> dict[str, str]:
        return identity(self.top)

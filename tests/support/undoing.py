"""Repositories to merge and roll back in."""

import re
import shlex

from .repo import Repo


def with_submodule(repo, tmp_path):
    """Add the submodule `lib`, and give its checkout."""
    source = Repo.create(tmp_path / "library", {"x": "old\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(source.root), "lib")
    repo.git("commit", "-qm", "Add the library")
    return Repo(repo.root / "lib")


def follow(repo, advice):
    """Run the git command that a message names."""
    repo.git(*shlex.split(re.search(r"`git\s+([^`]*)`", advice)[1]))


def add_to_branch(repo, branch, files):
    other = Repo(repo.root.with_name("other-worktree"))
    repo.git("worktree", "add", "-q", str(other.root), branch)
    other.write(files)
    other.commit()
    repo.git("worktree", "remove", str(other.root))

"""Lean commits, which spare a worktree a large log. Git goes through its whole index each time, on disk or not.

A lean commit is a child of the real one that lacks the log, so any git tool finds the worktree clean. None is ever the
parent of a commit of ours.
"""

from swarm_dao_cli.host.git.repository import GitRepository
from swarm_dao_cli.host.git.run import OUR_NAME, PLAIN, git
from swarm_dao_cli.host.git.trees import edited_tree
from swarm_dao_core.governance.config import LOG_FOLDER

LARGE_LOG = 20_000  # bytes of its tree: about 500 proposals
_MESSAGE = "chore: leave the log out of this worktree"


def lean(repository: GitRepository, commit: str) -> str:
    """What a worktree checks out for a commit: itself, unless its log is large. It is the same each time."""
    top, log = repository.top, repository.prefix + LOG_FOLDER
    asked = f"{commit}:{log}\n".encode(errors="surrogateescape")
    found = git(top, "cat-file", "--batch-check=%(objecttype) %(objectsize)", stdin=asked, env=PLAIN)
    kind, _, size = found.partition(" ")
    if kind != "tree" or not size.isdecimal() or int(size) < LARGE_LOG:
        return commit
    parent, at = git(top, "rev-list", "-1", "--no-commit-header", "--format=%H %ct", commit, "--", env=PLAIN).split()
    env = OUR_NAME | dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{at} +0000")
    tree = edited_tree(top, parent, {log: None})
    return git(top, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", _MESSAGE, tree, env=env)


def real(repository: GitRepository, head: str) -> str:
    """The commit that a worktree's head stands for. Anyone's own commit there stands for itself."""
    parent = repository.resolve(f"{head}^")
    return parent if parent and lean(repository, parent) == head else head


def with_the_log(repository: GitRepository, tree: str, *, made_on: str, parent: str) -> str:
    """The tree of `parent` with each change that `tree` makes to its lean commit `made_on`, any to the log included."""
    if made_on == parent:
        return tree
    return edited_tree(repository.top, parent, {it.path: it.after for it in repository.changes(made_on, tree)})

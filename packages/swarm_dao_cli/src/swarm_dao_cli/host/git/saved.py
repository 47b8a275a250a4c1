"""Files that are kept as commits under refs/swarm-dao, made without the user's index, hooks or filters."""

from collections.abc import Mapping
from pathlib import Path

from swarm_dao_core.diff import Blob
from swarm_dao_core.planning.snapshots import Saved

from .run import git, identity
from .trees import edited_tree

SNAPSHOTS, ROLLED_OVER, MERGED_OVER = "snapshots", "replaced", "merged-over"


def save(folder: Path, kind: str, uid: str, head: str | None, edits: Mapping[str, Blob | None]) -> Saved:
    """Keep `head` with these edits, whose paths are from the repository's top."""
    tree, parents = edited_tree(folder, head, edits), ("-p", head) if head else ()
    message = f"swarm-dao {kind}: {uid}"
    commit = git(folder, "commit-tree", "--no-gpg-sign", *parents, "-m", message, tree, env=identity(folder))
    # The commit is in the name so that a second attempt never displaces what a first one kept.
    git(folder, "update-ref", ref := f"refs/swarm-dao/{kind}/{uid}-{commit[:8]}", commit)
    return Saved(ref, commit)


def saved_for(folder: Path, kind: str, uid: str) -> list[Saved]:
    """Oldest first. An attempt that was killed may have left some."""
    listed = ("for-each-ref", "--sort=committerdate", "--format=%(refname) %(objectname)")
    return [Saved(*row.split()) for row in git(folder, *listed, f"refs/swarm-dao/{kind}/{uid}-*").splitlines()]

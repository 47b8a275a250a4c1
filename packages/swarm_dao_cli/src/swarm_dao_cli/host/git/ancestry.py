"""Questions about history whose answer decides what is replaced, so a git that fails never passes for a no."""

from pathlib import Path

from .branches import USUAL_BASES
from .run import git


def existing(folder: Path, name: str) -> str | None:
    """The commit of this name, if there is one."""
    found = git(folder, "cat-file", "--batch-check=%(objectname)", stdin=f"{name}^{{commit}}\n".encode())
    return None if " " in found else found


def contains(folder: Path, tip: str, commit: str) -> bool:
    return not git(folder, "rev-list", "--max-count=1", commit, f"^{tip}", "--")


def _fork_point(folder: Path, first: str, second: str) -> str | None:
    """The newest commit that both contain."""
    bases = (row[1:] for row in git(folder, "rev-parse", f"{first}...{second}").split() if row.startswith("^"))
    return next(bases, None)


def current_branch(folder: Path) -> str | None:
    return git(folder, "branch", "--show-current") or None


def lines_apart(folder: Path, head: str) -> dict[str, tuple[str, str | None]]:
    """By name, each main line that has commits which `head` lacks: its tip, and where it parted from `head`."""
    forks = {name: (tip, _fork_point(folder, head, tip)) for name, tip in _main_lines(folder).items() if tip != head}
    return {name: (tip, fork) for name, (tip, fork) in forks.items() if tip != fork}


def _main_lines(folder: Path) -> dict[str, str]:
    """By name, the tips that work is merged into: the default branch, here and as fetched, and HEAD's upstream."""
    fields = "--format=%(refname)\t%(objectname)\t%(symref)\t%(if)%(HEAD)%(then)%(upstream)%(end)"
    rows = [row.split("\t") for row in git(folder, "for-each-ref", fields, "refs/heads", "refs/remotes").splitlines()]
    names = {_branch_of(target) for _, _, target, _ in rows if target} or set(USUAL_BASES)
    followed = {upstream for *_, upstream in rows}
    return {ref.split("/", 2)[2]: tip for ref, tip, *_ in rows if _branch_of(ref) in names or ref in followed}


def _branch_of(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]

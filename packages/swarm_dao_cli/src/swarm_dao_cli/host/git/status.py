"""How a checkout differs from its last commit. Plain `git status` would look at every file of the log."""

from pathlib import Path

from swarm_dao_core.governance.config import LOG_FOLDER, in_a_log

from .run import git, split_paths

# An exclusion by pathspec alone would not keep git from walking the folders.
UNTRACKED = ("--others", "--exclude-standard", f"--exclude=**/{LOG_FOLDER}/")


def edited(top: Path, prefix: str) -> dict[str, bool]:
    """Each changed or staged path outside the logs, and whether it has work that is not staged, as in a submodule.

    Paths are from the top. `prefix` leads to our project.
    """
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=none")
    printed = git(top, "--no-optional-locks", "status", *options, "--", f":(exclude,literal){prefix}{LOG_FOLDER}/")
    return {row[3:]: row[1] != " " for row in split_paths(printed) if not in_a_log(row[3:])}


def untracked(top: Path) -> list[str]:
    """What is new and not ignored, outside the logs. A repository's path ends in a slash."""
    return [path for path in split_paths(git(top, "ls-files", "-z", *UNTRACKED)) if not in_a_log(path)]


def has_uncommitted_work(submodule: Path) -> bool:
    options = ("--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
    return is_checked_out(submodule) and bool(git(submodule, "--no-optional-locks", "status", *options))


def is_checked_out(submodule: Path) -> bool:
    return not submodule.is_symlink() and (submodule / ".git").exists()

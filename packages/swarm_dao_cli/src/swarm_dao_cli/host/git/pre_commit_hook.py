"""Installing the pre-commit hook beside whatever hook the user already has."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from swarm_dao_cli.host.system.files import write_atomically
from swarm_dao_core.errors import RefusedError, UnsupportedError

from .requirements import in_repository, require_recent_git
from .run import git, try_git

_MARK = b"# Installed by `swarm-dao hooks install`."
_KEPT = "before-swarm-dao"
# The user's hook runs first, since it may stage files.
_SCRIPT = """#!/bin/sh
{mark} `swarm-dao hooks uninstall` removes it.
kept="$0.{kept}"
if [ -x "$kept" ]; then
  "$kept" "$@" || exit
fi
{check}
"""
_GOES_BY_NAME = re.compile(rb"husky|overcommit|basename[ (\"']+\$\{?0|\$\{0##")
_BY_NAME = "exec swarm-dao check --staged"


class Hook(NamedTuple):
    """Where the hook is, and where the user's earlier one is kept."""

    path: Path
    kept: Path | None


def active_hook(root: Path) -> Path:
    """Where git looks for the hook, which follows core.hooksPath."""
    return (root / git(root, "rev-parse", "--git-path", "hooks")).resolve() / "pre-commit"


def own_hooks_folder(root: Path) -> Path:
    """Where git looks without core.hooksPath."""
    return (_git_folder(root) / "hooks").resolve()


def _git_folder(root: Path) -> Path:
    return (root / git(root, "rev-parse", "--git-common-dir")).resolve()


def is_huskys(hook: Path) -> bool:
    return hook.parent.parts[-2:] == (".husky", "_")


def _place(root: Path) -> tuple[Path, bool]:
    """The hook's path, and whether it is this clone's alone."""
    if not in_repository(root):
        raise UnsupportedError("Hooks need a git repository.", "Run `git init` first.")
    hook = active_hook(root)
    if is_huskys(hook):
        raise RefusedError(
            "Husky writes this repository's hooks, and would overwrite ours.",
            "Add the line `swarm-dao check --staged` to .husky/pre-commit.",
        )
    return hook, hook.is_relative_to(_git_folder(root))


def is_ours(hook: Path) -> bool:
    return hook.is_file() and _MARK in hook.read_bytes()


def other_python(hook: Path) -> str | None:
    """The Python that our hook runs, if that is there and belongs to another installation."""
    named = re.search(r"(?m)^if \[ -x (.+) \]; then exec ", os.fsdecode(hook.read_bytes())) if is_ours(hook) else None
    python = Path(shlex.split(named[1])[0]) if named else None
    return str(python) if python and python.exists() and python.parent != Path(sys.executable).parent else None


def _script(*, private: bool) -> bytes:
    check = _BY_NAME
    if private:  # editors run hooks without the user's PATH; a hook that others share cannot name this machine's
        python = shlex.quote(sys.executable)
        check = f"if [ -x {python} ]; then exec {python} -P -m swarm_dao_cli check --staged; fi\n{check}"
    return os.fsencode(_SCRIPT.format(mark=_MARK.decode(), kept=_KEPT, check=check))


def _checked_place(root: Path) -> tuple[Path, Path, bool]:
    """As `_place`, with where the user's hook would be kept. It refuses a hook that cannot be installed."""
    require_recent_git(root)
    hook, private = _place(root)
    scope = try_git(root, "config", "--show-scope", "core.hooksPath") or ""
    setting = scope.partition("\t")[2]
    if scope.startswith(("global", "system")) and setting.startswith(("/", "~")) and not private:
        raise RefusedError(
            f"core.hooksPath gives all your repositories the hooks in {hook.parent}, and ours is for this one.",
            f"Give it a folder of its own with `git config core.hooksPath FOLDER`, or have {hook} run "
            "`swarm-dao check --staged` where there is a .dao folder.",
        )
    if hook.parent.exists() and not hook.parent.is_dir():
        raise RefusedError(
            f"core.hooksPath is {hook.parent}, which turns hooks off.", "Run `git config --unset core.hooksPath`."
        )
    kept = hook.with_name(f"{hook.name}.{_KEPT}")
    if os.path.lexists(hook) and not is_ours(hook):
        if hook.is_file() and _GOES_BY_NAME.search(hook.read_bytes()):
            raise RefusedError(
                f"{hook} seems to depend on its own name, so it cannot be moved aside.",
                "Have it run `swarm-dao check --staged` itself.",
            )
        if os.path.lexists(kept):
            raise RefusedError(f"Both {hook} and {kept} exist.", "Merge them into the first, and install again.")
    return hook, kept, private


def is_installed(root: Path) -> bool:
    return bool(_restorations(active_hook(root)))


def _restorations(hook: Path) -> list[tuple[Path, Path]]:
    """Each copy of our hook, and where the one that it displaced is kept.

    `pre-commit install` renames ours and goes on running it. What we had kept stays under its old name.
    """
    found = []
    for ours in filter(is_ours, (hook.with_name(f"{hook.name}.legacy"), hook)):
        own, first = (file.with_name(f"{file.name}.{_KEPT}") for file in (ours, hook))
        kept = own if os.path.lexists(own) or is_ours(hook) else first
        found.append((ours, kept))
    return found


def preview(root: Path, *, adding: bool) -> list[tuple[Path, str | None, str | None]]:
    """Each file's text before and after `install`, or `uninstall`. None is no file."""

    def text(file: Path) -> str | None:
        return file.read_text(errors="replace") if file.is_file() else None

    if not adding:
        pairs = _restorations(active_hook(root))
        return [it for ours, kept in pairs for it in ((ours, text(ours), text(kept)), (kept, text(kept), None))]
    hook, kept, private = _checked_place(root)
    ours = _script(private=private).decode(errors="replace")
    return [(hook, text(hook), ours)] if is_ours(hook) else [(hook, text(hook), ours), (kept, None, text(hook))]


def install(root: Path) -> Hook:
    hook, kept, private = _checked_place(root)
    if os.path.lexists(hook) and not is_ours(hook):
        hook.rename(kept)
    try:
        write_atomically(hook, _script(private=private), mode=0o777)
    finally:
        if os.path.lexists(kept) and not os.path.lexists(hook):  # or the user's hook would no longer run
            kept.rename(hook)
    return Hook(hook, kept if os.path.lexists(kept) else None)


def uninstall(root: Path) -> Path | None:
    """Remove our hook and put the user's back. Gives its path, or None if ours was not there."""
    hook, _ = _place(root)
    removed = None
    for removed, kept in _restorations(hook):
        if os.path.lexists(kept):
            kept.replace(removed)
        else:
            removed.unlink()
    return removed

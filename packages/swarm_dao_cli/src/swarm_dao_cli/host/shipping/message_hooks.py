"""The team's hooks for commit messages. They run in the user's checkout, and are given the message alone."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from swarm_dao_cli.host.git.run import environment, git
from swarm_dao_cli.host.system.processes import run_command
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.text import one_line

SWITCH = "SWARM_DAO_MESSAGE_HOOKS"
_ARGUMENTS = {"prepare-commit-msg": ("message",), "commit-msg": ()}
_SECONDS = 120


def message_hooks(checkout: Path) -> list[str]:
    """The names of those that `git commit` would run there, in its order."""
    if os.environ.get(SWITCH, "").strip().casefold() == "off":
        return []
    folder = checkout / git(checkout, "rev-parse", "--git-path", "hooks")
    return [name for name in _ARGUMENTS if os.access(folder / name, os.X_OK)]


def through_hooks(checkout: Path, hooks: Sequence[str], message: str, identity: Mapping[str, str]) -> str:
    """The message as they leave it, or `RefusedError`."""
    subject = one_line(message.partition("\n")[0], 200)
    step = f"Give the proposal or task a title that the hook takes, or set {SWITCH}=off to commit without the hook."
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "COMMIT_EDITMSG")
        file.write_bytes(message.encode(errors="replace"))
        env = environment({**identity, "GIT_EDITOR": ":"})
        for name in hooks:
            words = ["git", "hook", "run", name, "--", str(file), *_ARGUMENTS[name]]
            done = run_command(words, cwd=checkout, timeout=_SECONDS, env=env, merge_stderr=True)
            if done.code or done.timed_out:
                said = f"It ran for over {_SECONDS} seconds." if done.timed_out else one_line(done.stdout[-400:], 400)
                raise RefusedError(f'Your {name} hook refuses "{subject}". {said}'.strip(), step)
        left = git(checkout, "stripspace", stdin=file.read_bytes() if file.exists() else b"")
    if not left:
        raise RefusedError(f'Your hooks leave nothing of the message "{subject}".', step)
    return f"{left}\n"

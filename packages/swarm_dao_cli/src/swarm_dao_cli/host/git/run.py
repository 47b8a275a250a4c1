"""Running git."""

import io
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from swarm_dao_core.errors import DaoError, UnsupportedError, os_words
from swarm_dao_core.text import one_line

# Objects as they are stored, and paths as they are spelt.
PLAIN = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
OUR_NAME = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Swarm DAO"), ("EMAIL", "swarm-dao@localhost"))
}
_COUNT, _NUMBERED = "GIT_CONFIG_COUNT", ("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
_MEND = "Mend that and try again."


def git_bytes(
    folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, conflicts: bool = False
) -> bytes:
    """What git prints, or an error that quotes its complaint. `env` adds to our own environment.

    With `conflicts`, a merge that printed its result has not failed for having some.
    """
    try:
        done = _run(["git", *args], folder, stdin, environment(env or {}))
    except FileNotFoundError as error:
        raise UnsupportedError("This needs git, which is not on the PATH.", "Install it.") from error
    except OSError as error:
        raise UnsupportedError(f"Git cannot be started. {os_words(error)}", _MEND) from error
    if done.returncode and not (conflicts and done.returncode == 1 and done.stdout):
        foreign = b"safe.directory" in done.stderr
        step = "Run this as the folder's owner or, if you trust them, run git's command." if foreign else _MEND
        complaint = one_line(os.fsdecode(done.stderr or done.stdout), 600)
        raise DaoError(f"`git {args[0]}` failed: {complaint or f'it ended with code {done.returncode}.'}", step)
    return done.stdout


def _run(command: list[str], folder: Path, stdin: bytes, env: Mapping[str, str]) -> subprocess.CompletedProcess[bytes]:
    """On an interrupt `subprocess.run` would kill git outright, and its lock files would stay."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, env=env) as child:
        try:
            output, complaint = child.communicate(stdin)
        except BaseException:
            child.terminate()
            child.wait()
            raise
    return subprocess.CompletedProcess(command, child.returncode, output, complaint)


def git(folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    """What git prints, without the last line end."""
    return os.fsdecode(git_bytes(folder, *args, stdin=stdin, env=env)).removesuffix("\n")


def try_git(folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str | None:
    """As `git`, but None where git says no, is missing, or finds no repository."""
    try:
        return git(folder, *args, stdin=stdin, env=env)
    except DaoError:
        return None


def commit_named(folder: Path, name: str) -> str | None:
    """The hash of the commit that a branch, tag or revision names, if it names one."""
    return try_git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


def read_blobs(folder: Path, ids: Sequence[str]) -> list[bytes]:
    asked = "".join(f"{name}\n" for name in ids).encode()
    output = io.BytesIO(git_bytes(folder, "cat-file", "--batch=%(objectsize)", "--buffer", stdin=asked, env=PLAIN))
    found = []
    for name in ids:
        if not (size := output.readline().rstrip()).isdigit():
            raise DaoError(f"Git has lost the object {name}.", "Fetch again, or run `git fsck`.")
        found.append(output.read(int(size) + 1)[:-1])
    return found


def identity(folder: Path) -> dict[str, str]:
    """The environment that says who commits where git knows nobody, as on a fresh CI machine."""
    return {} if try_git(folder, "var", "GIT_COMMITTER_IDENT") else dict(OUR_NAME)


def configured(settings: Mapping[str, str]) -> dict[str, str]:
    """The environment that gives git these settings, over the user's. It goes through `environment`."""
    env = {_COUNT: str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def environment(added: Mapping[str, str]) -> dict[str, str]:
    """Ours with `added`. Git has one numbered list of settings, so `configured` ones go after our caller's."""
    env = {**os.environ, **added}
    theirs = os.environ.get(_COUNT, "").strip()
    if _COUNT in added and theirs.isdecimal():
        env |= {name: value for name, value in os.environ.items() if name.startswith(_NUMBERED)}
        for number in range(int(added[_COUNT])):
            env |= {f"{part}{int(theirs) + number}": added[f"{part}{number}"] for part in _NUMBERED}
        env[_COUNT] = str(int(theirs) + int(added[_COUNT]))
    return env


def split_paths(output: str | None) -> list[str]:
    """The items that git printed with `-z`."""
    return [item for item in (output or "").split("\0") if item]

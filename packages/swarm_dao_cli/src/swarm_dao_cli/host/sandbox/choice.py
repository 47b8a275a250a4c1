"""Which sandbox works on this machine, and what its user has allowed."""

import os
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import attrs

from swarm_dao_cli.host.system.processes import run_command
from swarm_dao_cli.host.user_settings import UserSettings, change_settings, load_settings
from swarm_dao_core.advice import advise, option
from swarm_dao_core.errors import InputError, UnsupportedError
from swarm_dao_core.sandbox.choice import Leave, Sandbox
from swarm_dao_core.sandbox.policy import Kind
from swarm_dao_core.text import listing, one_line

from .launch import BACKENDS, confined, program_of

VARIABLE = "SWARM_DAO_SANDBOX"
_TRIAL_SECONDS = 60
_INSTALL = {
    "linux": "Install bubblewrap, as with `apt install bubblewrap` or `dnf install bubblewrap`.",
    "darwin": "Install srt, with `npm install -g @anthropic-ai/sandbox-runtime`.",
}
_working: set[tuple[str, str | None]] = set()


def choose_sandbox(leave: Leave = Leave(), *, off: bool = False) -> Sandbox:  # noqa: B008 - frozen
    """The first back end that works, with `leave` and what the user has saved. Raises if none does, unless `off`."""
    given, leave = leave, checked(leave) | checked(load_settings().sandbox or Leave(), must_exist=False)
    if unset := given.unset(os.environ):
        raise InputError(f"There is no variable {listing(unset)} to give the sandbox.", "Export it, or mend the name.")
    wish = os.environ.get(VARIABLE, "").strip().casefold()
    if off or wish == "off":
        return Sandbox(leave=leave)
    if wish and wish not in BACKENDS:
        raise InputError(
            f'{VARIABLE} cannot be "{one_line(wish, 40)}".', f"Unset it, or give off, {', '.join(BACKENDS)}."
        )
    faults = []
    for name in [wish] if wish else BACKENDS:
        if shutil.which(BACKENDS[name].PROGRAM):
            if not (complaint := _try(name)):
                return Sandbox(name=name, leave=leave)
            faults.append((f"The sandbox, {name}, does not work here: {complaint}", BACKENDS[name].cure(complaint)))
    missing = _INSTALL.get("darwin" if wish == "srt" else sys.platform, "Use WSL 2, with bubblewrap.")
    none = f"{VARIABLE} names {wish}, which is not on the PATH." if wish else "There is no sandbox on this machine."
    cause, cure = faults[0] if faults else (none, missing)
    raise UnsupportedError(
        cause, advise("{} Or go without one, by {} or {}=off.", cure, option("no-sandbox"), VARIABLE)
    )


def save_leave(leave: Leave, *, afresh: bool) -> None:
    """Add to what the user allows every run, or replace it."""
    wanted = checked(leave)

    def changed(old: UserSettings) -> UserSettings:
        new = wanted if afresh else (old.sandbox or Leave()) | wanted
        return attrs.evolve(old, sandbox=None if new == Leave() else new)

    change_settings(changed)


def checked(leave: Leave, *, must_exist: bool = True) -> Leave:
    """With whole paths, so that it means the same from any folder."""

    def whole(given: str) -> str:
        path = os.path.abspath(os.path.expanduser(given))  # noqa: PTH100, PTH111 - links stay, and these never raise
        if not given.strip() or (must_exist and not os.path.lexists(path)):
            raise InputError(
                f'There is no "{one_line(given, 200)}" to open to the sandbox.', "Create it, or mend the path."
            )
        return path

    if not all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in leave.env):
        cause = "The sandbox takes one variable's name at a time, without its value."
        raise InputError(cause, "Export it, and give only NAME. Repeat the option for each.")
    read, write = (tuple(map(whole, paths)) for paths in (leave.read, leave.write))
    return Leave(read=read, write=write, env=leave.env, network=leave.network)


def _try(name: str) -> str:
    """What a back end says when it cannot run a command that does nothing."""
    if (key := (name, program_of(name))) in _working:
        return ""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        try:
            with confined("echo confined", Kind.QUERY, Sandbox(name=name), top=folder) as launch:
                done = run_command(launch, cwd=folder, timeout=_TRIAL_SECONDS, merge_stderr=True)
        except OSError as error:
            return f"{error.strerror}."
    if done.code or "confined" not in done.stdout:
        return one_line(done.stdout, 300) or f"it exited with {done.code}."
    _working.add(key)
    return ""

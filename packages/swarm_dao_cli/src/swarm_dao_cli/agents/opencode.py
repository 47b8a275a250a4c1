"""OpenCode on this machine: where our files go, and what `doctor` asks of it."""

import os
import re
import shutil
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path

from swarm_dao_cli.host.diagnosis import Diagnosis
from swarm_dao_cli.host.system.files import write_atomically, write_outputs
from swarm_dao_cli.host.system.processes import run_command
from swarm_dao_core.errors import DaoError, InputError
from swarm_dao_core.operations.context import Context
from swarm_dao_core.text import one_line, uncoloured
from swarm_dao_opencode.generated import PLUGIN, PROBE_VARIABLE, plugin_file
from swarm_dao_opencode.installer import MANIFEST, Installer, Scope

from .receipts import Edit

_OUR_PLACES = ("plugin*/swarm-dao*", "agent*/dao-*", "command*/dao/*", MANIFEST)


def installer_for(root: Path, scope: Scope) -> Installer:
    return Installer(scope.folder(root), write_atomically)


def rehearsed(installer: Installer, act: Callable[[Installer], object]) -> list[Edit]:
    """What `act` would change, found by letting it work on a copy."""

    def texts(folder: Path) -> dict[Path, str]:
        found = (file for pattern in _OUR_PLACES for file in sorted(folder.glob(pattern)) if file.is_file())
        return {file.relative_to(folder): file.read_bytes().decode(errors="replace") for file in found}

    before = texts(installer.folder)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "opencode"
        write_outputs({copy / name: text.encode() for name, text in before.items()})
        try:
            act(Installer(copy, lambda path, data: write_outputs({path: data})))
        except InputError as error:
            raise InputError(error.cause.replace(str(copy), str(installer.folder)), error.next_step) from error
        after = texts(copy)
    edits = (Edit(installer.folder / name, before.get(name), after.get(name)) for name in before | after)
    return [edit for edit in edits if edit.before != edit.after]


def remember_scripts() -> None:
    """Tell the plugin where the bridge is, for when OpenCode's PATH does not. Nothing in a project names it."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    write_atomically(state / "swarm-dao" / "scripts", sysconfig.get_path("scripts").encode())


_OLDEST_TESTED = {1: (1, 19, 5), 2: (2, 2, 5)}
_START_SECONDS = 120  # V1's first start with a plugin waits for npm
_INSTALL = "`swarm-dao opencode install`"


def _installed(root: Path) -> Scope | None:
    return next((scope for scope in Scope if (scope.folder(root) / PLUGIN).exists()), None)


def _opencode_version(root: Path) -> tuple[int, ...] | None:
    if not (program := shutil.which("opencode")):
        return None
    done = run_command([program, "--version"], cwd=root, timeout=_START_SECONDS)
    if not (found := re.search(r"(\d+)\.(\d+)\.(\d+)", done.stdout)):
        raise DaoError(f"`opencode --version` failed: {one_line(done.stderr or done.stdout)}", "Reinstall OpenCode.")
    return tuple(map(int, found.groups()))


def check_version(_dao: Context, root: Path) -> Diagnosis:
    if not (version := _opencode_version(root)):
        return Diagnosis("skipped", "OpenCode is not on the PATH.")
    name = f"OpenCode {'.'.join(map(str, version))}"
    if version[0] not in _OLDEST_TESTED or version < _OLDEST_TESTED[version[0]]:
        tested = " and ".join(".".join(map(str, oldest)) for oldest in _OLDEST_TESTED.values())
        return Diagnosis("warning", f"{name} is untested; the plugin is tested on {tested}.", "Run `opencode upgrade`.")
    return Diagnosis("ok", f"{name}.")


def check_plugin(_dao: Context, root: Path) -> Diagnosis:
    """OpenCode says nothing when a plugin fails to load, so start it and listen for the bridge."""
    scope, version = _installed(root), _opencode_version(root)
    if scope is None:
        return Diagnosis("warning" if version else "skipped", "It is not installed.", f"For OpenCode, run {_INSTALL}.")
    reinstall = f"`swarm-dao opencode install --force{' --global' if scope is Scope.GLOBAL else ''}`"
    if version and not _loads(root, version):
        detail = "OpenCode started, but the plugin or its bridge did not load. Its tools are missing."
        return Diagnosis("failed", detail, f"Run {reinstall}. If that fails too, see `opencode models --print-logs`.")
    if installer_for(root, scope).differing(plugin_file()):
        return Diagnosis("warning", "It is not this release's plugin.", f"Run {reinstall}.")
    if not version:
        return Diagnosis("warning", "It is installed, but could not be tried.", "Put `opencode` on the PATH.")
    return Diagnosis("ok", f"The {scope} plugin loads, and its bridge answers.")


def _loads(root: Path, version: tuple[int, ...]) -> bool:
    # Listing the models loads the plugins and calls no model. V2 would otherwise leave a service running.
    command = [shutil.which("opencode") or "", "models", *(["--standalone"] if version[0] > 1 else [])]
    with tempfile.TemporaryDirectory() as scratch:
        probe = Path(scratch) / "loaded"
        done = run_command(command, cwd=root, timeout=_START_SECONDS, env={**os.environ, PROBE_VARIABLE: str(probe)})
        if done.code and not probe.exists():
            cause = "It took too long." if done.timed_out else one_line(uncoloured(done.stderr))
            raise DaoError(f"OpenCode did not start. {cause}", "Mend that, until `opencode models` works.")
        return probe.exists()

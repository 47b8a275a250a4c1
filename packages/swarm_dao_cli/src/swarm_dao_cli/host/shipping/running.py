"""Running an install or a check in a worktree."""

import os
import shutil
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import attrs

from swarm_dao_cli.host.sandbox.launch import confined, shares_ports
from swarm_dao_cli.host.system.processes import run_command
from swarm_dao_core.review.checks import TIMED_OUT
from swarm_dao_core.review.ran import Ran
from swarm_dao_core.sandbox.choice import Sandbox
from swarm_dao_core.sandbox.policy import Kind

from .environment import OUTER_ENVIRONMENT, check_variables

_ONE_AT_A_TIME = threading.Lock()
_OUTPUT_BYTES = 8 * 1024 * 1024


def run_in(  # noqa: PLR0917
    top: Path, folder: Path, project: Path, command: str, timeout: float, kind: Kind, sandbox: Sandbox
) -> Ran:
    """Run it in `folder` of the worktree at `top`. `project` is that folder in the user's checkout."""
    told = check_variables(folder, project, sandbox)
    if not shutil.which("python", path=told["PATH"]) and command.startswith("python "):
        typed, command = command in sandbox.typed, f"python3{command.removeprefix('python')}"
        sandbox = attrs.evolve(sandbox, typed=(command,) * typed)
    with (
        _ONE_AT_A_TIME if kind is Kind.CHECK and shares_ports(sandbox) else nullcontext(),
        confined(command, kind, sandbox, top=top, folder=folder, project=project, told=told) as launch,
    ):
        env = {name: value for name, value in launch.env.items() if name not in OUTER_ENVIRONMENT}
        done = run_command(
            replace(launch, env=env), cwd=folder, timeout=timeout, limit=_OUTPUT_BYTES, merge_stderr=True
        )
    output = done.stdout.replace(f"{top}{os.sep}", "").replace(str(top), ".")
    code = 128 - done.code if done.code < 0 else done.code  # a signal, as a shell reports it
    return Ran(TIMED_OUT if done.timed_out else code, output, done.seconds)

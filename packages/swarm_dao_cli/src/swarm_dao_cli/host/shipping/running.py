"""Running an install or a check in a worktree."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import attrs

from swarm_dao_cli.host.sandbox.launch import confined, shares_ports
from swarm_dao_cli.host.system.processes import run_command
from swarm_dao_core.review.ran import TIMED_OUT, Alone, Ran
from swarm_dao_core.sandbox.choice import Leave, Sandbox
from swarm_dao_core.sandbox.policy import Kind

from .environment import OUTER_ENVIRONMENT, check_variables, inherited
from .reports import ADDED_TO, asking_for_reports, collect, report_folder

_OUTPUT_BYTES = 8 * 1024 * 1024


class _Turns:
    """Checks run side by side, except that one may ask to be alone. Those that come after it wait."""

    def __init__(self) -> None:
        self._door, self._changed = threading.Lock(), threading.Condition()
        self._running = 0

    @contextmanager
    def take(self, *, alone: bool) -> Iterator[None]:
        with ExitStack() as door:
            door.enter_context(self._door)
            with self._changed:
                self._changed.wait_for(lambda: not (alone and self._running))
                self._running += 1
            if not alone:
                door.close()
            try:
                yield
            finally:
                with self._changed:
                    self._running -= 1
                    self._changed.notify_all()


_TURNS = _Turns()


def run_in(  # noqa: PLR0917
    top: Path, folder: Path, project: Path, command: str, timeout: float, kind: Kind, sandbox: Sandbox
) -> Ran:
    """Run it in `folder` of the worktree at `top`. `project` is that folder in the user's checkout."""
    told, alone = check_variables(folder, project, sandbox), isinstance(command, Alone)
    if not shutil.which("python", path=told["PATH"]) and command.startswith("python "):
        typed, command = command in sandbox.typed, f"python3{command.removeprefix('python')}"
        sandbox = attrs.evolve(sandbox, typed=(command,) * typed)
    with ExitStack() as stack:
        place = None
        if kind is Kind.CHECK:
            stack.enter_context(_TURNS.take(alone=alone or shares_ports(sandbox)))
        if kind is Kind.CHECK and os.name == "posix":  # elsewhere, nothing reads a file without following links
            place = stack.enter_context(report_folder(top, folder))
            sandbox = attrs.evolve(sandbox, leave=sandbox.leave | Leave(write=(str(place),)))
            told = asking_for_reports(inherited(sandbox, ADDED_TO) | told, place)
        with confined(command, kind, sandbox, top=top, folder=folder, project=project, told=told) as launch:
            env = {name: value for name, value in launch.env.items() if name not in OUTER_ENVIRONMENT}
            done = run_command(
                replace(launch, env=env), cwd=folder, timeout=timeout, limit=_OUTPUT_BYTES, merge_stderr=True
            )
        reports = collect(place, folder) if place else []

    def portable(text: str) -> str:
        return text.replace(f"{top}{os.sep}", "").replace(str(top), ".")

    code = 128 - done.code if done.code < 0 else done.code  # a signal, as a shell reports it
    files = tuple(report._replace(text=portable(report.text)) for report in reports)
    return Ran(TIMED_OUT if done.timed_out else code, portable(done.stdout), done.seconds, files)

"""Who reviews and how the checks run, from the user's options, the project's settings and the base commit."""

from collections.abc import Sequence
from typing import TypedDict

from swarm_dao_core.diff import project_texts
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.config import Config
from swarm_dao_core.governance.seat import REVIEWERS, TRACER, VERIFIER
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.paths import checked_scope
from swarm_dao_core.review.check_setup import CheckSetup
from swarm_dao_core.review.detection import MANIFESTS, detect
from swarm_dao_core.sandbox.choice import Leave, Sandbox

CHECK_SECONDS = 900.0


class ReviewOptions(TypedDict, total=False):
    """`model` reviews. `copy` lists ignored files. `sandbox_` options widen that, and `sandbox=False` goes without."""

    model: str | None
    checks: Sequence[str] | None
    check_timeout: float | None
    install: Sequence[str] | None
    copy: Sequence[str] | None
    sandbox: bool
    sandbox_read: Sequence[str] | None
    sandbox_write: Sequence[str] | None
    sandbox_env: Sequence[str] | None
    sandbox_network: bool


def reviewer_models(dao: Context, asked: str | None, wanted: str | None) -> dict[str, str]:
    """By role, for those that have one. The verifier's stands in for a tracer that has none."""
    chosen = {role: dao.host.model_for(role, asked=asked, wanted=wanted) for role in REVIEWERS}
    chosen[TRACER] = chosen[TRACER] or chosen[VERIFIER]
    return {role: model for role, model in chosen.items() if model}


def commands(given: Sequence[str] | None) -> tuple[str, ...]:
    listed = _each(given)
    if not all(command.strip() for command in listed):
        raise InputError("A command is empty, and so could never fail.", "Give the whole command, in quotes.")
    return tuple(dict.fromkeys(command.strip() for command in listed))


def check_seconds(given: float | None, otherwise: float = CHECK_SECONDS) -> float:
    if given is not None and not 0 < given < 1e6:  # noqa: PLR2004
        raise InputError(f"A check cannot be given {given} seconds.", "Give a number above zero.")
    return given or otherwise


def sandbox_for(dao: Context, options: ReviewOptions, before: Sandbox = Sandbox()) -> Sandbox:  # noqa: B008 - frozen
    """What was allowed `before` stays allowed, but going without a sandbox is asked for each time."""
    for name in ("sandbox", "sandbox_network"):
        if not isinstance(options.get(name), bool | None):
            raise InputError(f"{name} is True or False.", "Give one of those, and not a text or a number.")
    leave = Leave(
        read=_each(options.get("sandbox_read")),
        write=_each(options.get("sandbox_write")),
        env=_each(options.get("sandbox_env")),
        network=bool(options.get("sandbox_network")),
    )
    found = dao.project.workspace().sandbox(leave, off=options.get("sandbox") is False)
    typed = (*before.typed, *commands(options.get("checks")), *commands(options.get("install")))
    return Sandbox(name=found.name, leave=before.leave | found.leave, typed=typed)


def _each(given: Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given or ()))


def unrun_checks(dao: Context, options: ReviewOptions, base: str, config: Config) -> tuple[str, ...]:
    """The project's checks, found without running anything."""
    space = dao.project.workspace()
    found = detect(dict.fromkeys(space.project_files(base)), project_texts(space, base, MANIFESTS), lambda _: False)
    return commands(options.get("checks")) or commands(config.checks) or found.checks


def check_setup(dao: Context, options: ReviewOptions, name: str, base: str) -> CheckSetup:
    space, config = dao.project.workspace(), settings.config(dao)
    files, manifests = space.project_files(base), project_texts(space, base, MANIFESTS)
    checks = commands(options.get("checks")) or commands(config.checks)
    sandbox = sandbox_for(dao, options)
    found = detect(dict.fromkeys(files), manifests, lambda tool: not checks and space.has_tool(tool, sandbox))
    install = commands(options.get("install")) or (
        found.install if config.install is None else commands(config.install)
    )
    listed = checked_scope([*(options.get("copy") or ()), *config.worktree_files])
    # With no lock file, the user's own modules are the only record of which versions work.
    listed += ("node_modules",) * any("--no-package-lock" in command for command in install)
    present = dict.fromkeys(path for pattern in listed for path in space.in_checkout(pattern))
    if missing := [pattern for pattern in options.get("copy") or () if not space.in_checkout(pattern)]:
        raise InputError(f"There is no {missing[0]} to copy into the worktrees.", "Give it from the project's root.")
    return CheckSetup(
        id=name,
        base=base,
        checks=checks or found.checks,
        check_timeout=check_seconds(options.get("check_timeout")),
        install=install,
        copy=tuple(present),
        sandbox=sandbox,
    )

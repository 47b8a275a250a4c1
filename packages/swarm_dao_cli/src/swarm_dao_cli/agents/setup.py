"""`install` and `uninstall`: every host is planned before any is changed, so that a bad file stops it all."""

import os
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from swarm_dao_cli.host.git import pre_commit_hook
from swarm_dao_cli.host.git.requirements import in_repository
from swarm_dao_cli.host.git.run import try_git
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.wiring import wire
from swarm_dao_core.errors import InputError, RefusedError, UnsupportedError, offer
from swarm_dao_core.governance.own_paths import HOST_FILES
from swarm_dao_core.operations.context import Context
from swarm_dao_core.text import one_line
from swarm_dao_opencode.generated import plugin_file
from swarm_dao_opencode.installer import Installer, Scope
from swarm_dao_opencode.tools import agents_and_commands

from . import ci_job
from .all_hosts import HOSTS
from .coding_host import CodingHost
from .health import ignored_files, unread_files
from .opencode import installer_for, rehearsed, remember_scripts
from .receipts import Edit, Receipts
from .settings_files import parts_of

NAMES = (*HOSTS, *(name for name in HOST_FILES if name not in HOSTS))
_OPENCODE_SIGNS = (".opencode", "opencode.json", "opencode.jsonc")


class Outcome(NamedTuple):
    """What became of one host. `problem` is why it is not set up, and `next_step` what is left for a person.

    `ignored` says which of its files git ignores, and the cure.
    """

    host: str
    edits: list[Edit]
    problem: str = ""
    next_step: str = ""
    ignored: str = ""


class _Plan(NamedTuple):
    outcome: Outcome
    carry_out: Callable[[], object] = tuple


def install(places: Places, hosts: Iterable[str], *, source: str | None, dry_run: bool) -> list[Outcome]:
    if source:
        ci_job.checked_source(source)
    names = _checked(hosts) or found(places.root)
    if not names:
        raise UnsupportedError(f"Nothing to set up was found in {places.root}.", f"Name some of: {', '.join(NAMES)}.")
    return _Setup(places, source, adding=True).run(names, dry_run=dry_run)


def uninstall(places: Places, hosts: Iterable[str], *, dry_run: bool) -> list[Outcome]:
    named = _checked(hosts)
    outcomes = _Setup(places, None, adding=False).run(named or NAMES, dry_run=dry_run)
    return [outcome for outcome in outcomes if named or outcome.edits or outcome.problem]


def found(root: Path) -> list[str]:
    """The coding hosts whose files the project has or, with none, those on the PATH. Then git, and its forge."""
    signs = {name: host.signs for name, host in HOSTS.items()} | {"opencode": _OPENCODE_SIGNS}
    names = [name for name, files in signs.items() if any((root / file).exists() for file in files)]
    if (root / "AGENTS.md").exists():  # which several hosts read
        names += [name for name in ("codex", "opencode") if name not in names and shutil.which(name)]
    names = names or [name for name in signs if shutil.which(name)]
    return names + (["git", *["ci"] * bool(ci_job.forge_of(_top(root)))] if in_repository(root) else [])


def _checked(hosts: Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(name.strip().lower() for name in ([hosts] if isinstance(hosts, str) else hosts)))
    if unknown := [name for name in names if name not in NAMES]:
        raise InputError(f'There is no host "{one_line(unknown[0], 60)}".', offer(unknown[0], NAMES))
    return names


def _top(root: Path) -> Path:
    return Path(try_git(root, "rev-parse", "--show-toplevel") or root)


class _Setup:
    def __init__(self, places: Places, source: str | None, *, adding: bool) -> None:
        self._places, self._root, self._source, self._adding = places, places.root, source, adding
        self._receipts = Receipts(places)
        self._edits = self._receipts.putting if adding else self._receipts.taking

    def run(self, names: Iterable[str], *, dry_run: bool) -> list[Outcome]:
        plans = list(map(self._plan, names))
        for plan in () if dry_run else plans:
            plan.carry_out()
        return [self._with_ignored(plan.outcome) for plan in plans]

    def _with_ignored(self, outcome: Outcome) -> Outcome:
        if not self._adding or outcome.host == "git":
            return outcome
        files = [os.path.relpath(edit.file, self._root) for edit in outcome.edits if edit.after is not None]
        files += [part.file for part in parts_of(HOSTS[outcome.host])] if outcome.host in HOSTS else []
        ignored = next(ignored_files(self._root, files), None)
        return outcome._replace(ignored=f"{ignored.detail} {ignored.fix}") if ignored else outcome

    def _plan(self, name: str) -> _Plan:
        planners = {"opencode": self._opencode, "git": self._git, "ci": self._ci}
        try:
            return self._coding_host(HOSTS[name]) if name in HOSTS else planners[name]()
        except (RefusedError, UnsupportedError) as error:
            return _Plan(Outcome(name, [], error.cause, error.next_step))

    def _by_receipts(self, outcome: Outcome) -> _Plan:
        top = _top(self._root).resolve()
        for edit in outcome.edits:
            if not edit.file.resolve().is_relative_to(top):
                cause = f"{edit.file} leads out of the repository, by a link."
                raise RefusedError(cause, "Put a real file or folder there, and try again.")
        return _Plan(outcome, partial(self._receipts.apply, outcome.edits))

    def _coding_host(self, host: CodingHost) -> _Plan:
        outcome = Outcome(host.name, self._edits(self._root, parts_of(host)))
        if self._adding and (unread := next(unread_files(host, self._root), None)):
            outcome = outcome._replace(problem=unread.detail, next_step=unread.fix)
        elif self._adding and outcome.edits:
            outcome = outcome._replace(next_step=host.first_start)
        return self._by_receipts(outcome)

    def _ci(self) -> _Plan:
        top = _top(self._root)
        if self._adding and top != self._root:
            cause = "The job for a project in a subfolder must be told that folder."
            raise UnsupportedError(cause, "Copy a recipe from docs/ci.md, and run the check there.")
        parts = ci_job.job_parts(top, self._source) if self._adding else ci_job.written_parts()
        edits = self._edits(self._root, parts)
        step = "Make the job a required check, as docs/ci.md says." if self._adding and edits else ""
        return self._by_receipts(Outcome("ci", edits, next_step=step))

    def _git(self) -> _Plan:
        if not self._adding and not (in_repository(self._root) and pre_commit_hook.is_installed(self._root)):
            return _Plan(Outcome("git", []))
        edits = [Edit(*change) for change in pre_commit_hook.preview(self._root, adding=self._adding)]
        act = pre_commit_hook.install if self._adding else pre_commit_hook.uninstall
        return _Plan(Outcome("git", [edit for edit in edits if edit.before != edit.after]), partial(act, self._root))

    def _opencode(self) -> _Plan:
        real = installer_for(self._root, Scope.PROJECT)
        files = plugin_file() | agents_and_commands(wire(Context, self._places), Scope.PROJECT) if self._adding else {}

        def act(installer: Installer) -> None:
            installer.install(files) if self._adding else installer.uninstall()

        def carry_out() -> None:
            act(real)
            if self._adding:
                remember_scripts()

        edits = rehearsed(real, act)
        return _Plan(Outcome("opencode", edits, next_step="Restart OpenCode." * bool(edits)), carry_out)

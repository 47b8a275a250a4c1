"""What `doctor` looks at. To add a check, write a function and list it in `CHECKS`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from swarm_dao_cli.agents.all_hosts import HOSTS
from swarm_dao_cli.agents.health import diagnose_host
from swarm_dao_cli.agents.opencode import check_plugin, check_version
from swarm_dao_core.advice import sentences
from swarm_dao_core.calibration.marks import Result
from swarm_dao_core.errors import DaoError, os_words
from swarm_dao_core.governance.config import CONFIG_PATH, DEFAULT_CRITICAL_PATHS, Config, Mode
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.calibration import calibrate
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.enforcement.init import how_to_accept, path_fit
from swarm_dao_core.operations.record import verify
from swarm_dao_core.text import count, listing

from .host.diagnosis import Diagnosis
from .host.enforcement.ci_health import diagnose_approver, diagnose_job, diagnose_pin
from .host.enforcement.hook_health import diagnose_hook
from .host.git.requirements import in_repository, require_recent_git
from .host.git.run import try_git
from .host.sandbox.diagnosis import diagnose_sandbox
from .host.shields import diagnose_shields

Check = Callable[[Context, Path], Diagnosis]


def _settings(dao: Context, root: Path) -> Diagnosis:
    mode, seats = settings.config(dao).mode, settings.seated(dao)
    if dao.project.config() is None:
        return Diagnosis("warning", f"There is no {CONFIG_PATH} in {root}.", "Run `swarm-dao init`.")
    return Diagnosis("ok", f"{mode} mode, {count(len(seats), 'seat')}.")


def _record(dao: Context, _root: Path) -> Diagnosis:
    found = verify.verify(dao)
    if problems := found["problems"]:
        first = f"{count(len(problems), 'problem')}. {problems[0]['file']}: {problems[0]['reason']}."
        return Diagnosis("failed", first, f"{problems[0]['nextStep']} `swarm-dao verify` lists them all.")
    return Diagnosis("ok", f"{count(found['proposals'], 'proposal')} in {count(found['files'], 'file')}, all verified.")


def _git(_dao: Context, root: Path) -> Diagnosis:
    version = require_recent_git(root)
    if not in_repository(root):
        return Diagnosis("warning", "This is no git repository, so the record has no history.", "Run `git init`.")
    if try_git(root, "check-ignore", "--no-index", ".dao/log/proposal/entry.json"):
        return Diagnosis("failed", "Git ignores the record.", "Take .dao out of .gitignore; its own files are covered.")
    return Diagnosis("ok", f"{version}.")


def _paths(dao: Context, _root: Path) -> Diagnosis:
    fit = path_fit(dao)
    matched = f"Files match {count(len(fit.matched), 'pattern')} of criticalPaths and owners."
    accept = how_to_accept(settings.config(dao).mode, "run `swarm-dao init --accept-paths`") if fit.proposed else ""
    detail = sentences(matched if fit.matched else "", fit.unmatched_words, fit.proposed_words, accept)
    # A default that matches nothing is a precaution. One that a person wrote is more likely a slip.
    if set(fit.unmatched) - set(DEFAULT_CRITICAL_PATHS):
        fix = f"Unless those files are yet to come, mend the spelling in {CONFIG_PATH}, from the project's root."
        return Diagnosis("warning", detail, fix)
    if not fit.matched:
        fix = f"Only the DAO's own files are critical. Name yours under criticalPaths in {CONFIG_PATH}."
        return Diagnosis("warning", detail or "There are no criticalPaths.", fix)
    return Diagnosis("ok", detail)


def _settings_as_meant(dao: Context) -> Config:
    """Whoever must mend a pattern that an older release took has first to hear that CI still runs that release."""
    return settings.base_config(dao.project.config() or b"{}", repairing=True)


def _when_enforcing(check: Check, config: Callable[[Context], Config] = settings.config) -> Check:
    """Skip a check of enforcement where nothing is enforced, or where an earlier line gives the cause."""

    def guarded(dao: Context, root: Path) -> Diagnosis:
        try:
            if config(dao).mode is not Mode.ENFORCE:
                return Diagnosis("skipped", "The mode is not enforce.")
            require_recent_git(root)
            usable = in_repository(root)
        except DaoError:
            usable = False
        return (
            check(dao, root)
            if usable
            else Diagnosis("skipped", "It needs sound settings, and a repository that a recent git opens.")
        )

    return guarded


def _models(dao: Context, _root: Path) -> Diagnosis:
    rules = settings.rules(dao)
    models = {seat.id: settings.model_of(dao, seat, None, rules) for seat in settings.seated(dao)}
    if without := [seat for seat, model in models.items() if not model]:
        detail = f"The command line has no model for {listing(without) if any(models.values()) else 'any seat'}."
        return Diagnosis("warning", f"{detail} OpenCode uses its own.", "Choose one with `swarm-dao models`.")
    return Diagnosis("ok", f"{listing(sorted(set(map(str, models.values()))))}: set up, but not called.")


def _panel(dao: Context, _root: Path) -> Diagnosis:
    found = calibrate.last_marks(dao) if dao.project.config() is not None else None
    if found is None:
        return Diagnosis("skipped", "There is no panel of models to measure.")
    for result, verb, fix in (
        (Result.FAILED, "failed", "Do not rely on it. Try another: `swarm-dao calibrate --model MODEL`."),
        (Result.PASSED, "passed", ""),
        (Result.INCONCLUSIVE, "had too few cases in", "Run `swarm-dao calibrate` on more."),
    ):
        for source, marks in found.items():
            if marks.result is result:
                detail = f"It {verb} calibration. On {source} cases it {marks.words}."
                return Diagnosis("warning" if fix else "ok", detail, fix)
    return Diagnosis("warning", "This panel has never been measured as it now stands.", "Run `swarm-dao calibrate`.")


CHECKS: dict[str, Check] = {
    "settings": _settings,
    "record": _record,
    "git": _git,
    "shields": lambda _dao, root: diagnose_shields(root),
    "paths": _paths,
    "hook": _when_enforcing(lambda _dao, root: diagnose_hook(root)),
    "ci": _when_enforcing(lambda _dao, root: diagnose_job(root)),
    "pin": _when_enforcing(diagnose_pin, _settings_as_meant),
    "approver": _when_enforcing(diagnose_approver),
    "sandbox": lambda _dao, _root: diagnose_sandbox(),
    "models": _models,
    "panel": _panel,
    **{name: partial(diagnose_host, host) for name, host in HOSTS.items()},
    "opencode": check_version,
    "plugin": check_plugin,
}


def examine(dao: Context, root: Path) -> Iterator[tuple[str, Diagnosis]]:
    """Each check's name and diagnosis, in turn. A check that raises `DaoError` has failed."""
    for name, check in CHECKS.items():
        try:
            yield name, check(dao, root)
        except DaoError as error:
            yield name, Diagnosis("failed", error.cause, error.next_step)
        except OSError as error:
            yield name, Diagnosis("failed", os_words(error), "Mend that and try again.")

"""calibrate."""

from pathlib import Path
from typing import Annotated

import typer

from swarm_dao_cli.display.calibration import calibration_lines
from swarm_dao_cli.display.console import print_json, say
from swarm_dao_cli.display.history import history_lines, plan_lines
from swarm_dao_core.advice import advise, option
from swarm_dao_core.calibration.marks import Result
from swarm_dao_core.codec import to_json
from swarm_dao_core.errors import InputError
from swarm_dao_core.operations.calibration import calibrate
from swarm_dao_core.operations.calibration.history import calibrate_history, plan_history
from swarm_dao_core.operations.review.options import ReviewOptions

from .options import with_run_options
from .session import Json, Model, agrees, answer_no, at_terminal, open_session, read_argument


@with_run_options("install", "copy")
def calibrate_command(
    options: ReviewOptions,
    file: Annotated[
        Path | None, typer.Option(help="Your own labelled proposals, as JSON, in place of the built-in pairs.")
    ] = None,
    model: Model = None,
    pairs: Annotated[
        int | None, typer.Option(metavar="N", help="Use only the first N sound and the first N defective cases.")
    ] = None,
    history: Annotated[
        int | None,
        typer.Option(metavar="N", help="Measure the reviewers on up to N of your commits: half reverted, half not."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say how many calls it would make, and make none.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask again what earlier runs have answered.")] = False,
    as_json: Json = False,
) -> None:
    """Measure the panel: how many planted defects it catches, and how many sound proposals it stops.

    It writes no proposals, resumes where it was interrupted, and exits with 3 unless the panel passes.
    With --history it measures the reviewers, and exits with 3 if an answer was unusable.
    """
    if history is not None:
        if file or pairs is not None:
            step = advise("Leave out {} and {}.", option("file"), option("pairs"))
            raise InputError(advise("{} takes its cases from git.", option("history")), step)
        _measure_reviewers(history, {**options, "model": model}, dry_run=dry_run, fresh=fresh, as_json=as_json)
        return
    if not options["sandbox"] or any(value for name, value in options.items() if name != "sandbox"):
        step = advise("Leave them out, or add {} N.", option("history"))
        raise InputError("The options for installs and the sandbox are for the reviewers' proofs.", step)
    dao, cases = open_session(), read_argument(file) if file else None
    if dry_run:
        plan = calibrate.plan_calibration(dao, cases, model=model, pairs=pairs, fresh=fresh, where=str(file))
        print_json(to_json(plan)) if as_json else say(plan.words)
        return
    measured = calibrate.calibrate(dao, cases, model=model, pairs=pairs, fresh=fresh, where=str(file))
    print_json(to_json(measured)) if as_json else say(*calibration_lines(measured))
    answer_no(when=measured.result is not Result.PASSED)


def _measure_reviewers(cases: int, options: ReviewOptions, *, dry_run: bool, fresh: bool, as_json: bool) -> None:
    dao = open_session(create=True, adopt=False)  # it needs no DAO, and makes none
    if dry_run:
        plan = plan_history(dao, cases, fresh=fresh, **options)
        print_json(to_json(plan)) if as_json else say(*plan_lines(plan))
        return
    measured = calibrate_history(
        dao, cases, fresh=fresh, agree=lambda _: not at_terminal() or agrees("Go on?"), **options
    )
    print_json(to_json(measured)) if as_json else say(*history_lines(measured))
    answer_no(when=measured.reviewers.unusable or measured.baseline.unusable)

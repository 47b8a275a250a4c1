"""ship, fix, resume, merge."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import typer

from swarm_dao_cli.commands.decisions.decide import names_a_proposal
from swarm_dao_cli.commands.options import with_run_options
from swarm_dao_cli.commands.session import Id, Json, Key, answer_no, open_session, print_proposal
from swarm_dao_cli.display.console import print_json, print_markdown, say
from swarm_dao_core.advice import Reply
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.guidance import next_step
from swarm_dao_core.operations.shipping import merge, ship
from swarm_dao_core.operations.shipping.options import Options
from swarm_dao_core.operations.shipping.ship import Shipment

from .runs import RunRef


@with_run_options()
def ship_command(
    options: Options,
    subjects: Annotated[
        list[str], typer.Argument(metavar='ID... | "GOAL"', help="Proposals, or what to build.", show_default=False)
    ],
    cascade: Annotated[bool, typer.Option("--cascade", help="Ship unexecuted dependencies first.")] = False,
    as_json: Json = False,
) -> None:
    """Have agents build a proposal in worktrees, prove it, and put it on a branch. Exits 3 unless verified.

    Agents do the work, where after `execute` you do.
    """
    options["show"] = partial(_print_preflight, err=as_json or not options.get("dry_run"))
    if all(map(names_a_proposal, subjects)):
        done = ship.ship_all(open_session(), subjects, cascade=cascade, **options)
    elif len(subjects) == 1:
        done = [ship.ship_goal(open_session(create=True), subjects[0], **options)]
    else:
        raise InputError("That is neither a list of proposals nor one goal.", 'Put a goal in quotes: ship "GOAL".')
    conclude(done, as_json=as_json)


@with_run_options("worker", "fixer", "model", "checks", "install", "copy", "budget", "network", "dry_run")
def fix_command(
    options: Options,
    symptom: Annotated[str, typer.Argument(metavar='"SYMPTOM"', help="What goes wrong.", show_default=False)],
    paths: Annotated[list[str] | None, typer.Option("--path", help="Where the fix may go. Repeatable.")] = None,
    as_json: Json = False,
) -> None:
    """Propose, decide and ship a bug-fix, as one task."""
    options["show"] = partial(_print_preflight, err=as_json or not options.get("dry_run"))
    done = ship.fix(open_session(create=True), symptom, paths=paths or (), **options)
    conclude([done], as_json=as_json)


@with_run_options("worker", "fixer", "model", "checks", "check_timeout", "install", "budget")
def resume_command(
    options: Options,
    ref: RunRef = None,
    widen: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Add this to the scope, as a person. Repeatable.")
    ] = None,
    key: Key = None,
    give_up: Annotated[bool, typer.Option("--give-up", help="Mark the proposal failed, for good.")] = False,
    as_json: Json = False,
) -> None:
    """Go on with a run that stopped or was killed. Passed tasks are not redone."""
    done = ship.resume(open_session(key=key), ref, give_up=give_up, widen=widen or (), **options)
    conclude([done], as_json=as_json, must_ship=not give_up)


def merge_command(ref: Id, as_json: Json = False) -> None:
    """Merge a shipped branch into your checkout, if it holds only what was judged."""
    proposal = merge.merge(open_session(), ref)
    if as_json:
        print_proposal(proposal, as_json=True)
    else:
        print_markdown(Reply(f"Proposal {proposal.name} is merged.", next_step(proposal)))


def _print_preflight(text: str, *, err: bool) -> None:
    """A preflight is the result of a dry run, and otherwise only progress."""
    print_markdown(text, err=err)
    say("", err=err)


def conclude(done: Sequence[Shipment], *, as_json: bool, must_ship: bool = True) -> None:
    if as_json:
        shown = [shipment.json() for shipment in done]
        print_json(shown if len(shown) > 1 else shown[0])
    else:
        print_markdown("\n\n".join(str(shipment.report()) for shipment in done))
    if failure := next((shipment.failure for shipment in done if shipment.failure), None):
        raise failure
    answer_no(when=must_ship and not all(shipment.ok for shipment in done))

"""execute, rollback, rate."""

from typing import Annotated

import typer

from swarm_dao_cli.commands.session import Id, Json, Key, open_session
from swarm_dao_cli.display.console import next_lines, print_json, say, wrapped
from swarm_dao_cli.display.verdict import heading
from swarm_dao_cli.host.enforcement.signatures import find_signer
from swarm_dao_cli.host.places import Places
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.enforcement import offers
from swarm_dao_core.operations.shipping import execute, rollback
from swarm_dao_core.views.proposal_json import proposal_json


def execute_command(ref: Id, as_json: Json = False) -> None:
    """Start work by hand: run the gates and snapshot the scope. An amendment is applied.

    You do the work, where with `ship` agents do.
    """
    dao = open_session()
    proposal = execute.execute(dao, ref)
    _print_act(proposal, execute.next_steps(dao, proposal), as_json)


def rollback_command(
    ref: Id,
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", help="For work done by hand: a file or folder that holds only that. Repeatable."),
    ] = None,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Undo a proposal's work, saving what that replaces. --key signs the reverse change.

    It changes files back, which `veto` and `withdraw` never do.
    """
    dao = open_session(key=key)
    if key is not None:  # a wrong key must stop it before any file is changed
        find_signer(Places.around(".").root, settings.config(dao), key)
    proposal = rollback.rollback(dao, ref, paths=paths or ())
    steps = offers.after_rollback(dao, proposal, asking=key is not None or dao.host.attended())
    _print_act(proposal, [rollback.AFTER_ROLLBACK, *steps], as_json)


def rate_command(
    ref: Id,
    score: Annotated[int, typer.Option(help="From 1 (harmful) to 5 (all that was hoped).")],
    comment: Annotated[str, typer.Option(help="What came of it.", show_default=False)] = "",
    as_json: Json = False,
) -> None:
    """Rate the result of an executed proposal."""
    proposal = execute.rate(open_session(), ref, score=score, comment=comment)
    _print_act(proposal, [execute.AFTER_RATING], as_json)


def _print_act(proposal: Proposal, steps: list[str], as_json: bool) -> None:
    if as_json:
        print_json(proposal_json(proposal) | {"nextSteps": steps})
    else:
        say(*heading(proposal), *wrapped("", execute.last_result(proposal), 2), *next_lines("\n".join(steps)))

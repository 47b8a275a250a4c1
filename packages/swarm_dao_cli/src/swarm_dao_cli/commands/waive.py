"""waive."""

from typing import Annotated

import typer

from swarm_dao_cli.display.console import next_lines, print_result
from swarm_dao_core.operations.review import waive
from swarm_dao_core.views.proposal_json import proposal_json

from .session import Id, Json, Key, open_session


def waive_command(
    ref: Id,
    findings: Annotated[
        list[str] | None,
        typer.Argument(metavar="FINDING...", help="The ids that ship or review gave.", show_default=False),
    ] = None,
    reason: Annotated[str, typer.Option(help="Why it may pass.", show_default=False)] = "",
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Say, as a person, that a finding may pass.

    It passes only the findings named, where `approve` stands behind a whole change.
    """
    dao = open_session(key=key)
    proposal = waive.waive(dao, ref, findings or (), reason=reason)
    step = waive.after_waiving(dao, proposal)
    print_result(proposal_json(proposal) | {"nextStep": step}, *next_lines(step), as_json=as_json)

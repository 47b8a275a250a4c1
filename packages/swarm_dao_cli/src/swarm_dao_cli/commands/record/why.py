"""why."""

import os
from pathlib import Path
from typing import Annotated

import typer

from swarm_dao_cli.commands.session import Json, open_session
from swarm_dao_cli.display.console import next_lines, paint, print_json, say, wrapped
from swarm_dao_cli.display.verdict import finding_lines, heading
from swarm_dao_cli.host.places import Places
from swarm_dao_core.operations.record import why
from swarm_dao_core.views.why import IN_FULL, Decision, Link

_LABELS = 11


def why_command(
    place: Annotated[str, typer.Argument(metavar="PATH[:LINE]", help="A file, or one line of it.", show_default=False)],
    limit: Annotated[int, typer.Option(metavar="N", help="Trace a file's last N commits; 0 is all.")] = why.COMMITS,
    as_json: Json = False,
) -> None:
    """Show the decision behind a file or line: its reasons, dissent, findings, approver and commit.

    It starts from the code, where `audit` lists the record's events by time.
    """
    dao = open_session()
    found = why.why(dao, os.path.relpath(Path.cwd() / place, Places.around(".").root), limit=limit)
    remarks = [line for remark in found.remarks for line in wrapped("", remark, 0)]
    if as_json:
        print_json(found.json())
        if remarks:
            say(*remarks, err=True)
        return
    earlier = [line for it in found.decisions[IN_FULL:] for line in wrapped("", str(it), 0)]
    blocks = [*map(_lines, found.decisions[:IN_FULL]), earlier, remarks]
    say(*[line for block in blocks if block for line in ("", *block)][1:], *next_lines(found.next_step))


def _lines(decision: Decision) -> list[str]:
    meanings = {"Override": "held", "Against": "against", "Link": None if decision.link is Link.EXACT else "warning"}
    lines = heading(decision.proposal)
    for label, text in decision.rows:
        lines += wrapped(paint(f"  {label}", meanings.get(label), dim=not meanings.get(label)), text, _LABELS)
    return [*lines, *finding_lines(decision.proposal.findings)]

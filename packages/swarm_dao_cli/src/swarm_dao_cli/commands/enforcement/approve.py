"""approve, inbox."""

from typing import Annotated

import typer

from swarm_dao_cli.commands.session import Json, Key, conclude, open_session
from swarm_dao_cli.display.change import print_change
from swarm_dao_cli.display.console import next_lines, print_json, print_result, say, table, wrapped
from swarm_dao_core.operations.decisions import vote_approve_veto
from swarm_dao_core.operations.enforcement import approve, inbox
from swarm_dao_core.operations.enforcement.waiting import waiting_change


def approve_command(
    ref: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID | BRANCH]", help="A proposal, or a local or fetched branch. Else yours.", show_default=False
        ),
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="What the change will be merged into. Else the default branch.")
    ] = None,
    head: Annotated[
        str | None, typer.Option(metavar="REF", help="The change's branch. Else your commits and what is staged.")
    ] = None,
    key: Key = None,
    expect: Annotated[
        str | None, typer.Option(metavar="HASH", help="Approve only this change. Needed away from a terminal.")
    ] = None,
    reason: Annotated[
        str, typer.Option(help="Why, if it has no quorum, or neither a vote nor a passed review.", show_default=False)
    ] = "",
    waive: Annotated[
        list[str] | None, typer.Option(metavar="FINDING", help="An open finding to accept. Repeatable.")
    ] = None,
    push: Annotated[bool, typer.Option("--push", help="Push the approval to the branch's remote.")] = False,
    whole: Annotated[bool, typer.Option("--whole", help="Also show what an earlier approval covered.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the change and its hash; write nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Approve as a person: a change, so that it can land, or a proposal, so that work can begin.

    It is the last word, where `vote` only adds to the count and `waive` passes one finding.
    """
    dao = open_session(key=key)
    if dry_run:
        print_change(waiting_change(dao, ref, base=base, head=head, committed=push), whole=whole, as_json=as_json)
    elif ref is None or base or head or expect is not None or waive or push or approve.means_a_change(dao, ref):
        done = approve.approve_change(
            dao, ref, base=base, head=head, expect=expect, reason=reason, waive=waive or (), push=push, whole=whole
        )
        print_result(done.json(), *wrapped("", done.summary, 0), *next_lines(done.next_step), as_json=as_json)
    else:
        conclude(vote_approve_veto.approve(dao, ref, reason=reason), as_json=as_json)


def inbox_command(
    fetch: Annotated[bool, typer.Option("--fetch", help="Fetch every remote first.")] = False, as_json: Json = False
) -> None:
    """List what waits for a person, here and on fetched branches.

    It lists what waits for anyone, where `status` leads with what waits for you.
    """
    rows = inbox.inbox(open_session(), fetch=fetch)
    if as_json:
        print_json(rows)
        return
    cells = ((row["branch"] or "(here)", row["proposal"] or "", row["waits"], row["title"]) for row in rows)
    lines = table(("branch", "#", "waits", "title"), cells) if rows else ["Nothing waits for a person."]
    say(*lines, *next_lines(inbox.next_step(rows, fetched=fetch)))

"""list, show, status, audit."""

from typing import TYPE_CHECKING, Annotated

import typer

from swarm_dao_cli.commands.session import IdOrBranch, Json, open_session, print_proposal
from swarm_dao_cli.display.console import complain, next_lines, paint, print_json, say, table
from swarm_dao_core import limits
from swarm_dao_core.governance.vocabulary import ProposalType, Status
from swarm_dao_core.operations.record import list_status
from swarm_dao_core.record.summary import Summary, marked_title, state_of
from swarm_dao_core.text import count

if TYPE_CHECKING:
    from swarm_dao_core.operations.record.list_status import Overview

_SHOWN = 50
Limit = Annotated[
    int | None, typer.Option(help=f"Only the newest N; 0 is all. Else {_SHOWN}, or all with --json.", metavar="N")
]


def list_command(
    status: Annotated[str | None, typer.Option(help="Only this status.", autocompletion=lambda: list(Status))] = None,
    kind: Annotated[
        str | None, typer.Option("--type", help="Only this type.", autocompletion=lambda: list(ProposalType))
    ] = None,
    held: Annotated[bool, typer.Option("--held", help="Only those that wait for a person.")] = False,
    search: Annotated[str | None, typer.Option(metavar="WORDS", help="Only those with all these words.")] = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List proposals, newest last."""
    page = list_status.proposals(
        open_session(), status=status, type=kind, held=held, search=search, limit=_limit(limit, as_json)
    )
    if as_json:
        print_json(page.rows)
    elif page.rows:
        say(*proposal_table(page.rows))
    else:
        filtered = status or kind or held or search
        say("No proposal matches." if filtered else 'No proposals yet. Try `swarm-dao decide "TEXT"`.')
    if len(page.rows) < page.total:
        _say_cut(f"{len(page.rows):,} of {page.total:,}")
    name_damage(page.rows)


def show_command(ref: IdOrBranch, as_json: Json = False) -> None:
    """Show a proposal in full, or a branch's critical diff with its proposal."""
    from swarm_dao_core.operations import ledger  # noqa: PLC0415 - a list reads no log file

    dao = open_session()
    if ledger.names_a_branch(dao, ref):
        from swarm_dao_cli.display.change import print_change  # noqa: PLC0415 - a proposal needs none of it
        from swarm_dao_core.operations.enforcement.waiting import waiting_change  # noqa: PLC0415

        print_change(waiting_change(dao, ref), as_json=as_json)
    else:
        print_proposal(ledger.show_in_full(dao, ref), as_json=as_json, full=True)


def status_command(as_json: Json = False) -> None:
    """Show what waits for you, then the counts and what to do next.

    `inbox` lists what waits for anyone, and `dashboard` shows how the DAO has fared.
    """
    overview = list_status.status(open_session())
    if as_json:
        print_json(overview)
        return
    say(*_agenda_lines(overview), "", count_line(overview))
    name_damage(overview["damaged"])
    say(*next_lines(overview["nextStep"]))


def audit_command(
    proposal: Annotated[str | None, typer.Option(metavar="ID", help="Only this proposal.")] = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Show the audit trail: who did what, and when.

    It goes by time, where `why` starts from a file or line.
    """
    from swarm_dao_core.operations.record import audit  # noqa: PLC0415 - a list reads no log file

    most = _limit(limit, as_json)
    found = audit.audit(open_session(), proposal, limit=most and most + 1)
    rows = found[-most:]
    if as_json:
        print_json(rows)
    elif rows:
        cells = (
            (row["timestamp"][:19], row["proposal"] or "", row["action"], row["actor"], row["details"]) for row in rows
        )
        say(*table(("time (UTC)", "#", "event", "by", "details"), cells))
    else:
        say("Nothing is on record yet.")
    if len(rows) < len(found):
        _say_cut(f"{most:,} events")


def _agenda_lines(overview: "Overview") -> list[str]:
    rows, total, others = overview["forYou"], sum(overview["forYouByKind"].values()), overview["forOthers"]
    cells = [(row["proposal"] or "", row["branch"] or "(here)", row["waits"], row["title"]) for row in rows]
    lines = [paint(f"Waiting for you: {total:,}", "held", bold=True)] if total else ["Nothing waits for you."]
    lines += table(("#", "branch", "waits", "title"), cells) if rows else []
    if total > len(rows):
        lines.append(paint(f"And {total - len(rows):,} more: see `swarm-dao inbox`, `list` and `runs`.", dim=True))
    if others:
        lines.append(f"Waiting for a key that you do not have here: {count(others, 'change')}. See `swarm-dao inbox`.")
    return lines


def count_line(overview: "Overview") -> str:
    landed = overview["landedByStatus"]
    counts = {name: number - landed.get(name, 0) for name, number in overview["byStatus"].items()}
    counts["landed"] = sum(landed.values())
    parts = ", ".join(paint(f"{number:,} {name}", name) for name, number in counts.items() if number)
    return f"Mode {overview['mode']}. {count(overview['proposals'], 'proposal')}{': ' * bool(parts)}{parts}."


def proposal_table(rows: list[Summary]) -> list[str]:
    cells = ((row["name"], state_of(row), row["riskZone"] or "", row["type"] or "", marked_title(row)) for row in rows)
    return table(("#", "state", "zone", "type", "title"), cells)


def _limit(given: int | None, as_json: bool) -> int:
    limits.check_page("--limit", given)
    return given if given is not None else 0 if as_json else _SHOWN


def _say_cut(shown: str) -> None:
    say(paint(f"These are the newest {shown}. Use --limit 0 for all.", dim=True), err=True)


def name_damage(rows: list[Summary]) -> None:
    for row in rows:
        for fault in row.get("faults", ())[:1]:
            complain(fault)

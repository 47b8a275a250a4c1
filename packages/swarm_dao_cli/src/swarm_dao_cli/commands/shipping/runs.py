"""runs, inspect, timeline, pitfalls, prune."""

from typing import Annotated

import typer

from swarm_dao_cli.commands.session import Json, open_session
from swarm_dao_cli.display.console import next_lines, print_json, print_markdown, say, table
from swarm_dao_core.codec import to_json
from swarm_dao_core.operations.shipping import runs as stored
from swarm_dao_core.operations.shipping.prune import prune
from swarm_dao_core.shipping import run_json, run_report
from swarm_dao_core.shipping.budget import duration
from swarm_dao_core.text import dollars, one_line, printable

RunRef = Annotated[
    str | None,
    typer.Argument(metavar="[RUN | ID]", help="A run or a proposal. Else the latest run.", show_default=False),
]


def runs_command(
    limit: Annotated[int, typer.Option(min=0, help="How many of the latest to show; 0 is all.")] = 20,
    as_json: Json = False,
) -> None:
    """List this clone's runs of `ship`."""
    dao = open_session()
    rows = [run_json.run_row(run) for run in stored.runs(dao, limit=limit)]
    if limit and len(rows) == limit:
        dao.note(f"These are the latest {limit}. --limit 0 gives all.")
    if as_json:
        print_json(rows)
    elif not rows:
        say("There are no runs yet.", *next_lines("Start one with `swarm-dao ship ID`."))
    else:
        cells = (
            (
                *(row["id"], row["proposalId"], row["status"], f"{row['tasksPassed']}/{row['taskCount']}"),
                *(duration(row["seconds"]), dollars(row["cost"])),
                one_line(row["title"], 50),
            )
            for row in rows
        )
        header = ("RUN", "ID", "STATUS", "TASKS", "TIME", "COST", "TITLE")
        say(*table(header, cells), *next_lines("See one with `swarm-dao inspect RUN`."))


def inspect_command(ref: RunRef = None, as_json: Json = False) -> None:
    """Show a run: its tasks as a graph, checks, review and cost."""
    if as_json:
        print_json(stored.inspect(open_session(), ref))
    else:
        print_markdown(run_report.run_report(stored.find(open_session(), ref)))


def timeline_command(ref: RunRef = None, as_json: Json = False) -> None:
    """Show what happened in a run, in order."""
    run = stored.find(open_session(), ref)
    if as_json:
        print_json(run_json.timeline(run))
    else:
        print_markdown(run_report.timeline_report(run))


def pitfalls_command(
    add: Annotated[str | None, typer.Option(metavar="LESSON", help="Add a one-line lesson of your own.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget them all.")] = False,
    as_json: Json = False,
) -> None:
    """List the lessons that were learnt from failures, and are given to later workers."""
    known = stored.pitfalls(open_session(), add=add, clear=clear)
    if as_json:
        print_json([to_json(pitfall) for pitfall in known])
    else:
        rows = [(str(pitfall.seen), pitfall.lesson) for pitfall in reversed(known)]
        say(*(table(("SEEN", "LESSON"), rows) if rows else ["There are no pitfalls."]))


def prune_command(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False, as_json: Json = False
) -> None:
    """Remove what runs left behind, and merged branches. Uncommitted or unmerged work always stays."""
    pruned = prune(open_session(), dry_run=dry_run)
    if as_json:
        print_json(pruned._asdict())
        return
    lines = [f"{'Would remove' if dry_run else 'Removed'} {item}" for item in pruned.removed]
    say(*map(printable, [*lines, *(f"Kept {item}" for item in pruned.kept)] or ["There is nothing to prune."]))

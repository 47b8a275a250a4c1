"""signal, metrics."""

from pathlib import Path
from typing import Annotated

import typer

from swarm_dao_cli.display.console import paint, print_json, say, table
from swarm_dao_core.inputs import parse_json
from swarm_dao_core.operations import metrics, models, signals
from swarm_dao_core.operations.context import Context
from swarm_dao_core.signals.signal import DEFAULT_LEASE, DEFAULT_RATE, SignalRow, describe
from swarm_dao_core.text import count, listing, printable

from .session import Json, open_session

_SHOWN = 50
SignalId = Annotated[str, typer.Argument(metavar="ID", help="From `swarm-dao signal list`.", show_default=False)]
signal = typer.Typer(help="Leave, find and claim the fading signals that agents share.")


def _print(dao: Context, shown: SignalRow | list[SignalRow], as_json: bool) -> None:
    if as_json:
        print_json(shown)
    elif shown:
        rows, now = shown if isinstance(shown, list) else [shown], dao.milliseconds()
        say(*table(("id", "intensity", "stance", "state", "about"), (describe(row, now) for row in rows)))
    else:
        say("No signal matches.")


@signal.command()
def publish(
    stance: Annotated[str, typer.Option(help="The kind of work or agent that it is for.")],
    intensity: Annotated[float, typer.Option(help="Its strength now.")] = 1.0,
    decay_rate: Annotated[float, typer.Option(help="Per second, 0 to 1. The default halves it hourly.")] = DEFAULT_RATE,
    payload: Annotated[str, typer.Option(metavar="JSON", help="Any JSON object.")] = "{}",
    kind: Annotated[str, typer.Option(help="A label of your own.")] = "signal",
    signal_id: Annotated[str | None, typer.Option("--id", help="Replaces the signal with this id, if any.")] = None,
    as_json: Json = False,
) -> None:
    """Leave a signal."""
    dao, content = open_session(create=True), parse_json(payload, "--payload")
    shown = signals.publish_signal(
        dao, stance, intensity=intensity, decay_rate=decay_rate, payload=content, kind=kind, signal_id=signal_id
    )
    _print(dao, shown, as_json)


@signal.command("list")
def list_signals(
    actionable: Annotated[bool, typer.Option("--actionable", help="Only what nobody has claimed.")] = False,
    threshold: Annotated[float | None, typer.Option(help="Only this strong or more.")] = None,
    stance: Annotated[str | None, typer.Option(help="Only this stance.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the strongest N; 0 is all.")] = None,
    as_json: Json = False,
) -> None:
    """List signals and approved work, strongest first."""
    dao, cut = open_session(create=True), limit is None and not (as_json or actionable)
    most = _SHOWN + 1 if cut else limit
    rows = signals.signals(dao, actionable=actionable, threshold=threshold, stance=stance, limit=most)
    _print(dao, rows[:_SHOWN] if cut else rows, as_json)
    if cut and len(rows) > _SHOWN:
        say(paint(f"The strongest {_SHOWN}. Use --limit 0 for all.", dim=True), err=True)


@signal.command()
def claim(
    signal_id: SignalId,
    owner: Annotated[str, typer.Option(help="Who takes it.")],
    lease: Annotated[float, typer.Option(metavar="SECONDS", help="When the claim lapses.")] = DEFAULT_LEASE,
    renew: Annotated[bool, typer.Option("--renew", help="Extend this owner's own claim.")] = False,
    as_json: Json = False,
) -> None:
    """Take a signal, so that nobody else does. Exits with 3 if someone has it."""
    dao = open_session(create=True)
    _print(dao, signals.claim_signal(dao, signal_id, owner, lease=lease, renew=renew), as_json)


@signal.command()
def release(
    signal_id: SignalId,
    owner: Annotated[str | None, typer.Option(help="Only if the claim is this owner's.")] = None,
    done: Annotated[bool, typer.Option("--done", help="The work is done: clear the signal too.")] = False,
    as_json: Json = False,
) -> None:
    """End the claim on a signal."""
    dao = open_session(create=True)
    _print(dao, signals.release_signal(dao, signal_id, owner, done=done), as_json)


@signal.command()
def inflate(signal_id: SignalId, as_json: Json = False) -> None:
    """Add 1 to a signal's intensity. The boost fades as the signal does."""
    dao = open_session(create=True)
    _print(dao, signals.inflate_signal(dao, signal_id), as_json)


@signal.command()
def route(
    stance: Annotated[str, typer.Argument(help="A stance, a seat, or worker, fixer, tracer, verifier or auditor.")],
    as_json: Json = False,
) -> None:
    """Show which model the routing policy gives a stance here."""
    found = models.route(open_session(create=True), stance)
    if as_json:
        print_json(found)
        return
    say(printable(models.route_text(found)))
    if found["policyModel"] not in {None, found["model"]}:
        say(paint(f"The policy names {found['policyModel']}; your own settings decide otherwise.", dim=True), err=True)


def metrics_command(
    file: Annotated[Path | None, typer.Argument(help="Else the log that SWARM_DAO_METRICS_FILE names.")] = None,
    as_json: Json = False,  # noqa: ARG001 - the summary is JSON either way
) -> None:
    """Sum up the log of tool calls and hooks, as one JSON object."""
    summary = metrics.metrics(open_session(create=True), str(file.absolute()) if file else None)
    print_json(summary)
    if skipped := summary["input"]["skipped"]:
        first = listing(map(str, summary["input"]["skippedLines"]), 20)
        say(paint(f"Skipped {count(skipped, 'damaged line')}, starting with: {first}.", "warning"), err=True)

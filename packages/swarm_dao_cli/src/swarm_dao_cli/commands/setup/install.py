"""install, uninstall."""

import os
from typing import Annotated

import typer

from swarm_dao_cli.agents import setup
from swarm_dao_cli.commands.session import Json, answer_no
from swarm_dao_cli.display.console import diff_lines, next_lines, paint, print_json, say, wrapped
from swarm_dao_cli.host.places import Places
from swarm_dao_core.enforcement.effect import may_enforce
from swarm_dao_core.text import count, printable

Hosts = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[HOST]...", help=f"Any of {', '.join(setup.NAMES)}.", autocompletion=lambda: list(setup.NAMES)
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]
Source = Annotated[
    str | None, typer.Option(metavar="URL@COMMIT", help="Where CI gets Swarm DAO. Else where this one came from.")
]
_MOST_LISTED = 6
_SHORT_LINES, _SHORT_WIDTH = 4, 100


def install_command(hosts: Hosts = None, dry_run: DryRun = False, source: Source = None, as_json: Json = False) -> None:
    """Set up the guard, the tools and a skill in your coding hosts, the commit hook and the CI job. Safe to repeat.

    It connects other tools to the record, which `init` starts.
    With no HOST, whatever the project uses. It exits with 3 if a HOST that you named needs work by hand.
    """
    places = Places.around(".")
    outcomes = setup.install(places, hosts or (), source=source, dry_run=dry_run)
    step = "`swarm-dao doctor` tries each guard."
    if not (places.dao / "config.json").exists():
        step = f"`swarm-dao init --mode enforce` turns the guard on. {step}"
    _report(places, outcomes, step, dry_run=dry_run, as_json=as_json)
    answer_no(when=hosts and any(outcome.problem for outcome in outcomes))


def uninstall_command(hosts: Hosts = None, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Take out what install put in, for every host or those named. Your own settings and the record stay."""
    places = Places.around(".")
    outcomes = setup.uninstall(places, hosts or (), dry_run=dry_run)
    _report(places, outcomes, "`swarm-dao install` sets it up again.", dry_run=dry_run, as_json=as_json)
    answer_no(when=any(outcome.problem for outcome in outcomes))


def _report(places: Places, outcomes: list[setup.Outcome], step: str, *, dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json({"dryRun": dry_run, "hosts": [_as_json(places, outcome) for outcome in outcomes]})
        return
    for outcome in outcomes:
        say(*_lines(outcome, dry_run=dry_run))
    if not outcomes:
        say("Nothing of ours is installed here.")
    if any(outcome.edits and outcome.host != "git" for outcome in outcomes):
        config = places.dao / "config.json"
        forced = ", after the `git add -f` above" * any(outcome.ignored for outcome in outcomes)
        needs = f"Commit these files for your team{forced}."
        if config.is_file() and may_enforce(config.read_bytes()):
            needs += " Once the base is in enforce mode, that needs `swarm-dao approve`."
        step = f"{needs} {step}"
    say(*next_lines("Nothing was changed. Run it without --dry-run." if dry_run else step))


def _lines(outcome: setup.Outcome, *, dry_run: bool) -> list[str]:
    state = count(len(outcome.edits), "file") if outcome.edits else "not set up" if outcome.problem else "no change"
    lines = [f"{paint(outcome.host, bold=True)}: {state}"]
    for edit in outcome.edits[:_MOST_LISTED]:
        lines.append(printable(f"  {'would be ' * dry_run}{edit.action} {os.path.relpath(edit.file)}"))
        if edit.action == "changed" or (dry_run and len(outcome.edits) <= _MOST_LISTED):
            lines += (f"    {line}" for line in diff_lines(edit.diff if dry_run else _shortened(edit.diff)))
    if more := outcome.edits[_MOST_LISTED:]:
        lines.append(f"  and {len(more)} more, which --json lists")
    said = f"{outcome.problem} {outcome.next_step}".strip()
    lines += wrapped("", said, 2) if said else []
    return lines + ([printable(f"  {outcome.ignored}")] if outcome.ignored else [])  # unwrapped, to be copied


def _shortened(diff: str) -> str:
    lines = [line for line in diff.split("\n") if not line.startswith("@@")]
    shown = [line[:_SHORT_WIDTH] + "…" * (len(line) > _SHORT_WIDTH) for line in lines[:_SHORT_LINES]]
    more = lines[_SHORT_LINES:]
    return "\n".join(shown + [f" and {count(len(more), 'more line')}"] * bool(more))


def _as_json(places: Places, outcome: setup.Outcome) -> dict[str, object]:
    files = [
        {"path": os.path.relpath(edit.file, places.root), "action": edit.action, "diff": edit.diff}
        for edit in outcome.edits
    ]
    step = f"{outcome.next_step} {outcome.ignored}".strip()
    return {"host": outcome.host, "files": files, "problem": outcome.problem or None, "nextStep": step}

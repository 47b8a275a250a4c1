"""The command line: finds the command, and turns every failure into words and an exit code."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from swarm_dao_core.errors import DaoError, InputError, os_words

from .display.console import complain
from .display.help_pages import EverydayGroup, PlainCommand, TopicGroup
from .display.progress import BOARD

# (help panel, module in `commands`, its commands). Only the command that is run gets imported.
# Each is the module's function `NAME_command`, or its Typer group of that name.
TOPICS = (
    ("Decide", "decisions.decide", "decide deliberate record dry-run control"),
    ("Decide", "decisions.propose", "propose update withdraw"),
    ("Decide", "enforcement.approve", "approve inbox"),
    ("Decide", "decisions.vote_veto", "veto vote"),
    ("Decide", "ideas", "roundtable suggest"),
    ("Deliver", "planning", "plan artefacts"),
    ("Deliver", "shipping.execute", "execute rollback rate"),
    ("Deliver", "forge", "sync forge"),
    ("Ship", "shipping.ship", "ship fix resume merge"),
    ("Ship", "review", "review"),
    ("Ship", "waive", "waive"),
    ("Ship", "ideas", "craft alternatives"),
    ("Ship", "shipping.runs", "runs inspect timeline pitfalls prune"),
    ("Read", "record.list_show", "list show status audit"),
    ("Read", "record.why", "why"),
    ("Read", "record.dashboard", "dashboard"),
    ("Rules and record", "decisions.amend", "amend"),
    ("Rules and record", "setup.init", "config"),
    ("Rules and record", "record.verify", "verify"),
    ("Rules and record", "record.import_export", "import export"),
    ("Enforce", "enforcement.check", "check hooks"),
    ("Enforce", "enforcement.approvers", "approvers"),
    ("Swarm", "graph", "graph"),
    ("Swarm", "signals", "signal metrics"),
    ("Set up", "setup.init", "init agents"),
    ("Set up", "setup.install", "install uninstall"),
    ("Set up", "setup.opencode", "opencode"),
    ("Set up", "setup.doctor", "doctor"),
    ("Set up", "setup.mcp", "mcp"),
    ("Set up", "setup.models", "models"),
    ("Set up", "calibration", "calibrate"),
    ("Set up", "setup.help", "help"),
)
_INTERRUPTED = 130


def _show_version(wanted: bool) -> None:  # noqa: FBT001
    if wanted:
        from importlib.metadata import version  # noqa: PLC0415 - slow to load

        typer.echo(f"swarm-dao {version('swarm-dao')}")
        raise typer.Exit


def _options(
    directory: Annotated[
        Path | None, typer.Option("-C", metavar="DIR", help="Run as if started in this folder.")
    ] = None,
    _version: Annotated[  # noqa: FBT002
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Seven agents review a proposal and vote; code counts the votes; git keeps the record.

    Start with: swarm-dao decide "what should change, and why"
    """
    if directory:
        try:
            os.chdir(directory)
        except OSError as error:
            raise InputError(f"-C {directory}: {error.strerror}.", "Name a folder that exists.") from error


def build_app(only: str | None = None) -> typer.Typer:
    """The application with every command, or with `only` that one if it exists. `--help` needs none."""
    table = [(panel, module, name) for panel, module, names in TOPICS for name in names.split()]
    wanted = [row for row in table if row[2] == only]
    everyday = only in {"--help", "-h"}
    app = typer.Typer(
        name="swarm-dao",
        cls=EverydayGroup if everyday else TopicGroup,
        rich_markup_mode=None,
        add_completion=not wanted,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_options)
    for panel, module, name in () if everyday else wanted or table:
        found = vars(import_module(f"{__package__}.commands.{module}"))
        command = found.get(f"{name.replace('-', '_')}_command") or found[name]
        if isinstance(command, typer.Typer):
            for subcommand in command.registered_commands:
                subcommand.cls = PlainCommand
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, cls=PlainCommand, rich_help_panel=panel)(command)
    return app


def _command_name(args: Iterable[str]) -> str | None:
    words = iter(args)
    for word in words:
        if word != "-C":
            return word
        next(words, None)
    return None


def run(args: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    # Completion calls with no arguments, and needs every command.
    only = None if "_SWARM_DAO_COMPLETE" in os.environ else _command_name(args or ["--help"])
    try:
        command = typer.main.get_command(build_app(only))
        with closing(BOARD):
            code = command.main(list(args) or ["--help"], prog_name="swarm-dao", standalone_mode=False)
    except DaoError as error:
        complain(error.cause, error.next_step)
        return error.exit_code
    except typer.Abort:
        code = _INTERRUPTED
    except typer.TyperException as error:  # a usage error: 1, since 2 means "not supported here"
        context = getattr(error, "ctx", None)
        complain(error.format_message(), f"See `{context.command_path if context else 'swarm-dao'} --help`.")
        return 1
    except OSError as error:
        complain(os_words(error), "Mend that and try again.")
        return 1
    if code == _INTERRUPTED:
        shipping = _command_name(args) in {"ship", "fix", "resume"}
        step = "If a run had begun, `swarm-dao resume` goes on with it. " * shipping
        complain("Interrupted. What was already received is kept.", f"{step}See `swarm-dao status` for the way on.")
    return code if isinstance(code, int) else 0

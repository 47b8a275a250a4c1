"""help."""

from typing import Annotated

import typer

from swarm_dao_cli.display.console import print_json
from swarm_dao_cli.main import build_app
from swarm_dao_core.errors import InputError, offer


def help_command(
    command: Annotated[list[str] | None, typer.Argument(help="A command to explain.", show_default=False)] = None,
    every: Annotated[bool, typer.Option("--all", help="List every command, by topic.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")] = False,
) -> None:
    """List the everyday commands, or explain one."""
    root = typer.main.get_command(build_app(command[0] if command else None if every or as_json else "--help"))
    chosen = root
    for word in command or ():
        choices = getattr(chosen, "commands", {})
        if word not in choices:
            raise InputError(f'There is no command "{word}".', offer(word, choices))
        chosen = choices[word]
    if as_json:
        found = getattr(chosen, "commands", None) or {chosen.name: chosen}
        print_json(
            [
                {"name": name, "help": one.help, "options": [flag for p in one.params for flag in p.opts]}
                for name, one in found.items()
            ]
        )
    else:
        root.main([*(command or ()), "--help"], prog_name="swarm-dao", standalone_mode=False)

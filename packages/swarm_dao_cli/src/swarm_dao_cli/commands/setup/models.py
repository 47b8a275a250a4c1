"""models."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from swarm_dao_cli.commands.session import Json, open_session, read_argument
from swarm_dao_cli.display.console import next_lines, print_json, say, table
from swarm_dao_cli.host.models.coding_agents.table import AGENTS
from swarm_dao_cli.host.models.setup import ToSave, overview, save_changes
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.user_settings import load_settings
from swarm_dao_core.codec import to_json
from swarm_dao_core.errors import InputError
from swarm_dao_core.inputs import decode
from swarm_dao_core.operations import settings
from swarm_dao_core.sandbox.choice import Leave
from swarm_dao_core.text import listing, printable

_KEY_BYTES = 16 * 1024


def models_command(
    all_: Annotated[
        str | None, typer.Option("--all", metavar="MODEL", help="Use this model wherever no other is chosen.")
    ] = None,
    seat: Annotated[
        list[str] | None, typer.Option(metavar="NAME=MODEL", help="One seat's or role's own model. NAME= forgets it.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget every chosen model. Providers and keys stay.")] = False,
    provider: Annotated[
        str | None, typer.Option(metavar="NAME=URL", help="Define a model server. NAME= forgets it and its key.")
    ] = None,
    api: Annotated[str | None, typer.Option(help="What --provider speaks: openai, anthropic or ollama.")] = None,
    key_env: Annotated[str | None, typer.Option(metavar="VARIABLE", help="Where --provider's key is.")] = None,
    key: Annotated[
        str | None, typer.Option(metavar="PROVIDER", help="Save a provider's key, read from standard input.")
    ] = None,
    timeout: Annotated[
        int | None, typer.Option(metavar="S", min=1, max=86400, help="Seconds to wait for an answer.")
    ] = None,
    reply_tokens: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Room for a server's reply, with its thinking.")
    ] = None,
    sandbox_read: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Let every sandbox read this.")] = None,
    sandbox_write: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Let every sandbox write this.")
    ] = None,
    sandbox_env: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Give every sandbox this variable.")
    ] = None,
    sandbox_network: Annotated[bool, typer.Option("--sandbox-network", help="Give every check the network.")] = False,
    sandbox_clear: Annotated[
        bool, typer.Option("--sandbox-clear", help="Forget what was allowed the sandbox.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the keys and agents on this machine, and save your choice of model. It contacts nothing."""
    if (api or key_env) and not provider:
        raise InputError("--api and --key-env describe a provider.", "Add --provider NAME=URL.")
    changes = ToSave(
        clear=clear,
        model=all_,
        seats=tuple(_pair("--seat", "NAME=MODEL", given) for given in seat or ()),
        provider=_pair("--provider", "NAME=URL", provider) if provider else None,
        api=api,
        key_env=key_env,
        key_for=key,
        timeout=timeout,
        reply_tokens=reply_tokens,
    )
    read, write, env = (tuple(given or ()) for given in (sandbox_read, sandbox_write, sandbox_env))
    leave = Leave(read=read, write=write, env=env, network=sandbox_network)
    if widened := sandbox_clear or leave != Leave():
        from swarm_dao_cli.host.sandbox.choice import checked, save_leave  # noqa: PLC0415 - only to save

        leave = checked(leave)
    if changed := changes != ToSave():
        seats = [one.id for one in settings.roster(open_session(create=True))] if seat else []
        save_changes(changes, Places.around(".").root, seats, _read_key)
    if widened:
        save_leave(leave, afresh=sandbox_clear)
    found, allowed = overview(), load_settings().sandbox or Leave()
    if as_json:
        print_json(found | {"sandbox": to_json(allowed)})
    else:
        saved = [printable(f"Saved in {found['settings']}.\n")] if changed or widened else []
        say(*saved, *_leave_lines(allowed), *_lines(found))


def _leave_lines(allowed: Leave) -> list[str]:
    unset = allowed.unset(os.environ)
    warning = f" {listing(unset)}: not set in this shell, so nothing is passed from here." * bool(unset)
    return [printable(f"Every sandbox is allowed {allowed}.{warning}\n")] if str(allowed) else []


def _pair(option: str, form: str, given: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    if not (equals and name.strip()):
        raise InputError(f"{option} takes {form}.", "Put = between the two.")
    return name.strip(), value.strip()


def _read_key() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Key (not shown)", hide_input=True, err=True)).strip()
    return decode(read_argument(Path("-"), _KEY_BYTES), "The key").strip()


def _lines(found: dict[str, Any]) -> list[str]:
    default = found["model"] or "none: the rule panel sits, and no code leaves this machine"
    source = f" (from {found['modelSource']})" if found["model"] else ""
    chosen = [("every other" if found["seats"] else "all", default + source)]
    keys = [
        (one["name"], one["baseUrl"], one["keySource"] or (f"missing ({one['keyEnv']})" if one["needsKey"] else "none"))
        for one in found["providers"]
    ]
    agents = [(one["name"], one["model"]) for one in found["agents"]]
    return [
        *table(("seat", "model"), [*found["seats"].items(), *chosen]),
        "",
        *table(("provider", "address", "key"), keys),
        "",
        *(table(("on the PATH", "model"), agents) if agents else ["No agent that we know of is on the PATH."]),
        *next_lines(_next_step(found)),
    ]


def _next_step(found: dict[str, Any]) -> str:
    if found["model"]:
        return '`swarm-dao decide "what should change, and why"`'
    ready = [one["model"] for one in found["agents"] if one["model"] in AGENTS]  # these need nothing filled in
    ready += [
        f"{one['name']}/MODEL"
        for one in found["providers"]
        if one["keySource"] or (one["custom"] and not one["needsKey"])
    ]
    ready += [one["model"] for one in found["agents"]]
    if not ready:
        return "Set a provider's key, or start Ollama. Then: `swarm-dao models --all PROVIDER/MODEL`"
    return f'Choose one for all seats, such as `swarm-dao models --all "{ready[0]}"`'

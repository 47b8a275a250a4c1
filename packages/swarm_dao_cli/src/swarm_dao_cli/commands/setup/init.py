"""init, config, agents."""

import os
from typing import Annotated

import typer

from swarm_dao_cli.commands.enforcement.approvers import offer_to_enrol
from swarm_dao_cli.commands.session import Json, agrees, at_terminal, open_session
from swarm_dao_cli.display.console import next_lines, print_json, say, table, wrapped
from swarm_dao_cli.display.settings import settings_lines
from swarm_dao_cli.host.places import Places
from swarm_dao_core.enforcement.sensitive_paths import SensitivePlace
from swarm_dao_core.governance.config import CONFIG_PATH, Mode
from swarm_dao_core.governance.seat import SHIPPING_ROLES
from swarm_dao_core.inputs import choose
from swarm_dao_core.operations import config_sources, models, settings
from swarm_dao_core.operations.enforcement import init
from swarm_dao_core.text import printable


def init_command(
    mode: Annotated[
        str | None, typer.Option(help="opt-in (the default), suggest or enforce.", autocompletion=lambda: list(Mode))
    ] = None,
    accept_paths: Annotated[bool, typer.Option("--accept-paths", help="Make the proposed paths critical.")] = False,
    as_json: Json = False,
) -> None:
    """Create .dao/ in this project, or change its mode, and propose critical paths. Safe to repeat.

    It starts the record, where `install` connects your coding hosts, git and CI to it.
    """
    dao = open_session(create=True)
    existed = dao.project.config() is not None
    before, fit = settings.config(dao), init.path_fit(dao)
    starts_enforcing = (
        mode is not None and choose(Mode, mode, "mode") is Mode.ENFORCE and before.mode is not Mode.ENFORCE
    )
    # The last moment at which adding them needs no approval.
    if starts_enforcing and fit.proposed and not accept_paths and not as_json and at_terminal():
        say(*_places_table(fit.proposed), err=True)
        accept_paths = agrees("Make these paths critical too?")
    config = init.init(dao, mode=mode, accept_paths=accept_paths)
    added = fit.proposed if accept_paths else []
    fit = init.path_fit(dao) if added else fit
    enforcing = config.mode is Mode.ENFORCE
    if enforcing and mode and not config.approvers:
        offer_to_enrol(dao)
    if as_json:
        paths = {"proposedPaths": [place._asdict() for place in fit.proposed], "unmatchedPaths": fit.unmatched}
        print_json({**config_sources.effective_config(dao), **paths})
        return
    done = "Created" if not existed else "Found" if config.mode is before.mode and not added else "Changed"
    where = os.path.relpath(Places.around(".").root / CONFIG_PATH)
    hook = "`swarm-dao install` guards edits and commits. Then: " if enforcing else ""
    accept = init.how_to_accept(config.mode, "run `swarm-dao init --accept-paths`")
    say(
        f"{done} {printable(where)}, in {config.mode} mode. Commit .dao/ with your code.",
        *(wrapped("", fit.unmatched_words, 0) if fit.unmatched else ()),
        *(["", "These paths are now critical:", *_places_table(added)] if added else ()),
        *(["", "These look sensitive too:", *_places_table(fit.proposed), accept] if fit.proposed else ()),
        *next_lines(f'{hook}`swarm-dao decide "what should change, and why"`'),
    )


def _places_table(places: list[SensitivePlace]) -> list[str]:
    return table(("holds", "files", "pattern"), ((place.kind, f"{place.files:,}", place.pattern) for place in places))


def agents_command(as_json: Json = False) -> None:
    """List the seats, with their weights and models."""
    dao = open_session(create=True)
    seats = settings.agents(dao)
    if as_json:
        print_json(seats)
        return
    rows = (
        (
            seat["id"],
            str(seat["weight"]) if seat["enabled"] else "off",
            seat["model"] or ("not usable" if "modelError" in seat else "rule panel"),
            seat["role"],
        )
        for seat in seats
    )
    say(*table(("seat", "weight", "model", "judges"), rows))
    if dao.project.routing_policy().default_model and not any("modelError" in seat for seat in seats):
        roles = ((role, models.route(dao, role)["model"] or "none chosen") for role in SHIPPING_ROLES)
        say("", *table(("in a ship", "model"), roles))


def config_command(as_json: Json = False) -> None:
    """Show each setting and rule in force, and where it comes from."""
    dao = open_session(create=True)
    if as_json:
        print_json(config_sources.effective_config(dao))
    else:
        say(*settings_lines(config_sources.sourced_values(dao)))

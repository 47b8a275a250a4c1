"""Tools for setting up, and for finding one's way."""

import json

import attrs

from swarm_dao_core.advice import Reply, sentences
from swarm_dao_core.governance.config import Mode
from swarm_dao_core.operations import config_sources, settings
from swarm_dao_core.operations.config_sources import DEFAULT
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.enforcement import init
from swarm_dao_core.operations.record import list_status

from .tool import NoArguments, tool

_HELP = """\
Swarm DAO has seven seats review a proposed change. Code counts their votes, and git keeps the record.

1. `dao_decide` takes a new proposal or an existing one, runs the seats and gives the verdict. Name every \
path that may change in affectedPaths, and give criteria that a test could check.
2. Held means that a person must approve or veto. Show them the holds and the dissent; never answer for them.
3. Once it is approved, `dao_ship` has agents build it on a branch, or `dao_execute` clears you to start.

In enforce mode a critical path changes only under a proposal that covers it and that a person approved. \
To relay the seats yourself, use `dao_deliberate` and then `dao_record_outputs`."""


@attrs.frozen(kw_only=True)
class SetupArguments:
    """The seats are always the default ones; the flag exists because callers send it."""

    use_defaults: bool | None = None


@attrs.frozen(kw_only=True)
class ModeArguments:
    mode: Mode | None = None
    accept_paths: bool = False


def set_up(dao: Context) -> str:
    mode = init.init(dao).mode
    seats = ", ".join(f"{seat.id} ({seat.weight})" for seat in settings.seated(dao))
    return sentences(f"The DAO is ready, in {mode} mode. Seats: {seats}.", _paths_words(dao))


def _paths_words(dao: Context) -> str:
    fit = init.path_fit(dao)
    accept = init.how_to_accept(settings.config(dao).mode, "ask the user, then call `dao_config_init` with acceptPaths")
    return sentences(fit.unmatched_words, fit.proposed_words, accept if fit.proposed else "")


@tool("Create the DAO in this project. Safe to repeat.")
def dao_setup(dao: Context, _args: SetupArguments) -> Reply:
    return Reply(set_up(dao), "Put a change to the seats with `dao_decide`.")


@tool("How to use the DAO, and what to do next.", read_only=True)
def dao_help(dao: Context, _args: NoArguments) -> Reply:
    return Reply(_HELP, list_status.status(dao)["nextStep"])


@tool("Create .dao/config.json, set its mode, or accept the proposed critical paths.")
def dao_config_init(dao: Context, args: ModeArguments) -> Reply:
    mode = init.init(dao, mode=args.mode, accept_paths=args.accept_paths).mode
    return Reply(sentences(f"The mode is {mode}.", _paths_words(dao)), "See the rest with `dao_config_show`.")


@tool("The settings and rules in force.", read_only=True)
def dao_config_show(dao: Context, _args: NoArguments) -> Reply:
    values = config_sources.effective_config(dao)
    sources = {name: source for name, source in values["sources"].items() if source != DEFAULT}
    lines = [f"- {key}: {json.dumps(value)}" for key, value in values.items() if key != "sources"]
    lines += [f"\nAll are defaults, except those set by: {json.dumps(sources)}"] if sources else []
    return Reply("\n".join(lines), "To change a rule, use `dao_propose_amendment`.")


@tool("The seats, with weights and models.", read_only=True)
def dao_agents(dao: Context, _args: NoArguments) -> Reply:
    lines = [
        f"- {seat['id']} ({seat['name']}), weight {seat['weight'] if seat['enabled'] else 'off'}, "
        f"{seat['model'] or 'no model'}: {seat['role']}"
        for seat in settings.agents(dao)
    ]
    return Reply("\n".join(lines), "Put a change to them with `dao_decide`.")

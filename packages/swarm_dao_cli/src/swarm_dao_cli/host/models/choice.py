"""The models that this machine's user has chosen."""

import os
from functools import partial
from ipaddress import ip_address
from urllib.parse import urlsplit

from swarm_dao_cli.host.user_settings import UserSettings
from swarm_dao_core.errors import InputError
from swarm_dao_core.panel.model_choice import Choices, destination, is_command

from .coding_agents.table import is_agent
from .providers import find_endpoint

MODEL_VARIABLE = "SWARM_DAO_MODEL"


def default_model(settings: UserSettings) -> str | None:
    return os.environ.get(MODEL_VARIABLE, "").strip() or settings.model


def users_choices(settings: UserSettings) -> Choices:
    default = default_model(settings)
    chosen = [model for model in (default, *settings.seats.values()) if model]
    can_edit = partial(is_program, settings=settings)
    return Choices(default, chosen, can_edit, partial(_is_local, settings), has=lambda model: not can_edit(model))


def is_program(model: str, settings: UserSettings) -> bool:
    """Whether we start it on this machine. Only such a model can edit, and only the user can choose one."""
    return is_command(model) or is_agent(model, settings)


def _is_local(settings: UserSettings, model: str) -> bool:
    """Whether a model runs on this machine, as far as its provider's address shows."""
    try:
        # A command, or a model that is passed on to a cloud, has no provider of this name.
        host = urlsplit(find_endpoint(destination(model), settings).origin).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except (InputError, ValueError):
        return False

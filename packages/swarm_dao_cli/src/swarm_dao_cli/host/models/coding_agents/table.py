"""The coding agents, and the names that choose them: `claude`, or `claude/MODEL`."""

import re
import shutil

from swarm_dao_cli.host.system.processes import whole_folders
from swarm_dao_cli.host.user_settings import UserSettings
from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import InputError
from swarm_dao_core.text import one_line

from . import claude, codex, gemini
from .protocol import CodingAgent

AGENTS: dict[str, CodingAgent] = {"claude": claude, "codex": codex, "gemini": gemini}


def is_agent(model: str, settings: UserSettings) -> bool:
    """A provider that the user has defined keeps its name, as in `gemini/MODEL`."""
    name, slash, _ = model.casefold().partition("/")
    return name in AGENTS and not (slash and name in map(str.casefold, settings.providers))


def agents_here() -> list[str]:
    return [name for name in AGENTS if shutil.which(name, path=whole_folders())]


def program_of(name: str) -> str:
    if (program := shutil.which(name, path=whole_folders())) is None:
        raise InputError(
            f'{AGENTS[name].TITLE} is not installed: there is no "{name}" on the PATH.',
            advise("Install it and sign in, or choose among what {} finds.", command("models")),
        )
    return program


def checked_agent(model: str) -> str:
    """In its one spelling, or an error if it cannot run here."""
    given, slash, own = model.partition("/")
    name = given.casefold()
    if slash and not re.fullmatch(r"\w[\w.:/@+\[\]-]*", own):
        raise InputError(f'"{one_line(model, 60)}" does not name a model.', f"Write {name}, or {name}/MODEL.")
    program_of(name)
    return name + slash + own

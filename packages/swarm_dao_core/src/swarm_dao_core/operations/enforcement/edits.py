"""Enforce mode at a coding host's tool calls."""

from swarm_dao_core.enforcement.effect import Effect, refuse_if_meant
from swarm_dao_core.errors import DaoError
from swarm_dao_core.operations.context import Context

from .guard import Guard


def require_allowed(dao: Context, guard: Guard, effect: Effect) -> None:
    """Refuse a tool call by raising `DaoError`."""
    if not (effect.paths or effect.approves) or not _enforcing(dao, guard):
        return
    effect.require_no_approval()
    folders = list(filter(dao.project.watch.is_folder, effect.paths))  # removing or moving one changes all its files
    guard.require([*effect.paths, *(dao.project.files_below(folders) if folders else ())])


def _enforcing(dao: Context, guard: Guard) -> bool:
    try:
        return guard.enforcing()
    except DaoError as error:
        refuse_if_meant(dao.project.config(), error)
        return False

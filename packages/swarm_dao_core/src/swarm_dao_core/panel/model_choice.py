"""Which model answers for a role. A project's wish only picks among places where the user already sends code."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from swarm_dao_core.advice import advise, command
from swarm_dao_core.governance.seat import EDITING_ROLES

from .routing import Route

EXEC, ACP = "exec:", "acp:"


class Choices(NamedTuple):
    """What a host knows of its user's models.

    `chosen` are all that they use, and `has` says what it can reach without starting a program.
    """

    default: str | None
    chosen: Sequence[str]
    can_edit: Callable[[str], bool]
    is_local: Callable[[str], bool]
    has: Callable[[str], bool] = bool


def is_command(model: str) -> bool:
    return model.startswith((EXEC, ACP))


def destination(model: str) -> str:
    """Where a model's prompts go. A local Ollama passes a model tagged `cloud` on to its maker's servers."""
    if "/" not in model and not is_command(model):
        return f"the program {model}"  # a provider may have the same name
    cloud = " cloud" if model.casefold().endswith((":cloud", "-cloud")) else ""
    return model if is_command(model) else model.partition("/")[0].casefold() + cloud


def choose_model(
    role: str, user: Choices, *, own: str | None, wanted: str | None, route: Route, note: Callable[[str], None]
) -> str | None:
    """The user's `own` word for the role, then the seat's `wanted` model, the policy's, and the user's default."""

    def allowed(wish: str) -> bool:
        if not is_command(wish) and destination(wish) in map(destination, user.chosen) and user.has(wish):
            return True
        if user.chosen:
            is_program = user.can_edit(wish) and not user.has(wish)
            what = "a program, which only you can choose" if is_program else "on a provider that you have not chosen"
            cause = f"The project asks for {wish}, {what}, so it is not used."
            note(advise("{} To use it: {}.", cause, command("models", seat=f"SEAT={wish}")))
        return False

    def usable(wish: str) -> bool:
        if role in EDITING_ROLES and not user.can_edit(wish):
            return False
        return (user.has(wish) or user.can_edit(wish)) if route.trusted else allowed(wish)

    if own or (wanted and allowed(wanted)):
        return own or wanted
    local = filter(user.is_local, (*route.models, *user.chosen)) if route.local_preferred else ()
    return next(filter(usable, (*local, *route.models)), user.default)

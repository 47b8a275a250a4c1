"""Which model would really answer for a stance or a role."""

from typing import TypedDict

from swarm_dao_core.advice import advise, command
from swarm_dao_core.governance.seat import EDITING_ROLES, FIXER, WORKER
from swarm_dao_core.text import checked_line

from . import settings
from .context import Context


class Routed(TypedDict):
    """What `signal route --json` prints."""

    stance: str
    model: str | None
    policyModel: str | None
    localPreferred: bool


def offer_agent(dao: Context) -> None:
    """For when no model is chosen. Only the user's choice sends code anywhere."""
    if agent := dao.host.agent_at_hand():
        offer = "No model is chosen, but {} is installed. To send it your code, on its own sign-in: {}."
        dao.note(advise(offer, agent, command("models", all=agent)))


def own_fixer(dao: Context, asked: str | None) -> str | None:
    """The model chosen for the fixer itself. The user's general choice is no reason to leave the worker."""
    fixer = dao.host.model_for(FIXER, asked=asked, wanted=None)
    return fixer if asked or fixer != dao.host.model_for("", asked=None, wanted=None) else None


def route(dao: Context, stance: str) -> Routed:
    """The model for a stance, a seat or a role here, beside the policy's wish."""
    role, rules = checked_line("The stance", stance), settings.rules(dao)
    wish = dao.project.route(role)
    if seat := next((seat for seat in settings.roster(dao) if seat.id == role), None):
        model = settings.model_of(dao, seat, None, rules)
    elif role in EDITING_ROLES:
        model = (role == FIXER and own_fixer(dao, None)) or dao.host.model_for(WORKER, asked=None, wanted=None)
    else:
        model = dao.host.model_for(role, asked=None, wanted=rules.default_model)
    wished = next(iter(wish.models), None)
    return {"stance": role, "model": model, "policyModel": wished, "localPreferred": wish.local_preferred}


def route_text(found: Routed) -> str:
    """The stigmergy plugin's two lines."""
    return f"model: {found['model'] or 'none chosen'}\nlocal_preferred: {str(found['localPreferred']).lower()}"

"""A seat on the panel, and the changes that a project may make to one."""

import re
from typing import Any

import attrs

from swarm_dao_core import limits
from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import InputError
from swarm_dao_core.inputs import also

CRITIC = "critic"
# Models also play these parts. A model is chosen by a seat's or a role's name, so no seat may take one.
TRACER, AUDITOR, VERIFIER = REVIEWERS = ("tracer", "auditor", "verifier")
WORKER, FIXER = EDITING_ROLES = ("worker", "fixer")
SHIPPING_ROLES = (*EDITING_ROLES, *REVIEWERS)
DRAFTER, PROPOSER, FALSIFIER, SYNTHESIZER = "drafter", "proposer", "falsifier", "synthesizer"
ROLES = (*SHIPPING_ROLES, DRAFTER, PROPOSER, FALSIFIER, SYNTHESIZER)


def seat_id(name: str) -> str:
    """The id behind any accepted spelling, such as `@dao-critic` or `Product Strategist`."""
    plain = re.sub(r"[\s_]+", "-", name.strip().casefold()).removeprefix("@").removeprefix("dao-")
    return "strategist" if plain == "product-strategist" else plain


def check_project_model(_owner: object, _field: object, model: str | None) -> None:
    """An attrs validator for a model named inside a project, which anyone may have written."""
    if model is not None and not re.fullmatch(r"[\w.-]+/[\w.:/@+-]+", model):
        raise InputError(
            f'A project cannot choose the model "{model[:60]}".',
            advise("Name it as PROVIDER/MODEL. Only your own settings can name a command: see {}.", command("models")),
        )


def _check_weight(_owner: object, _field: object, weight: Any) -> None:
    if weight is not None:
        limits.check_weight("The weight", weight)


@attrs.frozen(kw_only=True)
class Seat:
    """A reviewer: its weight in the tally, and the prompt that gives it its own questions."""

    id: str
    name: str
    weight: int = attrs.field(validator=_check_weight)
    role: str = ""
    description: str = ""
    prompt: str = attrs.field(default="", metadata=also("systemPrompt"))
    model: str | None = attrs.field(default=None, validator=check_project_model)
    temperature: float | None = None
    risk_level: str | None = None
    enabled: bool = True

    @property
    def charge(self) -> str:
        """What it is told to judge."""
        return self.prompt or self.description or self.role


@attrs.frozen(kw_only=True)
class SeatChanges:
    """What a seat file, an amendment or an override sets. None leaves a value alone."""

    name: str | None = None
    weight: int | None = attrs.field(default=None, validator=_check_weight)
    role: str | None = None
    description: str | None = None
    prompt: str | None = attrs.field(default=None, metadata=also("systemPrompt"))
    model: str | None = attrs.field(default=None, validator=check_project_model)
    temperature: float | None = None
    risk_level: str | None = None
    enabled: bool | None = None

    def applied_to(self, seat: Seat) -> Seat:
        return attrs.evolve(seat, **attrs.asdict(self, filter=lambda _field, value: value is not None))

"""The six kinds of amendment: reading a payload, and what it does to the rules.

Nothing here reads the config or a seat file, so every clone finds the same amendments valid.
"""

import json
import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

import attrs

from swarm_dao_core import limits
from swarm_dao_core.advice import advise, command
from swarm_dao_core.codec import to_stored
from swarm_dao_core.errors import InputError, offer
from swarm_dao_core.inputs import also, between, choose, read_as
from swarm_dao_core.text import checked_line, checked_text, count, one_line, squash

from .roster import BUILT_IN
from .rules import Rules, Thresholds
from .seat import ROLES, TRACER, Seat, SeatChanges, check_project_model, seat_id
from .vocabulary import Gate, HumanApproval, ProposalType

_SEAT_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")
_STRICTER_TYPES = (ProposalType.SECURITY_CHANGE, ProposalType.GOVERNANCE_CHANGE)


class Kind(StrEnum):
    """A payload's `type`."""

    AGENT_UPDATE = "agent-update"
    AGENT_ADD = "agent-add"
    AGENT_REMOVE = "agent-remove"
    CONFIG_UPDATE = "config-update"
    QUORUM_UPDATE = "quorum-update"
    GATE_UPDATE = "gate-update"


def _within(least: int, most: int, **options: Any) -> Any:
    """An optional field with a range."""
    return attrs.field(default=None, validator=between(least, most), **options)


def given(changes: Any) -> dict[str, Any]:
    """The fields that a payload really sets."""
    return attrs.asdict(changes, recurse=False, filter=lambda field, value: value != field.default)


@attrs.frozen(kw_only=True)
class AgentUpdate:
    """Change a seat."""

    agent_id: str = attrs.field(converter=seat_id)
    changes: SeatChanges

    def applied_to(self, rules: Rules) -> Rules:
        _require_seat(rules, self.agent_id)
        _require_change(given(self.changes))
        _check_seat(self.changes)
        both = attrs.evolve(rules.seat_changes.get(self.agent_id, SeatChanges()), **given(self.changes))
        return attrs.evolve(rules, seat_changes=rules.seat_changes | {self.agent_id: both})


def _with_plain_id(seat: Seat) -> Seat:
    return attrs.evolve(seat, id=seat_id(seat.id))


@attrs.frozen(kw_only=True)
class AgentAdd:
    """Add a seat."""

    agent: Seat = attrs.field(converter=_with_plain_id)

    def applied_to(self, rules: Rules) -> Rules:
        name = self.agent.id
        if not _SEAT_ID.fullmatch(name):
            raise InputError(f'"{one_line(name, 60)}" cannot be an id.', "Use up to 40 letters, digits and hyphens.")
        if name in ROLES and name != TRACER:  # a log may hold a seat from before that role
            raise InputError(f"{name} is a role of its own, and a seat would share its model.", "Choose another id.")
        if name in seat_ids(rules):
            raise InputError(f"{name} already has a seat.", "Change it with agent-update.")
        _check_seat(self.agent)
        return attrs.evolve(rules, added_seats=(*rules.added_seats, self.agent))


@attrs.frozen(kw_only=True)
class AgentRemove:
    """Remove a seat."""

    agent_id: str = attrs.field(converter=seat_id)

    def applied_to(self, rules: Rules) -> Rules:
        _require_seat(rules, self.agent_id)
        return attrs.evolve(
            rules,
            added_seats=tuple(seat for seat in rules.added_seats if seat.id != self.agent_id),
            removed_seats=(*rules.removed_seats, self.agent_id),
            seat_changes={name: changes for name, changes in rules.seat_changes.items() if name != self.agent_id},
        )


@attrs.frozen(kw_only=True)
class HealthWeights:
    """How much each measure counts in the health score, relative to the others."""

    pass_rate: float | None = _within(0, 100)
    avg_rating: float | None = _within(0, 100)
    deliberation_depth: float | None = _within(0, 100)
    participation: float | None = _within(0, 100)


@attrs.frozen(kw_only=True)
class ConfigChanges:
    """What a config-update sets."""

    quorum_percent: int | None = _within(50, 100)
    approval_threshold: int | None = _within(50, 100, metadata=also("approvalPercent"))
    risk_threshold: int | None = _within(1, 10)
    human_approval: HumanApproval | None = None
    grant_days: int | None = _within(1, 365)
    max_concurrent: int | None = _within(1, limits.SEATS)
    default_model: str | None = attrs.field(default=None, validator=check_project_model)
    health_weights: HealthWeights | None = None


@attrs.frozen(kw_only=True)
class ThresholdChanges:
    """What a quorum-update sets for one type."""

    quorum_percent: int | None = _within(50, 100)
    approval_percent: int | None = _within(50, 100, metadata=also("approvalThreshold"))


@attrs.frozen(kw_only=True)
class ConfigUpdate:
    """Change general rules. The general thresholds are those of the four ordinary types."""

    changes: ConfigChanges

    def applied_to(self, rules: Rules) -> Rules:
        changes = _require_change(given(self.changes))
        if self.changes.health_weights:
            changes["health_weights"] = rules.health_weights | _require_change(to_stored(self.changes.health_weights))
            if not any(changes["health_weights"].values()):
                raise InputError("Every health weight would be 0.", "Leave at least one above 0.")
        thresholds = {kind: self._thresholds(kind, old) for kind, old in rules.type_quorum.items()}
        return attrs.evolve(rules, type_quorum=thresholds, **changes)

    def _thresholds(self, kind: ProposalType, old: Thresholds) -> Thresholds:
        if kind is ProposalType.RELEASE_CHANGE:
            return old
        new = given(
            ThresholdChanges(
                quorum_percent=self.changes.quorum_percent, approval_percent=self.changes.approval_threshold
            )
        )
        if kind in _STRICTER_TYPES:  # raised with the rest, so that they never become the easy way in
            new = {name: max(value, getattr(old, name)) for name, value in new.items()}
        return attrs.evolve(old, **new)


@attrs.frozen(kw_only=True)
class QuorumUpdate:
    """Change the thresholds of some types."""

    type_quorum: dict[ProposalType, ThresholdChanges]

    def applied_to(self, rules: Rules) -> Rules:
        changed = {
            kind: attrs.evolve(rules.type_quorum[kind], **_require_change(given(changes)))
            for kind, changes in _require_change(self.type_quorum).items()
        }
        return attrs.evolve(rules, type_quorum=rules.type_quorum | changed)


@attrs.frozen(kw_only=True)
class GateUpdate:
    """Change which gates run."""

    add_gates: tuple[Gate, ...] = ()
    remove_gates: tuple[Gate, ...] = ()

    def applied_to(self, rules: Rules) -> Rules:
        _require_change(given(self))
        if Gate.QUORUM_QUALITY in self.remove_gates:
            raise InputError(f"The gate {Gate.QUORUM_QUALITY} cannot be removed.", "Take it out of removeGates.")
        if both := [gate for gate in self.add_gates if gate in self.remove_gates]:
            raise InputError(f"The gate {both[0]} is both added and removed.", "Keep it in one list.")
        wanted = {*rules.required_gates, *self.add_gates} - set(self.remove_gates)
        return attrs.evolve(rules, required_gates=tuple(gate for gate in Gate if gate in wanted))


Amendment = AgentUpdate | AgentAdd | AgentRemove | ConfigUpdate | QuorumUpdate | GateUpdate
_KINDS: dict[Kind, type[Amendment]] = {
    Kind.AGENT_UPDATE: AgentUpdate,
    Kind.AGENT_ADD: AgentAdd,
    Kind.AGENT_REMOVE: AgentRemove,
    Kind.CONFIG_UPDATE: ConfigUpdate,
    Kind.QUORUM_UPDATE: QuorumUpdate,
    Kind.GATE_UPDATE: GateUpdate,
}


def read_amendment(payload: object) -> Amendment:
    if not isinstance(payload, Mapping):
        raise InputError(
            "The payload is not a JSON object.", advise('Give {"type": ..., ...}; see {}.', command("help", "amend"))
        )
    keys = [key for key in payload if squash(str(key)) == "type"]
    if len(keys) != 1:
        raise InputError('The payload needs one "type".', offer("", Kind))
    kind = choose(Kind, payload[keys[0]], "amendment type")
    return read_as(_KINDS[kind], {key: value for key, value in payload.items() if key != keys[0]}, "The payload")


def payload_of(amendment: Amendment) -> dict[str, Any]:
    """The one spelling of a payload that the record keeps."""
    kind = next(kind for kind, shape in _KINDS.items() if isinstance(amendment, shape))
    return {"type": kind.value, **json.loads(json.dumps(to_stored(amendment)))}


def amended(rules: Rules, amendment: Amendment) -> Rules:
    """The rules after an amendment, or an `InputError` if it is unusable or would cripple the DAO."""
    after = amendment.applied_to(rules)
    enabled = dict.fromkeys(seat_ids(after), True) | {seat.id: seat.enabled for seat in after.added_seats}
    enabled |= {name: changes.enabled for name, changes in after.seat_changes.items() if changes.enabled is not None}
    if len(enabled) > limits.SEATS:
        raise InputError(f"The roster would be over the limit of {limits.SEATS} seats.", "Remove one first.")
    check_enough_seats(enabled.values())
    return after


def check_enough_seats(enabled: Iterable[bool]) -> None:
    if (left := sum(enabled)) < limits.FEWEST_SEATS:
        raise InputError(
            f"That would leave {count(left, 'seat')}, and a round needs {limits.FEWEST_SEATS}.",
            "Add or enable another first.",
        )


def seat_ids(rules: Rules) -> list[str]:
    return [*(name for name in BUILT_IN if name not in rules.removed_seats), *(seat.id for seat in rules.added_seats)]


def _require_seat(rules: Rules, name: str) -> None:
    if name not in seat_ids(rules):
        raise InputError(f'There is no agent "{one_line(name, 60)}".', offer(name, seat_ids(rules)))


def _require_change(changes: dict[Any, Any]) -> dict[Any, Any]:
    if not changes:
        raise InputError(
            "The payload names nothing to change.", advise("See {} for what each type takes.", command("help", "amend"))
        )
    return changes


def _check_seat(seat: Seat | SeatChanges) -> None:
    if seat.name is not None:
        checked_line("The seat's name", seat.name)
    for text in (seat.role, seat.description, seat.prompt, seat.risk_level):
        checked_text("The seat's text", text or "")
    limits.in_range("temperature", seat.temperature or 0, 0, 2)

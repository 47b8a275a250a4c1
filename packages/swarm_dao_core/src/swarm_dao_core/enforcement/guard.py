"""The one rule that the edit guard and the commit hook share: work on a critical path needs a grant."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import BlockedError
from swarm_dao_core.governance.own_paths import ENFORCER_PATHS, GOVERNANCE_PATHS, OWN_STATE
from swarm_dao_core.paths import covers, few_places, fixed_prefix, is_critical, normalise
from swarm_dao_core.text import one_line

if TYPE_CHECKING:  # a hook loads this file for every edit
    from .grants import Grant

T = TypeVar("T")
_PLACES = 8  # that one query asks about; each costs a pass over every scope
_APPROVE = command("approve", "ID")
Grants = Callable[[str], Iterable["Grant"]]
"""The grants, in force or not, of proposals that may cover a path, likeliest first. It is read lazily."""


class Protection(Protocol):
    """All that the guard asks of a `Config`."""

    @property
    def all_critical_paths(self) -> tuple[str, ...]: ...


class Ruling(NamedTuple):
    """The answer for one protected path. With no `reason` it may change."""

    path: str
    rule: str
    reason: str = ""
    next_step: str = ""
    proposal: str | None = None

    @property
    def refused(self) -> bool:
        return bool(self.reason)

    @property
    def cause(self) -> str:
        return f"{one_line(self.path, 300)} {self.reason}."

    @property
    def message(self) -> str:
        return f"{self.cause} {self.next_step}"


def spellings(path: str) -> list[str]:
    """A project path as it is and as Windows would read it, in a form that patterns can match."""
    plain = path.replace("\n", "\ufffd")  # no wildcard matches a line feed
    return list(dict.fromkeys([plain, normalise(plain)] if "\\" in plain else [plain]))


def near_places(paths: Iterable[str]) -> set[str]:
    """Where to look for the proposals that may cover these paths. None means everywhere."""
    near = few_places((name for path in paths for name in spellings(path)), _PLACES)
    return near if len(near) <= _PLACES else set()


def project_path(prefix: str, path: str) -> str | None:
    """A repository path as the project under `prefix` (empty, or ending in a slash) names it, if it governs it."""
    if path[: len(prefix)].casefold() == prefix.casefold():
        return path[len(prefix) :]
    return path if is_critical(ENFORCER_PATHS, path) else None


def is_protected(config: Protection, path: str) -> bool:
    return any(is_critical(config.all_critical_paths, name) for name in spellings(path))


def rule_for(rules: tuple[str, ...], path: str) -> str:
    """The first of the rules that makes a critical path so."""
    return next(rule for rule in rules if is_critical((rule,), path))


def judge(path: str, config: Protection, grants: Grants) -> Ruling | None:
    """Rule on a change to a path from the project's root. None means that it is not critical."""
    critical = config.all_critical_paths
    rulings = []
    for name in spellings(path):
        if is_critical(critical, name):
            governance = is_critical(GOVERNANCE_PATHS, name)
            rule = rule_for(GOVERNANCE_PATHS if governance else critical, name)
            rulings.append(needs_grant(name, rule, grants, governance=governance))
    return max(rulings, key=lambda ruling: ruling.refused)._replace(path=path) if rulings else None


def refused_edits(names: Iterable[str], config: Protection, grants: Grants) -> list[Ruling]:
    """Why an editor may not change each of these project paths that it may not."""
    rulings = (_own_state(name) or judge(name, config, grants) for name in dict.fromkeys(names))
    return [ruling for ruling in rulings if ruling and ruling.refused]


def require_none(refused: list[Ruling]) -> None:
    if refused:
        raise BlockedError(" ".join(ruling.cause for ruling in refused[:5]), refused[0].next_step)


def _own_state(path: str) -> Ruling | None:
    if not is_critical(OWN_STATE, path):
        return None
    rule = rule_for(OWN_STATE, path)
    reason = f"is part of the DAO's own record (rule {rule}), which is never edited by hand"
    return Ruling(
        path, rule, reason, advise("Use the swarm-dao commands or tools; {} names the next step.", command("status"))
    )


def needs_grant(path: str, rule: str, grants: Grants, *, governance: bool) -> Ruling:
    """Rule on a path that `rule` makes critical. With `governance`, only a governance-change unlocks it."""
    nearest = None
    for grant in grants(path):
        if covers(grant.scope, path) and (grant.governance or not governance):
            if grant.in_force:
                return Ruling(path, rule, proposal=grant.name)
            nearest = nearest or grant
    what = f"is critical (rule {rule})"
    kind = "governance-change" if governance else "proposal"
    why = f"proposal {nearest.name} {nearest.lack}" if nearest else f"no approved {kind} covers it"
    if nearest and nearest.next_step:
        return Ruling(path, rule, f"{what}, and {why}", nearest.next_step, nearest.name)
    decide = command("decide", "WHAT AND WHY", type=kind if governance else None, path=one_line(path, 300))
    step = advise("Run {}, then a person decides: {}.", decide, _APPROVE)
    return Ruling(path, rule, f"{what}, and {why}", step)


class Scopes(Generic[T]):
    """Many scopes, filed so that those that cover a path are found without trying the rest."""

    def __init__(self, owners: Iterable[tuple[tuple[str, ...], T]] = ()) -> None:
        self._filed: dict[str, dict[str, list[T]]] = defaultdict(lambda: defaultdict(list))
        self._sizes: set[int] = set()
        for scope, owner in owners:
            self.add(scope, owner)

    def add(self, scope: Iterable[str], owner: T) -> None:
        for pattern in scope:
            prefix = fixed_prefix(pattern)
            self._filed[prefix][pattern].append(owner)
            self._sizes.add(len(prefix))

    def covering(self, path: str) -> list[list[T]]:
        """The owners of each pattern that covers the path, in the order that they were added."""
        near = (self._filed.get(path[:size]) for size in self._sizes if size <= len(path))
        return [owners for filed in near if filed for pattern, owners in filed.items() if covers((pattern,), path)]

"""The rule panel: each seat's real checks, for when there is no model.

It cannot judge merit. A seat is against when it finds a serious fault, and otherwise for.
"""

from collections.abc import Callable, Iterable

from swarm_dao_core.governance.ballot import Ballot, Observation, Source
from swarm_dao_core.governance.survey import Survey
from swarm_dao_core.governance.vocabulary import Position

from . import repository_checks as repository
from . import text_checks as text

_CHECKS: dict[str, tuple[Callable[[Survey], Iterable[Observation]], ...]] = {
    "strategist": (text.problem, text.measure_of_success),
    "researcher": (repository.precedents, repository.activity, text.unsupported_claims),
    "architect": (repository.scope, repository.dependants, repository.named_files, repository.manifests),
    "critic": (
        repository.critical_paths,
        repository.critical_dependants,
        text.sensitivity,
        text.way_back,
        text.steering,
    ),
    "prioritizer": (repository.competition, repository.size),
    "spec-writer": (text.criteria, text.placeholders),
    "delivery": (repository.tests,),
}
_CERTAIN = (
    repository.shared_history,
    repository.activity,
    repository.scope_size,
    repository.dependants,
    repository.manifests,
    repository.critical_paths,
    repository.critical_dependants,
    repository.competition,
    repository.size,
    repository.reaching_tests,
)


def findings_by_seat(survey: Survey) -> dict[str, tuple[Observation, ...]]:
    return {seat: tuple(finding for check in checks for finding in check(survey)) for seat, checks in _CHECKS.items()}


def facts(survey: Survey) -> list[Observation]:
    """What the checks know for certain. A model would take their guesses from wording and file names for evidence."""
    return [finding for check in _CERTAIN for finding in check(survey)]


def rule_ballot(seat: str, findings: tuple[Observation, ...] | None) -> Ballot:
    """A seat's ballot from its findings. A project's own seat has no checks, and abstains."""
    if findings is None:
        reasoning = "This seat has no checks that run without a model."
        return Ballot(seat=seat, position=Position.ABSTAIN, reasoning=reasoning, source=Source.RULES)
    return Ballot(
        seat=seat,
        position=Position.AGAINST if any(finding.serious for finding in findings) else Position.FOR,
        reasoning="\n".join(f"{finding.text} {finding.fix}".strip() for finding in findings)
        or "Its checks found nothing to mend.",
        source=Source.RULES,
        findings=findings,
    )

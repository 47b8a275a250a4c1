"""What a diff may not do: leave its paths, or make the checks easier instead of passing them."""

from collections.abc import Sequence

from swarm_dao_core.diff import Change
from swarm_dao_core.governance.config import GOVERNANCE_PATHS, LOG_FOLDER
from swarm_dao_core.governance.content import Content
from swarm_dao_core.governance.findings import Finding, Origin, Severity
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.paths import covers, is_critical
from swarm_dao_core.text import listing

from .weakened_checks import weakened_checks
from .weakened_tests import weakened_tests

RULES = "rules"


def outside_scope(
    changed: Sequence[str],
    paths: tuple[str, ...],
    content: Content,
    critical: tuple[str, ...],
    widened: tuple[str, ...],
) -> list[str]:
    """The changed paths that may not change. With no `paths` and no scope, anything that is not critical may."""
    scope = content.affected_paths

    def allowed(path: str) -> bool:
        if is_out_of_reach(path, content) or (paths and not covers(paths, path)):
            return False
        in_scope = covers(scope, path) if scope else not is_critical(critical, path)
        return in_scope or (bool(widened) and covers(widened, path))

    return [path for path in changed if not allowed(path)]


def is_out_of_reach(path: str, content: Content) -> bool:
    """Whether no scope could let this proposal change it."""
    folded = path.casefold()
    of_the_rules = folded.startswith(".dao/") or is_critical(GOVERNANCE_PATHS, path)
    governs = content.type is ProposalType.GOVERNANCE_CHANGE
    return folded.startswith(("../", "/", f"{LOG_FOLDER}/")) or (of_the_rules and not governs)


def scope_faults(outside: Sequence[str], scope: Sequence[str]) -> list[str]:
    may = listing(scope, 20) or "paths that are not critical"
    return [f"It changes files outside its scope: {listing(outside, 20)}. Only {may} may change."] if outside else []


def conflict_faults(changes: Sequence[Change]) -> list[str]:
    marked = [it.path for it in changes if any(line.startswith(("<<<<<<< ", ">>>>>>> ")) for _, line in it.added)]
    return [f"It leaves conflict markers in {listing(marked)}."] if marked else []


def weakenings(changes: Sequence[Change], checks: Sequence[str], base_files: Sequence[str]) -> list[Finding]:
    """The tests and checks that a diff weakens. Each id stands for that file as it would become."""
    after = {change.path: change.after and change.after.id for change in changes}
    return [
        Finding(
            id=Origin.WEAKENING.id_of(it.path, it.text, after.get(it.path)),
            by=RULES,
            severity=Severity.HIGH,
            description=it.text,
            path=it.path,
        )
        for it in (*weakened_tests(changes), *weakened_checks(changes, checks, base_files))
    ]

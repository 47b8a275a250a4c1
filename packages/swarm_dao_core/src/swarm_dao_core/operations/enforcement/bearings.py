"""What a coding host's agent is told when it starts, in under 300 tokens."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from swarm_dao_core.governance.config import Config, Mode
from swarm_dao_core.governance.findings import Finding
from swarm_dao_core.governance.vocabulary import AUTHORISED
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.paths import critical_reach
from swarm_dao_core.record.summary import Query
from swarm_dao_core.text import listing, one_line

from .guard import Guard

_LATEST, _GRANTS_TRIED, _GRANTS_SHOWN = 25, 25, 6
_LIST_TOKENS = 60
_MODES = {
    Mode.OPT_IN: "Use dao_decide and dao_review when the user asks.",
    Mode.SUGGEST: "Offer dao_decide before a large change, and dao_review after it.",
    Mode.ENFORCE: "Editing a critical path is refused without a grant: use dao_decide, then a person approves.",
}


def bearings(dao: Context) -> str:
    """The mode, the critical paths, the live grants and the open findings."""
    config = settings.config(dao)
    critical = [pattern for pattern in (*config.critical_paths, *config.owners) if not pattern.startswith("#")]
    with dao.store.steady():
        grants, findings = list(islice(_grants(dao, config), _GRANTS_SHOWN)), _findings(dao)
    return "\n".join(
        [
            f"Swarm DAO is in {config.mode} mode. {_MODES[config.mode]}",
            f"Critical, besides .dao and hook and CI settings: {_fitted(critical)}",
            f"Newest live grants: {_fitted(grants)}",
            f"Open findings in the {_LATEST} latest proposals: {_fitted(findings)}",
        ]
    )


def _grants(dao: Context, config: Config) -> Iterator[str]:
    """Only a grant that reaches a critical path opens anything."""
    reaches = cache(lambda scope: critical_reach(scope, config.all_critical_paths))
    rows = dao.store.find(Query(statuses=AUTHORISED)).rows
    for grant in Guard(dao).live(rows, lambda row: bool(reaches(tuple(row["affectedPaths"]))), _GRANTS_TRIED):
        yield f"#{grant.name} ({listing((one_line(pattern, 40) for pattern in grant.scope), 2)})"


def _findings(dao: Context) -> list[str]:
    found: dict[str, tuple[Finding, str]] = {}
    for row in reversed(dao.store.find(Query(by_activity=True, limit=_LATEST)).rows):
        if row["status"] not in {"rejected", "failed"} and (read := ledger.read_folder(dao, row["uid"]).proposal):
            for finding in ledger.with_predecessors(dao, read).findings:
                found.setdefault(finding.id, (finding, row["name"]))
    worst_first = sorted((pair for pair in found.values() if pair[0].is_open), key=lambda pair: pair[0].weight)
    # A reviewer's own words stay out: the agent would hear them as ours.
    return [f"#{name} {it.severity} {one_line(it.location, 50)}".strip() for it, name in worst_first]


def _fitted(items: Iterable[str]) -> str:
    every, shown, spent = list(items), 0, 0
    for item in every:
        if (spent := spent + most_tokens(item) + 1) > _LIST_TOKENS:
            break
        shown += 1
    return listing(every, shown) if shown else f"{len(every) or 'none'}"


def most_tokens(text: str) -> int:
    """A high estimate: a token for every four small letters, and for each other byte but a space."""
    return len(re.findall(rb"[a-z]{1,4}|\S", text.encode(errors="replace")))

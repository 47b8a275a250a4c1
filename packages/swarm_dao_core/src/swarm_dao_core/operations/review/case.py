"""One change to review, and all that reviewing it may use."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import attrs

from swarm_dao_core.diff import Change
from swarm_dao_core.enforcement.trust import Trust
from swarm_dao_core.evidence.source import Source
from swarm_dao_core.governance.change import ChangedFile, listed
from swarm_dao_core.governance.config import in_a_log
from swarm_dao_core.governance.findings import Finding
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.survey import is_test
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.evidence import source_at
from swarm_dao_core.panel.question import Answer, Question

from .checker import Checker


@attrs.frozen(kw_only=True, slots=False)
class Case:
    """`changes` lie between the commits `base` and `head`. `models` has those of the roles that have one.

    With no `checker` none of the change's code is run, and its record is not taken for an earlier reading, since its
    author may have written that. `commands` are the project's checks, whether or not they are run.
    """

    dao: Context
    proposal: Proposal
    base: str
    head: str
    changes: Sequence[Change]
    models: Mapping[str, str]
    ask: Callable[[Question], Answer]
    commands: Sequence[str]
    checker: Checker | None
    critical: tuple[str, ...]
    trust: Trust
    elsewhere: Sequence[Finding] = ()  # what is open against this change under other proposals
    guided_by: str = ""  # the commit whose principles apply, if not `base`, which an author chooses

    @cached_property
    def files(self) -> tuple[ChangedFile, ...]:
        return listed(it for it in self.dao.project.workspace().changes(self.base, self.head) if not in_a_log(it.path))

    @cached_property
    def version(self) -> str:
        """A short name for exactly this change."""
        return digest([attrs.astuple(file) for file in self.files])

    @property
    def must_mend(self) -> bool:
        """A bug-fix that brings no test has only the checks that failed before to show for itself."""
        return self.proposal.content.type is ProposalType.BUG_FIX and not any(is_test(it.path) for it in self.changes)

    @cached_property
    def source(self) -> Source:
        return source_at(self.dao, self.head)


def digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

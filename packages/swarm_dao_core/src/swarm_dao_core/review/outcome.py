"""A finished review, as Markdown and as JSON."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from swarm_dao_core.advice import Reply
from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.governance.change import ReviewResult
from swarm_dao_core.governance.events import Reviewed
from swarm_dao_core.governance.findings import Finding
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import AUDITOR
from swarm_dao_core.markdown import document, inline, titled_list
from swarm_dao_core.sandbox.choice import NO_SANDBOX, Sandbox
from swarm_dao_core.text import listing
from swarm_dao_core.views.findings import finding_json, findings_markdown, obligations_markdown, shows_obligations
from swarm_dao_core.views.proposal_json import proposal_json
from swarm_dao_core.views.verdict import cost_words, readers_words

from .check_report import check_json, check_line
from .checks import CheckResult


class Review(NamedTuple):
    """`recorded` is what it put on the record, of the commit `head`. `findings` are all that the proposal now has.

    Paths are from the project's root, which is the folder `prefix` of its repository. `notes` are for a person. With
    no `sandbox`, none of the change's code was run.
    """

    proposal: Proposal
    recorded: Reviewed
    head: str
    prefix: str
    changes: Sequence[str]
    findings: Sequence[Finding]
    checks: Sequence[CheckResult]
    sandbox: Sandbox | None
    calls: Sequence[Usage]
    notes: Sequence[str]
    next_step: str = ""

    @property
    def result(self) -> ReviewResult:
        return self.recorded.result

    @property
    def faults(self) -> list[str]:
        """All that fails it."""
        return [*self.recorded.faults, *(str(finding) for finding in self.findings if finding.blocks)]

    @property
    def unverified(self) -> str:
        """Why it cannot pass even with no fault, if so."""
        return self.recorded.unverified

    @property
    def not_reviewed(self) -> Sequence[str]:
        return self.recorded.not_reviewed

    def report(self) -> Reply:
        recorded, proposal = self.recorded, self.proposal
        again = " It was unchanged, so they were not asked again." * bool(recorded.models and not self.calls)
        facts = [f"Changes: {listing(self.changes, 12)}", f"{readers_words(recorded)}.{again}"]
        facts += [*map(check_line, self.checks), self._confinement()]
        facts += [f"Cost: {cost_words(total_usage(self.calls))}"] if self.calls else []
        text = document(
            f"**Review {self.result}: proposal {proposal.name}, {inline(proposal.content.title)}**",
            findings_markdown(self.findings),
            *titled_list("What fails it", recorded.faults),
            obligations_markdown(proposal) * shows_obligations(proposal),
            *titled_list(f"Commit {self.head[:7]}, against {recorded.base[:7]}", facts),
            *titled_list("Needs a person", [*filter(None, [self.unverified]), *self.notes], 1200),
        )
        return Reply(text, self.next_step)

    def _confinement(self) -> str:
        if self.sandbox is None:
            return "No check or proof was run."
        return f"Sandbox: {self.sandbox}" + ", so installs and checks had your own rights" * self.sandbox.is_off

    def json(self) -> dict[str, Any]:
        recorded, findings = self.recorded, [finding_json(finding) for finding in self.findings]
        models = {reader.role: reader.model for reader in recorded.models}
        blocked = any(finding.blocks for finding in self.findings)
        details = {
            "result": self.result,
            "base": recorded.base,
            "commit": self.head,
            "unverified": self.unverified or None,
            "sandbox": self.sandbox.name if self.sandbox else NO_SANDBOX,
            "faults": self.faults,
            "changes": self.changes,
            "checks": [check_json(result) for result in self.checks],
            "reviewers": models,
            "audit": {"commit": self.head, "passed": not blocked, "auditor": models.get(AUDITOR), "findings": findings},
            "needsPerson": self.notes,
        }
        own = {"result": self.result, "findings": findings, "notReviewed": self.not_reviewed}
        return proposal_json(self.proposal) | own | {"nextStep": self.next_step, "review": details}

"""The findings that stand against a change, and whose waivers count."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from swarm_dao_core.advice import advise, command
from swarm_dao_core.diff import Change
from swarm_dao_core.governance.change import ChangedFile
from swarm_dao_core.governance.events import ChangeApproved, Reviewed, Waived
from swarm_dao_core.governance.findings import Finding, FindingState
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal

from .trust import Trust, action_of

WAIVE = "waive"
_NAMED = 5  # more would not fit on the line that a person reads


class Against(NamedTuple):
    """A finding, and the proposal whose record holds it."""

    proposal: Proposal
    finding: Finding


def believed_findings(proposal: Proposal, trust: Trust) -> list[Finding]:
    return proposal.findings_believing(lambda uid, waiver: _believed(uid, waiver, trust))


def waived_ids(proposal: Proposal, trust: Trust) -> dict[str, str]:
    """Each id that a person has waived, whether or not the record holds its finding, with who and why."""
    earlier = waived_ids(proposal.predecessor, trust) if proposal.predecessor else {}
    words = (it.confirmation for it in proposal.waivers if _believed(proposal.uid, it, trust))
    return earlier | {name: f"{word.person} ({word.kind}): {word.reason}" for word in words for name in word.waivers}


def _believed(uid: str, waiver: Waived | ChangeApproved, trust: Trust) -> bool:
    return trust(WAIVE if isinstance(waiver, Waived) else action_of(waiver), uid, waiver.confirmation)


def findings_against(proposals: Iterable[Proposal], changes: Sequence[Change], trust: Trust) -> list[Against]:
    """Those of the proposals that are about this change, closed ones too. A waiver under one counts for all."""
    near = [it for it in proposals if _is_about(it, changes)]
    inherited = {it.predecessor.uid for it in near if it.predecessor}
    found = [Against(it, one) for it in near if it.uid not in inherited for one in believed_findings(it, trust)]
    waived: dict[str, str] = {}
    for proposal in near if any(it.finding.is_open for it in found) else ():
        waived |= waived_ids(proposal, trust)
    found = [
        it._replace(finding=it.finding.waived(waived[it.finding.id]))
        if it.finding.is_open and it.finding.id in waived
        else it
        for it in found
    ]
    worst = {it.finding.id: it for it in sorted(found, key=lambda it: it.finding.weight, reverse=True)}
    return sorted(worst.values(), key=lambda it: it.finding.weight)


def _is_about(proposal: Proposal, changes: Sequence[Change]) -> bool:
    """A record may ride along with other work. That of a proposal which has ended counts only against its own code."""
    if proposal.allows(Step.APPROVE_CHANGE) and not proposal.ending:
        paths = {change.path for change in changes}
        return any(file.path in paths for file in _files(proposal))
    landing = {(change.path, change.after) for change in changes}
    return any((file.path, file.change.after) in landing for file in _files(proposal))


def _files(proposal: Proposal) -> list[ChangedFile]:
    own = (act.event for act in proposal.acts if isinstance(act.event, Reviewed | ChangeApproved))
    return [
        *(file for event in own for file in event.files),
        *(_files(proposal.predecessor) if proposal.predecessor else ()),
    ]


def unmended_ids(findings: Iterable[Against]) -> tuple[str, ...]:
    """What a change hash covers. Waived findings stay in, so that a second approver signs the same hash."""
    return tuple(sorted(it.finding.id for it in findings if it.finding.state is not FindingState.CLOSED))


def how_to_waive(proposal: str, findings: Sequence[Finding], *, signed: bool = False) -> str:
    names = [finding.id for finding in findings[:_NAMED]]
    waive = command(WAIVE, proposal, *names, reason="TEXT", key="KEY" if signed else None)
    return advise("To let {} pass, a person runs {}.", "it" if len(names) == 1 else "them", waive) if names else ""

"""The findings that stand against a change, and whose waivers count."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import attrs

from swarm_dao_core.advice import advise, command
from swarm_dao_core.diff import Change
from swarm_dao_core.governance.change import ChangedFile
from swarm_dao_core.governance.events import ChangeApproved, Reviewed, Waived
from swarm_dao_core.governance.findings import Finding, FindingState
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal

from .trust import Trust, action_of

WAIVE = "waive"
_AS_IT_WAS = "a file that a change leaves alone"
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
    """Those of the proposals that are about this change, closed ones too.

    Where several hold one finding, the latest review of it counts, and a waiver under any.
    """
    near = [it for it in proposals if _is_about(it, changes)]
    inherited = {it.predecessor.uid for it in near if it.predecessor}
    held = [Against(it, one) for it in near if it.uid not in inherited for one in believed_findings(it, trust)]
    latest = {it.finding.id: it for it in sorted(held, key=_last_heard)}
    found = [Against(proposal, as_it_stands(proposal, finding, changes)) for proposal, finding in latest.values()]
    waived: dict[str, str] = {}
    for proposal in near if any(it.finding.is_open for it in found) else ():
        waived |= waived_ids(proposal, trust)
    found = [
        it._replace(finding=it.finding.waived(waived[it.finding.id]))
        if it.finding.is_open and it.finding.id in waived
        else it
        for it in found
    ]
    return sorted(found, key=lambda it: it.finding.weight)


def as_it_stands(proposal: Proposal, finding: Finding, changes: Sequence[Change]) -> Finding:
    """A closed finding is open again for a change that lacks its mend, as when that was never committed."""
    reports = _reports(proposal, finding) if finding.state is FindingState.CLOSED else []
    versions = [(said, {file.path: file.change.after for file in review.files}) for _, review, said in reports]
    landing = {change.path: change.after for change in changes}
    for faulty in (files for said, files in versions if said.is_open):
        mended = versions[-1][1]
        mend = {path for path in (*faulty, *mended) if faulty.get(path, _AS_IT_WAS) != mended.get(path, _AS_IT_WAS)}
        own = {path for path in mend if f"/{path}".endswith(f"/{finding.path}")}
        if mend and all(landing.get(path, _AS_IT_WAS) == faulty.get(path, _AS_IT_WAS) for path in own or mend):
            return attrs.evolve(finding, state=FindingState.OPEN, note="This change lacks the edit that mended it.")
    return finding


def _reports(proposal: Proposal, finding: Finding) -> list[tuple[str, Reviewed, Finding]]:
    """Each review that spoke of it, oldest first, with its time and what it said."""
    earlier = _reports(proposal.predecessor, finding) if proposal.predecessor else []
    reviews = ((act.at, act.event) for act in proposal.acts if isinstance(act.event, Reviewed))
    return [*earlier, *((at, it, said) for at, it in reviews for said in it.findings if said.id == finding.id)]


def _last_heard(against: Against) -> str:
    return _reports(*against)[-1][0]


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

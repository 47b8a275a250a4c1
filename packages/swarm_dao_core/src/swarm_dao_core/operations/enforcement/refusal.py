"""The one step that mends all of a change's unapproved files: who can approve, and how."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from swarm_dao_core.advice import advise, command, sentences
from swarm_dao_core.enforcement.check.approvals import Approval
from swarm_dao_core.enforcement.check.cover import Cover
from swarm_dao_core.enforcement.check.part import Part
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.config import FORGES
from swarm_dao_core.governance.events import ChangeApproved
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.paths import covers
from swarm_dao_core.record.entry import UID

from .branch_proposal import overrides_for, proposal_for

_RECENT = 30


class Refused(NamedTuple):
    """The refused files of a part, between the refs that the caller named. `approvals` are those that were matched."""

    part: Part
    covers: Mapping[str, Cover]
    base: str
    head: str
    approvals: Sequence[Approval] = ()


def way_forward(refused: Refused, *, push: bool, by_comment: bool = False) -> str:
    part, clone = refused.part, refused.part.landing.clone
    if push and not part.config.approvers:
        return advise("The base has no approver. Enrol one in a change of its own: {}.", command("approvers add"))
    base, branch = clone.branch_names(refused.base, refused.head)
    default, target = clone.default_branch(), clone.branch(f"refs/heads/{base}") or clone.branch(base or "")
    other_base = None if base and default and base == default.name else refused.base if target is None else base
    if push and other_base == base and target and target.remote:
        other_base = f"{target.remote}/{base}"
    brought = [folded.proposal for folded in part.records.brought() if folded.proposal]
    own = proposal_for(brought, part.landing.changes, part, branch)
    earlier = None if own else _approved_on_base(refused)
    options = {"base": other_base, "push": push and bool(default and default.remote) and branch != base}
    reason = "TEXT" if overrides_for(own, part) or any(it.finding.blocks for it in part.findings) else None
    like_an_id = branch and branch.isdecimal()
    named = () if like_an_id else (branch or "BRANCH",)
    approve = command("approve", *named, head=branch if like_an_id else None, reason=reason, **options)
    who = " and ".join(dict.fromkeys(need for cover in refused.covers.values() for need in cover.needs))
    where = f" in {part.prefix or 'the top folder'}" if part.prefix != clone.prefix else ""
    steps: list[str] = [advise("It needs the approval of {}{}: {}.", who, where, approve)]
    if own and own.approvals and not own.did(ChangeApproved):
        steps.append(f"Proposal {own.name} has only an approval of its paths, which lets work begin.")
    if earlier:
        mend = command("approve", earlier.name, head=branch or "BRANCH", **options)
        steps.append(advise("If it is the work of proposal {}, whose paths are approved: {}.", earlier.name, mend))
    return sentences(*steps, _by_comment(refused) if by_comment else "")


def _by_comment(refused: Refused) -> str:
    part, config = refused.part, refused.part.config
    if not any(getattr(config, forge) for forge in FORGES):
        return ""

    from swarm_dao_core.forge.settings import enabled_targets, logins_on  # noqa: PLC0415 - only with a forge

    try:
        forges = [target.name for target in enabled_targets(config)]
    except InputError:  # signing still works, and can mend the settings
        forges = []
    if not forges:
        return ""
    if not any(logins_on(config, forge) for forge in forges):
        enrol = command("approvers add", "NAME", login=f"{forges[0]}:LOGIN")
        return advise("To approve by comment, an approver first needs a login on the base: {}.", enrol)
    # Approvals add up only on one hash, so the next person is given the one that the others approved.
    sound = (it for it in refused.approvals if it.words and not it.lack)
    begun = (it.hash for it in sound if part.critical.keys() <= {file.path for file in it.files})
    comment = f"`/dao approve {next(begun, part.change_hash)} REASON`"
    return f"For a fork or a bot, an approver comments {comment} on this request, then runs the check again."


def _approved_on_base(refused: Refused) -> Proposal | None:
    """A recent proposal whose approved paths hold all these files, but none of its changes. It is only a hint."""
    part = refused.part
    uids = list(filter(UID.fullmatch, part.landing.clone.lately_changed(part.log_folder, part.landing.base)))
    if len(uids) > _RECENT:  # as after an import
        return None
    part.records.base.fetch(uids)
    recent = filter(None, (part.records.base.verified(uid).proposal for uid in uids))
    for proposal in sorted(recent, key=lambda it: it.number, reverse=True):
        waits = proposal.approvals and proposal.allows(Step.APPROVE) and not proposal.did(ChangeApproved)
        if waits and all(covers(proposal.content.affected_paths, part.critical[path].name) for path in refused.covers):
            return proposal
    return None

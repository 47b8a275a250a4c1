"""Vetoing the proposal of a branch that is not checked out, which is how an approver takes their word back."""

from typing import NamedTuple

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import NotFoundError
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.decisions.vote_approve_veto import veto
from swarm_dao_core.operations.drafts import one_file

from .branch_record import leave_in_checkout, record_files, require_writable, write_record
from .waiting import waiting_change


class BranchVeto(NamedTuple):
    proposal: Proposal
    next_step: str


@one_file
def veto_branch(dao: Context, branch: str, *, reason: str, push: bool = False) -> BranchVeto:
    """Put a veto into this checkout, with all that it follows, to be brought to the base.

    `push` sends it to the branch instead. That is quicker, but lasts only while its author does not rewrite the branch.
    """
    change = waiting_change(dao, head=branch, committed=True)
    if (found := change.found or change.held) is None:
        raise NotFoundError(f"{branch} has no proposal of its own.", advise("See {}.", command("show", branch)))
    if push:
        require_writable(dao, change, push=True)
    proposal = veto(change.dao, found.uid, reason=reason)
    if push:
        message, files = f"docs(dao): veto proposal {proposal.name}\n", record_files(change.dao, proposal)
        return BranchVeto(proposal, write_record(dao, change, files, message, push=True)[1])
    leave_in_checkout(dao, change.dao, proposal)
    return BranchVeto(
        proposal, f"CI knows of it once it is on {change.place.base_name}: commit .dao/log, and merge that."
    )

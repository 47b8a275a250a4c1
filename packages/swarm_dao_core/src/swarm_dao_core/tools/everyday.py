"""The core set: the few tools that an agent needs every day, for hosts that pay for each on every request."""

import attrs

from swarm_dao_core.advice import Reply
from swarm_dao_core.errors import InputError
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.record import dashboard

from . import decisions, enforcement, record, review, shipping
from .arguments import about
from .tool import NoArguments, tool

_HELP = """\
Swarm DAO has seven seats review a proposed change. Code counts their votes, and git keeps the record.

1. `dao_guard` says whether paths may be edited now. In enforce mode a critical path changes only under a proposal \
that covers it and that a person approved.
2. `dao_decide` takes a new proposal or an existing one, runs the seats and gives the verdict. Name every \
path that may change in affectedPaths, and give criteria that a test could check.
3. Held means that a person must approve or veto. Show them the holds and the dissent; never answer for them.
4. Once it is approved, make the change and call `dao_review`, or have `dao_ship` build it on a branch.

Everything else is on the command line: `swarm-dao help --all`."""


@tool("The DAO's status, how to use it, and what to do next.", read_only=True)
def dao_help(dao: Context, _args: NoArguments) -> Reply:
    board = dashboard.dashboard(dao)
    return Reply(f"{_HELP}\n\n{record.standing(board)}", board["nextStep"])


@attrs.frozen(kw_only=True)
class ApprovalOrWaiver(enforcement.Approval):
    findings: tuple[str, ...] = attrs.field(default=(), metadata=about("Ids to waive instead, with a reason"))


@tool(enforcement.dao_approve.description, needs_person=True)
def dao_approve(dao: Context, args: ApprovalOrWaiver) -> Reply:
    """It waives too, since the set has no room for another tool."""
    if not args.findings:
        return enforcement.dao_approve.run(dao, args)
    if not args.proposal_id or args.base or args.expect:
        raise InputError("A waiver is a call of its own.", "Give only proposalId, findings and reason.")
    waiver = review.Waiver(proposal_id=args.proposal_id, findings=args.findings, reason=args.reason)
    return review.dao_waive.run(dao, waiver)


CORE = (
    dao_help,
    enforcement.dao_guard,
    decisions.dao_decide,
    decisions.dao_record_outputs,
    dao_approve,
    decisions.dao_veto,
    record.dao_list,
    record.dao_show,
    record.dao_why,
    review.dao_review,
    shipping.dao_ship,
    shipping.dao_run,
)

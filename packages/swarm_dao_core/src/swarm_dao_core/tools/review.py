"""The tools that review and waive. They take no command or runner: the host's permissions would never see it."""

import attrs

from swarm_dao_core.advice import Reply
from swarm_dao_core.operations.context import Context

from .tool import OneProposal, tool


@attrs.frozen(kw_only=True)
class Branch:
    proposal_id: int | str | None = None
    base: str | None = None
    head: str | None = None
    post: bool = False
    request: int | None = None
    forge: str | None = None


@tool("Review a change, by default the working tree's: checks, findings and proofs. post comments on its pull request.")
def dao_review(dao: Context, args: Branch) -> Reply:
    from swarm_dao_core.operations.review import review  # noqa: PLC0415 - keeps a host's start quick

    ref, base, head = args.proposal_id or None, args.base or None, args.head or None
    request, forge = args.request or None, args.forge or None
    return review.review(dao, ref, base=base, head=head, post=args.post, request=request, forge=forge).report()


@attrs.frozen(kw_only=True)
class Waiver(OneProposal):
    findings: tuple[str, ...]
    reason: str


@tool("Ask the user to waive findings, by id.", needs_person=True)
def dao_waive(dao: Context, args: Waiver) -> Reply:
    from swarm_dao_core.operations.review import waive  # noqa: PLC0415 - keeps a host's start quick

    proposal = waive.waive(dao, args.proposal_id, args.findings, reason=args.reason)
    return Reply("The user waived it.", waive.after_waiving(dao, proposal))

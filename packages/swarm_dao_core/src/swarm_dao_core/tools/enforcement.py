"""Tools for what may be edited, and for what waits for a person."""

import attrs

from swarm_dao_core.advice import Reply, sentences
from swarm_dao_core.errors import InputError
from swarm_dao_core.markdown import inline
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.decisions import vote_approve_veto

from .arguments import about
from .results import verdict
from .tool import NoArguments, tool


@attrs.frozen(kw_only=True)
class Approval:
    proposal_id: int | str | None = attrs.field(default=None, metadata=about("Or a branch. Omit for what is staged"))
    base: str | None = None
    expect: str | None = attrs.field(default=None, metadata=about("The change hash. Omit to get it, with the diff"))
    reason: str = ""


@tool("Ask the user to approve a held proposal, or a change whose diff you have shown them.", needs_person=True)
def dao_approve(dao: Context, args: Approval) -> Reply:
    from swarm_dao_core.operations.enforcement.approve import approve_change
    from swarm_dao_core.operations.enforcement.waiting import waiting_change

    ref, base = args.proposal_id or None, args.base or None  # some models fill in every argument
    if args.expect:
        return approve_change(dao, ref, base=base, expect=args.expect, reason=args.reason).report()
    if ref is None or base or ledger.names_a_branch(dao, ref):
        return waiting_change(dao, ref, base=base).report()
    return verdict(vote_approve_veto.approve(dao, ref, reason=args.reason))


@attrs.frozen(kw_only=True)
class Paths:
    paths: tuple[str, ...]


@tool("Whether these paths may be edited now.", read_only=True)
def dao_guard(dao: Context, args: Paths) -> Reply:
    from swarm_dao_core.operations.enforcement.guard import Guard

    if not args.paths:
        raise InputError("No path was given.", "Name the files that you mean to edit in paths.")
    guard = Guard(dao)
    if refusals := guard.refusals(args.paths):
        steps = dict.fromkeys(ruling.next_step for ruling in refusals)
        return Reply("\n".join(["Do not edit these now:", *(f"- {it.cause}" for it in refusals)]), sentences(*steps))
    return Reply(
        "They may be edited." if guard.enforcing() else "The mode is not enforce, so no edit is refused.", "Go on."
    )


@tool("What waits for a person, here and on fetched branches.", read_only=True)
def dao_inbox(dao: Context, _args: NoArguments) -> Reply:
    from swarm_dao_core.operations.enforcement import inbox

    rows = inbox.inbox(dao)
    lines = (inline(f"{row['branch'] or row['proposal']}: {row['title']} ({row['waits']})") for row in rows)
    return Reply("\n".join(f"- {line}" for line in lines) or "Nothing waits for a person.", inbox.next_step(rows))

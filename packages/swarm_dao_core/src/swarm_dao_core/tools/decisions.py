"""Tools that propose and decide: in one call, or in two steps with the assistant relaying the seats."""

from typing import Any, cast

import attrs

from swarm_dao_core.advice import Reply
from swarm_dao_core.governance.draft import Fields
from swarm_dao_core.governance.vocabulary import UNDECIDED, Hold, Position, ProposalType
from swarm_dao_core.inputs import also
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.decisions import decide, gates, propose, relay, vote_approve_veto
from swarm_dao_core.operations.decisions.deliberate import models_for

from .arguments import about
from .results import brief_result, dry_run_text, gates_text, verdict
from .tool import OneProposal, tool

AUTHOR = "assistant"


@attrs.frozen(kw_only=True, slots=False)
class ProposalFields:
    title: str | None = None
    type: ProposalType | None = None
    description: str | None = None
    problem_statement: str | None = None
    context: str | None = None
    affected_paths: tuple[str, ...] | None = attrs.field(default=None, metadata=about("Globs that may change"))
    acceptance_criteria: tuple[str, ...] | None = None
    success_metrics: tuple[str, ...] | None = None
    rollback_conditions: tuple[str, ...] | None = None
    depends_on: tuple[int | str, ...] | None = None
    supersedes: int | str | None = None

    def fields(self) -> Fields:
        """Those that were given, with the assistant as their author."""
        names = (field.name for field in attrs.fields(ProposalFields))
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        return cast("Fields", given and given | {"proposed_by": AUTHOR})


@attrs.frozen(kw_only=True)
class NewProposal(ProposalFields):
    title: str
    type: ProposalType
    description: str


@attrs.frozen(kw_only=True)
class Edit(ProposalFields):
    proposal_id: int | str


@attrs.frozen(kw_only=True)
class Withdrawal(OneProposal):
    reason: str = ""


@tool("Open a proposal, to decide later.")
def dao_propose(dao: Context, args: NewProposal) -> Reply:
    proposal = propose.propose(dao, **args.fields())
    propose.warn_before_round(dao, proposal)
    return brief_result(proposal)


@tool("Edit an undecided proposal. Voids its votes.")
def dao_update_proposal(dao: Context, args: Edit) -> Reply:
    proposal = propose.update(dao, args.proposal_id, **args.fields())
    propose.warn_before_round(dao, proposal)
    return brief_result(proposal)


@tool("Retract a proposal.", destructive=True)
def dao_withdraw(dao: Context, args: Withdrawal) -> Reply:
    return brief_result(propose.withdraw(dao, args.proposal_id, reason=args.reason))


@attrs.frozen(kw_only=True)
class Decision(ProposalFields):
    proposal_id: int | str | None = attrs.field(default=None, metadata=about("Omit for a new proposal"))


@attrs.frozen(kw_only=True)
class Outputs(OneProposal):
    outputs: tuple[relay.Output, ...]


@attrs.frozen(kw_only=True)
class PersonsVote(OneProposal):
    position: Position
    explanation: str = attrs.field(metadata=also("reasoning"))  # a name that Claude may take for its thinking
    weight: int = 1
    agent: str | None = attrs.field(default=None, metadata=about("The person's name"))


@attrs.frozen(kw_only=True)
class Veto(OneProposal):
    reason: str


@tool("Have the seven seats review a change and vote, then run the gates. The main tool.")
def dao_decide(dao: Context, args: Decision) -> Reply:
    seats = settings.seated(dao)
    # Some models fill in every argument. A blank one must not wipe that part of the proposal, and void its votes.
    blank: dict[str, Any] = {name: None for name, value in args.fields().items() if value in ("", ())}
    args = attrs.evolve(args, **blank)
    if models_for(dao, seats, None):
        return verdict(decide.decide(dao, args.proposal_id, **args.fields()))
    # With no model to call, the assistant that called us can still ask the seats.
    proposal = decide.named_or_new(dao, args.proposal_id, None, args.fields())
    awaited = proposal.status in UNDECIDED and not proposal.diverged
    if awaited and (proposal.holds in ((), (Hold.ABSENT_SEATS,)) or proposal.by_rule_panel):
        return _dispatch(dao, proposal.uid)
    return verdict(decide.decide(dao, proposal.uid))


@tool("Get the seats' prompts, to relay them yourself. Prefer dao_decide.")
def dao_deliberate(dao: Context, args: OneProposal) -> Reply:
    return _dispatch(dao, args.proposal_id)


def _dispatch(dao: Context, ref: Ref) -> Reply:
    plan = relay.dispatch_plan(dao, ref)
    if not plan.roles:
        return verdict(plan.proposal, "Every seat has already voted.")
    name = plan.proposal.name
    parts = [
        f"Dispatch plan for proposal {name}. Start one subagent a seat, all at once, using dao-SEAT where it is "
        "installed. Give each the brief followed by its own part, and never another seat's reply.",
        f"===== brief =====\n{plan.brief}",
        *(f"===== {seat} =====\n{role}" for seat, role in plan.roles.items()),
    ]
    call = f'dao_record_outputs proposalId={name} outputs=[{{"agentId": SEAT, "content": REPLY}}, ...]'
    return Reply("\n\n".join(parts), f"Hand in the replies, word for word: `{call}`.")


@tool("Hand in the seats' replies and count them.")
def dao_record_outputs(dao: Context, args: Outputs) -> Reply:
    return verdict(relay.record(dao, args.proposal_id, [attrs.asdict(output) for output in args.outputs]))


@tool("Cast the user's own vote, when they ask you to.")
def dao_vote(dao: Context, args: PersonsVote) -> Reply:
    return verdict(
        vote_approve_veto.vote(
            dao,
            args.proposal_id,
            position=args.position,
            reasoning=args.explanation,
            weight=args.weight,
            voter=args.agent,
        )
    )


@tool("Ask the user to veto a proposal, or a branch's.", needs_person=True, destructive=True)
def dao_veto(dao: Context, args: Veto) -> Reply:
    if ledger.names_a_branch(dao, args.proposal_id):
        from swarm_dao_core.operations.enforcement.veto_branch import veto_branch  # noqa: PLC0415 - for a quick start

        proposal, step = veto_branch(dao, str(args.proposal_id), reason=args.reason)
        return Reply(brief_result(proposal).text, step)
    return brief_result(vote_approve_veto.veto(dao, args.proposal_id, reason=args.reason))


@tool("What a proposal would touch.")
def dao_dry_run(dao: Context, args: OneProposal) -> Reply:
    proposal = gates.dry_run(dao, args.proposal_id)
    return brief_result(proposal, dry_run_text(proposal))


@tool("Run the gates on an approved proposal.")
def dao_control(dao: Context, args: OneProposal) -> Reply:
    proposal = gates.control(dao, args.proposal_id)
    return brief_result(proposal, gates_text(proposal))

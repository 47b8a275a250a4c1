"""veto, vote."""

from typing import Annotated

import typer

from swarm_dao_cli.commands.session import Id, IdOrBranch, Json, Key, open_session, print_proposal
from swarm_dao_cli.display.console import next_lines, print_result
from swarm_dao_cli.display.verdict import heading
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.decisions import vote_approve_veto
from swarm_dao_core.views.proposal_json import proposal_json


def veto_command(
    ref: IdOrBranch,
    reason: Annotated[str, typer.Option(help="Why.")],
    key: Key = None,
    push: Annotated[bool, typer.Option("--push", help="With a branch: push the veto to it.")] = False,
    as_json: Json = False,
) -> None:
    """Reject a proposal for good, or end the grant of an executed one. Its approved change ends too.

    It says no to anyone's proposal, where `withdraw` retracts your own and `rollback` undoes work.
    """
    dao = open_session(key=key)
    if not (push or ledger.names_a_branch(dao, ref)):
        print_proposal(vote_approve_veto.veto(dao, ref, reason=reason), as_json=as_json)
        return

    from swarm_dao_core.operations.enforcement.veto_branch import veto_branch  # noqa: PLC0415 - a vote needs none of it

    proposal, step = veto_branch(dao, ref, reason=reason, push=push)
    print_result(proposal_json(proposal) | {"nextStep": step}, *heading(proposal), *next_lines(step), as_json=as_json)


def vote_command(
    ref: Id,
    position: Annotated[
        str, typer.Option(help="for, against or abstain.", autocompletion=lambda: ["for", "against", "abstain"])
    ],
    reasoning: Annotated[str, typer.Option(help="Why.")],
    weight: Annotated[int, typer.Option(help="From 1 to 10.")] = 1,
    agent: Annotated[str | None, typer.Option(help="Your name. Else git's user.name.")] = None,
    as_json: Json = False,
) -> None:
    """Add your own vote before the decision. Away from a terminal it is recorded as unconfirmed.

    It only adds to the count, where `approve` is the last word.
    """
    voted = vote_approve_veto.vote(
        open_session(), ref, position=position, reasoning=reasoning, weight=weight, voter=agent
    )
    print_proposal(voted, as_json=as_json)

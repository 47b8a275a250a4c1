"""propose, update, withdraw."""

from typing import Annotated

import typer

from swarm_dao_cli.commands.options import with_fields
from swarm_dao_cli.commands.session import Id, Json, open_session, print_proposal
from swarm_dao_core.governance.draft import Fields
from swarm_dao_core.operations.decisions import propose


@with_fields
def propose_command(fields: Fields, as_json: Json = False) -> None:
    """Open a proposal, to decide later. It needs a title, a type and a description.

    Unlike `decide` and `deliberate`, it asks no seat.
    """
    dao = open_session(create=True)
    proposal = propose.propose(dao, **fields)
    propose.warn_before_round(dao, proposal)
    print_proposal(proposal, as_json=as_json)


@with_fields
def update_command(ref: Id, fields: Fields, as_json: Json = False) -> None:
    """Edit an undecided proposal, which voids its votes. A given list replaces the old one."""
    dao = open_session()
    proposal = propose.update(dao, ref, **fields)
    propose.warn_before_round(dao, proposal)
    print_proposal(proposal, as_json=as_json)


def withdraw_command(ref: Id, reason: Annotated[str, typer.Option(help="Why.")] = "", as_json: Json = False) -> None:
    """Retract a proposal that has not been executed.

    It is for your own proposal, where `veto` says no to anyone's and `rollback` undoes work.
    """
    print_proposal(propose.withdraw(open_session(), ref, reason=reason), as_json=as_json)

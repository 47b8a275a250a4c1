"""The last step: the grant is checked again, the proposal is marked executed, and the branch appears."""

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import BlockedError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.guidance import next_step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.enforcement import guard
from swarm_dao_core.operations.enforcement.branch_record import record_files, step_aside
from swarm_dao_core.paths import is_critical
from swarm_dao_core.shipping.conventions import commit_message
from swarm_dao_core.shipping.run import JournalEntry, Milestone, RunSetup, RunStatus
from swarm_dao_core.shipping.run_json import changed_files
from swarm_dao_core.text import count

from . import execute
from .run_context import RunContext


def require_grant(dao: Context, proposal: Proposal, *, critical: bool) -> None:
    """Any change needs a proposal that has not ended, and a critical one needs its grant in force."""
    grant = guard.grant(dao, proposal.uid)
    if grant.ended or (critical and not grant.in_force):
        raise BlockedError(f"Proposal {proposal.name} {grant.lack}.", grant.next_step or next_step(proposal))


def require_free_branch(dao: Context, setup: RunSetup) -> None:
    """The branch may be moved only if that loses nothing but an unverified run's record."""
    space = dao.project.workspace()
    space.require_movable(setup.branch)
    tip = space.resolve(f"refs/heads/{setup.branch}")
    if tip is None or space.merge_base(tip, setup.base) == tip:
        return
    earlier = (space.runs.load(other) for other in space.runs.setups() if other.proposal == setup.proposal)
    if all(entry.commit != tip for run in earlier for entry in run.journal if entry.mark is Milestone.ENDED):
        raise RefusedError(
            f"The branch {setup.branch} already exists, with commits that ship did not make.",
            advise("Rename it, or have it judged there with {}.", command("review", setup.proposal_name, base="REF")),
        )


def was_recorded(context: RunContext) -> bool:
    return any(done.commit == context.run.head for done in context.proposal.happened(events.Executed))


def publish(context: RunContext, *, unverified: str = "") -> JournalEntry:
    """An unverified branch is published too, but its proposal is not marked executed."""
    dao, setup, head, files = context.dao, context.setup, context.run.head, changed_files(context.run)
    critical_paths = settings.config(dao).all_critical_paths
    judges = ["the checks", *(f"the {role}" for role in setup.crew.reviewers)]
    result = f"Shipped {count(len(files), 'file')} on {setup.branch}, past {', '.join(judges)} and the secret scan."

    def mark(latest: Proposal) -> list[events.Event]:
        with dao.store.steady():
            require_grant(dao, latest, critical=any(is_critical(critical_paths, path) for path in files))
            execute.require_deliverable(dao, latest)
        require_free_branch(dao, setup)
        return [] if unverified else [events.Executed(result=result, base=setup.base, branch=setup.branch, commit=head)]

    proposal = context.proposal if was_recorded(context) else ledger.change(dao, setup.proposal, mark)
    message = commit_message(proposal, f"record the decision on proposal {proposal.name}", kind="docs(dao)")
    record = record_files(dao, proposal)
    tip = context.space.with_record(head, record, message)
    context.space.set_branch(setup.branch, tip)
    step_aside(dao, record)
    return JournalEntry(
        outcome=RunStatus.UNVERIFIED if unverified else RunStatus.SHIPPED, detail=unverified, commit=tip
    )

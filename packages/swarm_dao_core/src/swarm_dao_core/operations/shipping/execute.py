"""Clearing an approved proposal for work, and rating what came of it."""

from collections.abc import Iterable
from contextlib import nullcontext
from graphlib import CycleError, TopologicalSorter

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import BlockedError, InputError, NotFoundError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.config import Mode
from swarm_dao_core.governance.guidance import next_step, require, standing
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Status
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.decisions import amend, gates
from swarm_dao_core.operations.enforcement import guard
from swarm_dao_core.operations.forge.pull_requests import review_steps
from swarm_dao_core.planning.planner import plan_for
from swarm_dao_core.planning.snapshots import Snapshot, snapshot_filter
from swarm_dao_core.text import checked_text, count, listing

_SCORES = range(1, 6)
AFTER_RATING = advise("See what the ratings add up to: {}.", command("dashboard"))


def cleared(dao: Context, ref: Ref) -> Proposal:
    """The proposal, if it may be delivered now. It runs the gates if they have not passed.

    A blocking gate or an unexecuted dependency raises `BlockedError`.
    """
    proposal = ledger.show(dao, ref)
    if proposal.status is Status.APPROVED:
        proposal = gates.control(dao, proposal.uid)
        if proposal.control and (blockers := proposal.control.blockers):
            said = " ".join(f"{gate.gate_id}: {gate.message}" for gate in blockers)
            raise BlockedError(f"A gate stops proposal {proposal.name}. {said}", next_step(proposal))
    require_deliverable(dao, proposal)
    return proposal


def require_unlanded(proposal: Proposal) -> None:
    if proposal.landed and not proposal.ending:
        cause = f"Proposal {proposal.name} has already landed, in commit {proposal.landed[:12]}."
        raise RefusedError(cause, next_step(proposal))


def require_deliverable(dao: Context, proposal: Proposal) -> None:
    """As `cleared`, but it writes nothing, so it can be asked again inside `ledger.change`."""
    require_unlanded(proposal)
    require(proposal, Step.EXECUTE)
    if (grant := guard.grant(dao, proposal.uid)).ended:  # perhaps in another worktree, or in a stash
        raise BlockedError(f"Proposal {proposal.name} {grant.lack}.", grant.next_step)
    if waiting := delivery_order(dao, [proposal])[:-1]:
        names = listing(f"{other.name} ({standing(other)})" for other in waiting)
        dead = any(other.ending or other.status is Status.REJECTED for other in waiting)
        raise BlockedError(
            f"Proposal {proposal.name} waits for proposal {names}.",
            advise(
                "That will not be executed now, so propose this anew: {}.", command("propose", supersedes=proposal.name)
            )
            if dead
            else advise("Start with proposal {}. {}", waiting[0].name, next_step(waiting[0])),
        )


def delivery_order(dao: Context, wanted: Iterable[Proposal]) -> list[Proposal]:
    """These proposals and every unexecuted one that they wait for, each after its dependencies."""
    known = {proposal.uid: proposal for proposal in wanted}
    waiting = list(known.values())
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(known, ()))
    while waiting:
        proposal = waiting.pop()
        for uid in proposal.content.depends_on:
            other = known.get(uid) or _dependency(dao, proposal, uid)
            if not (other.status is Status.EXECUTED or other.landed) or other.ending:
                sorter.add(proposal.uid, uid)
                waiting += [other] * (uid not in known)
                known[uid] = other
    try:
        return [known[uid] for uid in sorter.static_order()]
    except CycleError as error:
        circle = " → ".join(known[uid].name for uid in error.args[1])
        raise BlockedError(
            f"Proposals wait for each other in a cycle: {circle}.",
            "Supersede one of them with a proposal that leaves the dependency out.",
        ) from error


def _dependency(dao: Context, proposal: Proposal, uid: str) -> Proposal:
    try:
        return ledger.show(dao, uid)
    except NotFoundError as error:
        raise BlockedError(
            f"Proposal {proposal.name} waits for {uid}, which is not in this log.", "Merge the branch that has it."
        ) from error


def execute(dao: Context, ref: Ref) -> Proposal:
    """Take a snapshot of the scope and clear the work to start; it writes no code. An amendment is applied."""
    proposal = cleared(dao, ref)
    is_amendment = bool(proposal.content.amendment_payload)
    snapshots = None if is_amendment else dao.project.snapshots()

    def start(latest: Proposal) -> list[events.Event]:
        require_deliverable(dao, latest)
        return [events.Executed(result=amend.apply_amendment(dao, latest)) if is_amendment else _started(snapshot)]

    # A run that is shipping it could neither finish nor be resumed.
    with dao.project.workspace().runs.claim(proposal.uid) if snapshots else nullcontext():
        snapshot = snapshots.take(proposal.uid, snapshot_filter(proposal.content)) if snapshots else None
        return ledger.change(dao, proposal.uid, start)


def _started(snapshot: Snapshot | None) -> events.Executed:
    if snapshot is None:
        return events.Executed(result="Work may start. With no git repository there is no snapshot, and no rollback.")
    kept = f"A snapshot keeps the {count(snapshot.file_count, 'file')} in scope, ignored ones aside, at {snapshot.ref}."
    kept += f" It leaves out untracked files with secrets: {listing(snapshot.left_out)}." * bool(snapshot.left_out)
    return events.Executed(result=f"Work may start. {kept}", snapshot=snapshot.commit, base=snapshot.base)


def next_steps(dao: Context, proposal: Proposal) -> list[str]:
    """What to do after `execute`, in order."""
    name = proposal.name
    if proposal.content.amendment_payload:
        return [
            advise("Commit .dao/log, so that the team gets the new rules. {} shows them.", command("config")),
            advise("To undo it: {}.", command("rollback", name)),
        ]
    tasks = count(len(plan_for(proposal).tasks), "task")
    scope = listing(proposal.content.affected_paths) or "paths that are not critical"
    steps = [
        *_unlocking(dao, proposal),
        advise("Make the change, keeping to {}. {} lists its {}.", scope, command("plan", name), tasks),
        "Commit it together with .dao/log.",
        *_approval(dao, proposal),
        *review_steps(dao, proposal),
        next_step(proposal),
    ]
    if any(done.snapshot for done in proposal.happened(events.Executed)):
        what, path = ("the scope", None) if proposal.content.affected_paths else ("its files", "PATH")
        steps.append(advise("To put {} back as before: {}.", what, command("rollback", name, path=path)))
    return steps


def _approval(dao: Context, proposal: Proposal) -> list[str]:
    needed = bool(proposal.critical) and settings.config(dao).mode is Mode.ENFORCE
    return [advise("Critical files land once a person has approved their diff: {}.", command("approve"))] * needed


def _unlocking(dao: Context, proposal: Proposal) -> list[str]:
    if not proposal.critical or settings.config(dao).mode is not Mode.ENFORCE:
        return []
    grant = guard.grant(dao, proposal.uid)
    locked = advise("Its critical paths are still locked: it {}. {}", grant.lack, grant.next_step)
    return [] if grant.in_force else [locked]


def rate(dao: Context, ref: Ref, *, score: int, comment: str = "") -> Proposal:
    """Rate an executed proposal's result, from 1 to 5."""
    if type(score) is not int or score not in _SCORES:
        raise InputError(f"The score is {score!r}.", "Give a whole number from 1 (harmful) to 5 (all that was hoped).")
    rated = events.Rated(score=score, comment=checked_text("The comment", comment))
    return ledger.change(dao, ref, lambda _latest: [rated])


def last_result(proposal: Proposal) -> str:
    """What the execution, rollback or rating that was just recorded came to."""
    event = proposal.acts[-1].event
    if isinstance(event, events.Executed | events.RolledBack):
        return event.result
    scores = [rated.score for rated in proposal.happened(events.Rated)]
    mean = f" The mean of its {len(scores):,} ratings is {sum(scores) / len(scores):.1f}."
    return f"Rated {scores[-1]} of 5.{mean if scores[1:] else ''}"

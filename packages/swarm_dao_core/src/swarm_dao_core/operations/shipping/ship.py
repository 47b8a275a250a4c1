"""From an approved proposal to a verified branch: the preflight, the run, and resuming one."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, Unpack

import attrs

from swarm_dao_core.advice import Reply, advise, command, option, sentences
from swarm_dao_core.errors import BlockedError, DaoError, InputError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.draft import Fields
from swarm_dao_core.governance.guidance import next_step, require, standing
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Gate, Outcome, ProposalType, Status
from swarm_dao_core.operations import ledger, signals
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.decisions import decide, gates, vote_approve_veto
from swarm_dao_core.operations.drafts import one_file
from swarm_dao_core.operations.enforcement import guard, offers
from swarm_dao_core.operations.forge import pull_requests
from swarm_dao_core.operations.review.options import check_seconds, commands, sandbox_for
from swarm_dao_core.paths import covers
from swarm_dao_core.planning.plan import WHOLE_TREE, read_plan
from swarm_dao_core.planning.planner import plan_for
from swarm_dao_core.shipping.budget import PRESETS, read_budget
from swarm_dao_core.shipping.conventions import commit_message
from swarm_dao_core.shipping.run import JournalEntry, Milestone, Run, RunSetup, RunStatus
from swarm_dao_core.shipping.run_json import run_json
from swarm_dao_core.shipping.run_report import preflight_report, run_report
from swarm_dao_core.text import listing, one_line
from swarm_dao_core.views.proposal_json import proposal_json

from . import attempt, execute, publish, runs
from . import widen as widening
from .options import (
    Options,
    base_for,
    head_commit,
    models_for_roles,
    setup_for,
    topology_of,
)
from .run_context import COVERED, RunContext


class Shipment(NamedTuple):
    """What came of one proposal. With no `run`, `obstacle` says why, unless it was only a dry run.

    With `pr`, a shipped branch has its `request`, or else the `failure` that kept it from review.
    """

    proposal: Proposal
    setup: RunSetup | None = None
    notes: Sequence[str] = ()
    run: Run | None = None
    obstacle: str = ""
    next_step: str = ""
    request: pull_requests.Request | None = None
    failure: DaoError | None = None

    @property
    def ok(self) -> bool:
        return self.run.outcome is RunStatus.SHIPPED if self.run else not self.obstacle

    def report(self) -> Reply:
        if self.run and self.request:
            return Reply(f"{run_report(self.run).text}\n\n{self.request.summary}", self.request.next_step)
        if self.run:
            return run_report(self.run)
        said = f"**Not shipped.** {self.obstacle}" if self.obstacle else "This was a dry run, and nothing was started."
        return Reply(said, self.next_step)

    def json(self) -> dict[str, Any]:
        """The proposal, with its `run` or else its `preflight`."""
        run: dict[str, Any] = dict(run_json(self.run)) if self.run else {}
        preflight = None
        if self.setup:
            planned: dict[str, Any] = dict(run_json(Run(self.setup)))
            preflight = {key: planned[key] for key in ("base", "topology", "concurrency", "rounds", "budget", "crew")}
            preflight |= {"branch": self.setup.branch, "checks": self.setup.checks, "notes": self.notes}
            preflight["sandbox"] = self.setup.sandbox.name
            preflight["tasks"] = [{k: t[k] for k in ("id", "title", "paths", "dependsOn")} for t in planned["tasks"]]
        shown = {"run": run or None, "preflight": preflight, "obstacle": self.obstacle or None, "branch": None}
        shown |= {"pullRequest": self.request and self.request._asdict(), "nextStep": self.next_step}
        return proposal_json(self.proposal) | shown | {k: run[k] for k in ("branch", "mergeCommand", "nextStep") if run}


def ship(dao: Context, ref: Ref, **options: Unpack[Options]) -> Shipment:
    """Have agents build an approved proposal in worktrees, prove it, and publish it on `dao/<id>-<slug>`."""
    return ship_all(dao, [ref], **options)[0]


@one_file
def ship_all(dao: Context, refs: Sequence[Ref], *, cascade: bool = False, **options: Unpack[Options]) -> list[Shipment]:
    """Ship several, each after those that it depends on. Every approval is asked for before the first starts.

    With `cascade`, their unexecuted dependencies are shipped too.
    """
    _require_forge(dao, options)
    dry_run, show = options.get("dry_run"), options.get("show")
    wanted = {proposal.uid: proposal for proposal in (ledger.show(dao, ref) for ref in refs)}
    ordered = execute.delivery_order(dao, wanted.values())
    if not cascade and (waiting := [proposal.name for proposal in ordered if proposal.uid not in wanted]):
        raise BlockedError(
            f"Proposal {listing(waiting)} must be executed first.",
            advise("Add {} to ship what this depends on too.", option("cascade")),
        )
    if options.get("plan") is not None and len(ordered) > 1:
        raise InputError(
            "A plan belongs to one proposal.", advise("Ship them one at a time, or leave out {}.", option("plan"))
        )
    with ExitStack() as claims:
        with dao.store.steady():  # each is looked at afresh before it starts
            for proposal in () if dry_run else ordered:
                claims.enter_context(dao.project.workspace().runs.claim(proposal.uid))
                claims.enter_context(signals.working_on(dao, proposal))
                if proposal.status is Status.APPROVED:  # a gate that needs a person says so now
                    gates.control(dao, proposal.uid, with_dry_run=True)
            shipments = [_preflight(dao, ledger.show(dao, proposal.uid), options) for proposal in ordered]
        for index, shipment in enumerate(shipments):
            if show and shipment.setup:
                show(preflight_report(shipment.setup, shipment.notes))
            shipments[index] = shipment._replace(obstacle="") if dry_run else _approved(dao, shipment)
        return (
            shipments
            if dry_run
            else [shipment if shipment.obstacle else _start(dao, shipment, options) for shipment in shipments]
        )


@one_file
def ship_goal(
    dao: Context, goal: str, *, fields: Fields | None = None, one_task: bool = False, **options: Unpack[Options]
) -> Shipment:
    """Propose, decide and ship. It stops at a hold, unless a person is there to approve."""
    # What would stop the run stops it before a round is paid for.
    head_commit(dao)
    dao.project.workspace().require_committable(())
    models_for_roles(dao, options)
    sandbox_for(dao, options)
    _require_forge(dao, options)
    read_budget(options.get("budget"), PRESETS[topology_of(options)])
    given: Fields = {"description": goal, **(fields or {})}
    proposal = decide.decide(dao, model=options.get("model"), **given)
    if proposal.outcome not in {Outcome.APPROVED, Outcome.HELD}:
        return Shipment(
            proposal, obstacle=f"Proposal {proposal.name} is {standing(proposal)}.", next_step=next_step(proposal)
        )
    dao.note(f"Proposal {proposal.name} is {proposal.outcome}: {proposal.content.title}")
    if one_task:
        options["plan"] = json.dumps({"tasks": [{"id": "fix", "title": proposal.content.title}]})
    return ship_all(dao, [proposal.uid], **options)[0]


def fix(dao: Context, symptom: str, *, paths: Sequence[str] = (), **options: Unpack[Options]) -> Shipment:
    """Propose, decide and ship a bug-fix as one task. With no `paths`, any that is not critical may change."""
    if not symptom.strip():
        raise InputError("There is no symptom.", 'Say what goes wrong: fix "SYMPTOM".')
    fields = Fields(
        type=ProposalType.BUG_FIX,
        problem_statement=symptom,
        affected_paths=paths,
        acceptance_criteria=[f"This no longer happens: {one_line(symptom, 500)}", COVERED],
    )
    return ship_goal(dao, symptom, fields=fields, one_task=True, **options)


@one_file
def resume(
    dao: Context,
    ref: Ref | None = None,
    *,
    give_up: bool = False,
    widen: Sequence[str] = (),
    **options: Unpack[Options],
) -> Shipment:
    """Go on with a run, without redoing its passed tasks. With `give_up`, mark its proposal failed instead.

    It takes a new `budget`, `worker`, `fixer`, `model`, `checks`, `check_timeout` or `install`. With `widen`, a person
    adds those paths to its scope.
    """
    store = dao.project.workspace().runs
    setup = runs.find(dao, ref, resumable=True).setup
    with store.claim(setup.proposal), signals.working_on(dao, ledger.show(dao, setup.proposal)):
        run, proposal = store.load(setup), ledger.show(dao, setup.proposal)
        run.live = False  # the claim is ours
        if not run.resumable:
            raise RefusedError(f"Run {setup.id} is over: it {run.outcome}.", advise("See {}.", command("runs")))
        run.setup = setup if give_up else _amended(dao, setup, options)
        if widen and not give_up:
            paths = widening.checked_paths(proposal, widen)
            proposal = widening.widen(dao, proposal, run, paths)
            store.save(run.setup)
            RunContext(dao, proposal, run).record(
                JournalEntry(mark=Milestone.WIDENED, files=paths, detail=listing(paths))
            )
        context = RunContext(dao, proposal, run)
        if give_up:
            reason = (
                f"Shipping was given up. {run.latest[Milestone.ENDED].detail if Milestone.ENDED in run.latest else ''}"
            )
            failed = [] if proposal.ending else [events.Failed(reason=one_line(reason, 500))]
            ledger.change(dao, proposal.uid, lambda _latest: failed)
            attempt.close(context, JournalEntry(outcome=RunStatus.FAILED, detail=reason.strip()))
        else:
            if not publish.was_recorded(context):
                _granted(dao, proposal.uid)
            context.space.require_committable(())
            store.save(run.setup)
            attempt.attempt(context)
    return Shipment(ledger.show(dao, proposal.uid), run.setup, run=run)


def _amended(dao: Context, setup: RunSetup, options: Options) -> RunSetup:
    crew = setup.crew
    if any(options.get(role) for role in ("worker", "fixer", "model")):
        worker = options.get("worker") or crew.worker
        fixer = options.get("fixer") or (crew.fixer if crew.fixer != crew.worker else None)
        new = models_for_roles(dao, {"worker": worker, "fixer": fixer, "model": options.get("model")})
        crew = new if options.get("model") else attrs.evolve(crew, worker=new.worker, fixer=new.fixer)
    return attrs.evolve(
        setup,
        crew=crew,
        budget=read_budget(options.get("budget"), setup.budget),
        checks=commands(options.get("checks")) or setup.checks,
        check_timeout=check_seconds(options.get("check_timeout"), setup.check_timeout),
        install=commands(options.get("install")) or setup.install,
        sandbox=sandbox_for(dao, options, setup.sandbox),
    )


def _preflight(dao: Context, proposal: Proposal, options: Options) -> Shipment:
    content, name, space = proposal.content, proposal.name, dao.project.workspace()
    if content.amendment_payload:
        raise RefusedError(
            f"Proposal {name} is an amendment, with no code to write.", advise("Run {}.", command("execute", name))
        )
    execute.require_unlanded(proposal)
    if proposal.outcome is not Outcome.HELD:
        require(
            proposal,
            Step.GATES_PASS
            if proposal.outcome is Outcome.APPROVED and not proposal.did(events.Executed)
            else Step.EXECUTE,
        )
    given = options.get("plan")
    plan = plan_for(proposal) if given is None else read_plan(given, content)
    crew, base = models_for_roles(dao, options), base_for(dao, proposal)
    setup = setup_for(dao, proposal, options, base=base, crew=crew, tasks=plan.tasks)
    publish.require_free_branch(dao, setup)
    space.require_committable(commit_message(proposal, task.title, paths=task.paths) for task in setup.tasks)
    blockers = proposal.control.blockers if proposal.control else ()
    notes = [*plan.notes, *(f"The gate {gate.gate_id} blocks it: {gate.message}" for gate in blockers)]
    if not setup.checks:
        notes.append(
            advise("No checks were found, so the result will be unverified. Give one with {} COMMAND.", option("check"))
        )
    if not crew.reviewers:
        notes.append(
            "No model is chosen to review, so only the checks, the secret scan and the diff rules will judge it."
        )
    if unsaved := [path for path in space.uncommitted() if covers(content.affected_paths or WHOLE_TREE, path)]:
        notes.append(f"Workers start from the last commit, without your changes to {listing(unsaved)}.")
    if any(run.resumable for run in runs.of_proposal(dao, proposal.uid)):
        notes.append(advise("This starts afresh. {} would go on from the earlier run.", command("resume", name)))
    advice, would_stop = "", False
    if options.get("dry_run") and setup.checks and not setup.sandbox.is_off:
        advice, would_stop = attempt.try_baseline(RunContext(dao, proposal, Run(setup), stored=False))
    wants = _wants_a_person(dao, proposal)
    first = advise("A person must run {}.", command("approve", name)) if wants else ""
    given_any = any(value for key, value in options.items() if key not in {"dry_run", "show", "network", "sandbox"})
    same = ", and the same options" * (given_any or False in (options.get("network"), options.get("sandbox")))
    start = "As it is, the run would stop at its baseline. Mend that, and start" if would_stop else "Start"
    step = sentences(first, advise("{} it with {}{}.", start, command("ship", name), same))
    return Shipment(proposal, setup, [*notes, *filter(None, [advice, wants])], obstacle=wants, next_step=step)


def _wants_a_person(dao: Context, proposal: Proposal) -> str:
    if proposal.holds:
        return f"Proposal {proposal.name} is held: {', '.join(proposal.holds)}."
    if proposal.control and any(gate.gate_id is Gate.RISK_THRESHOLD for gate in proposal.control.blockers):
        return f"Proposal {proposal.name} carries a risk that only a person can accept."
    grant = guard.grant(dao, proposal.uid)
    blocked = proposal.control and proposal.control.blockers
    if proposal.critical and not grant.in_force and not grant.ended and not blocked:
        return f"Proposal {proposal.name} reaches critical paths, and {grant.lack}."
    return ""


def _approved(dao: Context, shipment: Shipment) -> Shipment:
    if not shipment.obstacle:
        return shipment
    try:
        return shipment._replace(proposal=vote_approve_veto.approve(dao, shipment.proposal.uid), obstacle="")
    except RefusedError:  # nobody to ask, or they said no
        return shipment


def _start(dao: Context, shipment: Shipment, options: Options) -> Shipment:
    assert shipment.setup  # noqa: S101 - every preflight has one
    space, setup = dao.project.workspace(), shipment.setup
    try:
        proposal = _granted(dao, setup.proposal)
        if proposal.content.depends_on:  # they may have been shipped since the preflight
            base = base_for(dao, proposal)
            setup = setup_for(dao, proposal, options, base=base, crew=setup.crew, tasks=setup.tasks)
    except RefusedError as error:
        latest = ledger.show(dao, setup.proposal)
        return shipment._replace(proposal=latest, obstacle=error.cause, next_step=error.next_step)
    for earlier in runs.of_proposal(dao, proposal.uid):
        if Milestone.ENDED not in earlier.latest:
            attempt.close(RunContext(dao, proposal, earlier), attempt.INTERRUPTED)
    space.runs.save(setup)
    context = RunContext(dao, proposal, run := Run(setup))
    if context.widened:  # in an earlier run
        context.record(JournalEntry(mark=Milestone.WIDENED, files=context.widened, detail=listing(context.widened)))
    attempt.attempt(context)
    shipment = shipment._replace(proposal=ledger.show(dao, proposal.uid), setup=setup, run=run)
    return _put_up(dao, shipment, options.get("forge")) if options.get("pr") and shipment.ok else shipment


def _granted(dao: Context, uid: str) -> Proposal:
    """The proposal, if work on it may begin now."""
    with dao.store.steady():
        proposal = execute.cleared(dao, uid)
        publish.require_grant(dao, proposal, critical=bool(proposal.critical))
    return proposal


def _require_forge(dao: Context, options: Options) -> None:
    """What would stop the request stops the run, before any agent is paid for."""
    if options.get("pr"):
        with dao.forge(pull_requests.one_target(dao, options.get("forge"))) as remote:
            pull_requests.base_of(remote, None)


def _put_up(dao: Context, shipment: Shipment, forge: str | None) -> Shipment:
    name = shipment.proposal.name
    try:
        assert shipment.setup  # noqa: S101 - it has shipped
        offers.offer_approval(dao, shipment.proposal, None, shipment.setup.branch)
        return shipment._replace(request=pull_requests.open_request(dao, shipment.proposal.uid, forge=forge, push=True))
    except DaoError as error:
        cause = f"Proposal {name} is shipped, but not up for review. {error.cause}"
        step = advise("{} Then run {}.", error.next_step, command("forge pr", name, push=True))
        return shipment._replace(failure=DaoError(cause, step))

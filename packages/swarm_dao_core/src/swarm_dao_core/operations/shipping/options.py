"""A run's setup, from the user's options, the project's settings and the base commit."""

from collections.abc import Callable

import attrs

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.diff import project_texts
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.seat import FIXER, WORKER
from swarm_dao_core.inputs import choose
from swarm_dao_core.operations import ledger, models, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.review.options import ReviewOptions, check_setup, reviewer_models
from swarm_dao_core.planning.branches import branch_name
from swarm_dao_core.planning.plan import Task
from swarm_dao_core.review.detection import MANIFESTS
from swarm_dao_core.shipping.budget import PRESETS, Topology, read_budget
from swarm_dao_core.shipping.conventions import version_bump
from swarm_dao_core.shipping.run import RoleModels, RunSetup


class Options(ReviewOptions, total=False):
    """How to run. `plan` is a plan file's text.

    `show` is given each preflight, in Markdown, before any approval is asked for.
    With `pr`, a verified branch is pushed and its request opened, on `forge` if several are enabled.
    """

    worker: str | None
    fixer: str | None
    plan: str | bytes | None
    budget: str | float | None
    topology: str | None
    network: bool
    dry_run: bool
    show: Callable[[str], None] | None
    pr: bool
    forge: str | None


def models_for_roles(dao: Context, options: Options) -> RoleModels:
    host, model, named = dao.host, options.get("model"), options.get("worker")
    worker = host.model_for(WORKER, asked=named, wanted=None)
    if not named and model and not (worker and host.can_edit(worker)):
        worker = host.model_for(WORKER, asked=model, wanted=None)
    fixer = models.own_fixer(dao, options.get("fixer"))
    for role, chosen in ((WORKER, worker), (FIXER, fixer or worker)):
        if chosen is None or not host.can_edit(chosen):
            cause = f"{chosen} can only answer, and a {role} must edit files." if chosen else "No worker is chosen."
            agent = host.agent_at_hand() or '"acp:opencode acp"'
            example = advise(
                'Name a coding agent, as in {} {} or {} "exec:COMMAND".', option(role), agent, option(role)
            )
            keep = command("models", seat=f"{role}=RUNNER")
            raise InputError(cause, advise("{} To keep the choice: {}.", example, keep))
    judges = reviewer_models(dao, model, settings.rules(dao).default_model)
    return RoleModels(worker=worker or "", fixer=fixer or worker or "", **judges)


def topology_of(options: Options) -> Topology:
    return choose(Topology, options.get("topology") or Topology.DISTRIBUTED_CODING, "topology")


def head_commit(dao: Context) -> str:
    if (head := dao.project.workspace().resolve("HEAD")) is None:
        raise RefusedError("This repository has no commit to start from.", "Commit your files first.")
    return head


def base_for(dao: Context, proposal: Proposal) -> str:
    """The user's last commit, with the shipped branches that the proposal depends on and that it lacks."""
    space, base = dao.project.workspace(), head_commit(dao)
    for uid in proposal.content.depends_on:
        other = ledger.show(dao, uid)
        if other.landed and space.merge_base(other.landed, base) == other.landed:
            continue
        for branch in (done.branch for done in other.happened(events.Executed)):
            if branch and (tip := space.resolve(f"refs/heads/{branch}")):
                try:
                    base = space.combined(base, tip)
                except RefusedError as error:
                    raise RefusedError(
                        f"Proposal {proposal.name} builds on {branch}, which does not merge cleanly with your branch.",
                        f"Merge it first, or run `git branch -D {branch}` if its work is already here.",
                    ) from error
    return base


def setup_for(
    dao: Context, proposal: Proposal, options: Options, *, base: str, crew: RoleModels, tasks: tuple[Task, ...]
) -> RunSetup:
    name, topology = f"{dao.host.now():%Y%m%d-%H%M%S}-{dao.host.new_uid()[:4]}", topology_of(options)
    checking = check_setup(dao, options, name, base)
    preset = PRESETS[topology]
    return RunSetup(
        **attrs.asdict(checking, recurse=False),
        proposal=proposal.uid,
        proposal_name=proposal.name,
        title=dao.masked(proposal.content.title, "the run", once=True),
        created_at=dao.now(),
        branch=branch_name(proposal),
        bump=version_bump(proposal.content, project_texts(dao.project.workspace(), base, MANIFESTS)),
        topology=topology,
        at_once=preset.at_once,
        rounds=preset.rounds,
        budget=read_budget(options.get("budget"), preset),
        crew=crew,
        network=options.get("network", True),
        tasks=dao.masked(tasks, "the run", once=True),
    )

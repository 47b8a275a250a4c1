"""Tools that deliver a proposal. None takes a command or a runner: the host's permissions would never see it."""

from enum import StrEnum

import attrs

from swarm_dao_core.advice import Reply, sentences
from swarm_dao_core.errors import DaoError
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.shipping import execute, rollback

from .arguments import about
from .results import brief_result
from .tool import OneProposal, Subject, exactly_one, paged, tool


@attrs.frozen(kw_only=True)
class Shipping(Subject):
    symptom: str | None = attrs.field(default=None, metadata=about("A bug to fix"))
    budget: int | str | None = attrs.field(default=None, metadata=about("5 (USD), 200k or 30m"))
    topology: str | None = None
    network: bool = True
    cascade: bool = False
    pr: bool = attrs.field(default=False, metadata=about("Push and open a request, if the user asks"))
    forge: str | None = None
    dry_run: bool = False


class Action(StrEnum):
    STATUS = "status"
    COST = "cost"
    TIMELINE = "timeline"
    PITFALLS = "pitfalls"
    RESUME = "resume"
    MERGE = "merge"


@attrs.frozen(kw_only=True)
class RunRequest:
    """A proposal's last run, or else the latest."""

    action: Action = Action.STATUS
    proposal_id: int | str | None = None
    budget: int | str | None = None
    widen: tuple[str, ...] = attrs.field(default=(), metadata=about("Paths for the user to add to the scope"))
    page: int = 1


@tool("Have agents build a proposal or goal in worktrees, prove it and put it on a branch.")
def dao_ship(dao: Context, args: Shipping) -> Reply:

    from swarm_dao_core.operations.shipping.options import Options
    from swarm_dao_core.operations.shipping.ship import fix, ship_all, ship_goal

    exactly_one(proposalId=args.proposal_id, goal=args.goal, symptom=args.symptom)
    options = Options(budget=args.budget, topology=args.topology, network=args.network, pr=args.pr, forge=args.forge)
    preflights: list[str] = []
    options |= Options(dry_run=args.dry_run, show=preflights.append)
    if args.proposal_id is not None:
        done = ship_all(dao, [args.proposal_id], cascade=args.cascade, **options)
    elif args.symptom is not None:
        done = [fix(dao, args.symptom, **options)]
    else:
        done = [ship_goal(dao, args.goal or "", **options)]
    ran = all(shipment.run for shipment in done)
    *earlier, last = (shipment.report() for shipment in done)
    text = "\n\n".join([*([] if ran else preflights), *map(str, earlier), last.text])
    if failure := next((shipment.failure for shipment in done if shipment.failure), None):
        raise DaoError(f"{text}\n\n{failure.cause}", failure.next_step)
    return Reply(text, last.next_step)


@tool("Read, resume or merge a run of dao_ship. Merge only if the user asks.")
def dao_run(dao: Context, args: RunRequest) -> Reply:
    from swarm_dao_core.operations.shipping import runs
    from swarm_dao_core.operations.shipping.merge import merge
    from swarm_dao_core.operations.shipping.ship import resume
    from swarm_dao_core.shipping import run_report
    from swarm_dao_core.shipping.run_json import next_step

    if args.action is Action.PITFALLS:
        lessons = [f"- {pitfall.lesson} (seen {pitfall.seen})" for pitfall in runs.pitfalls(dao)]
        return Reply(paged(lessons, args.page) or "There are no pitfalls.", "`dao_ship` gives these to its workers.")
    if args.action is Action.RESUME:
        return resume(dao, args.proposal_id, budget=args.budget, widen=args.widen).report()
    if args.action is Action.MERGE:
        exactly_one(proposalId=args.proposal_id)
        return brief_result(merge(dao, args.proposal_id or ""), "Its branch is merged.")
    found = runs.find(dao, args.proposal_id)
    if args.action is Action.STATUS:
        return run_report.run_report(found)
    lines = run_report.cost_lines(found) if args.action is Action.COST else run_report.timeline_lines(found)
    return Reply(paged([f"- {' '.join(line.split())}" for line in lines], args.page), next_step(found))


@attrs.frozen(kw_only=True)
class Undoing(OneProposal):
    affected_paths: tuple[str, ...] = attrs.field(default=(), metadata=about("Only if it asks for them"))


@attrs.frozen(kw_only=True)
class Rating(OneProposal):
    score: int
    comment: str = ""


@tool("Snapshot an approved proposal's scope so that you can start work. Applies an amendment.")
def dao_execute(dao: Context, args: OneProposal) -> Reply:
    proposal = execute.execute(dao, args.proposal_id)
    return Reply(execute.last_result(proposal), sentences(*execute.next_steps(dao, proposal)))


@tool("Undo an executed proposal's work, saving what that replaces.", destructive=True)
def dao_rollback(dao: Context, args: Undoing) -> Reply:
    from swarm_dao_core.operations.enforcement.offers import after_rollback

    proposal = rollback.rollback(dao, args.proposal_id, paths=args.affected_paths)
    steps = after_rollback(dao, proposal, asking=False)
    return Reply(execute.last_result(proposal), sentences(rollback.AFTER_ROLLBACK, *steps))


@tool("Record the user's rating of an executed proposal, 1-5.")
def dao_rate(dao: Context, args: Rating) -> Reply:
    proposal = execute.rate(dao, args.proposal_id, score=args.score, comment=args.comment)
    return Reply(execute.last_result(proposal), execute.AFTER_RATING)

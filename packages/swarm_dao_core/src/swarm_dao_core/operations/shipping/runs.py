"""Runs after they began: finding and reading them."""

from collections.abc import Sequence

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import NotFoundError
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.shipping.pitfalls import Pitfall, learn
from swarm_dao_core.shipping.run import Run
from swarm_dao_core.shipping.run_json import RunDetails, run_json
from swarm_dao_core.text import checked_line, one_line


def runs(dao: Context, *, limit: int = 0) -> list[Run]:
    """This clone's runs, oldest first: all of them, or the last `limit`."""
    store = dao.project.workspace().runs
    return [store.load(setup) for setup in store.setups()[-limit:]]


def of_proposal(dao: Context, uid: str) -> list[Run]:
    store = dao.project.workspace().runs
    return [store.load(setup) for setup in store.setups() if setup.proposal == uid]


def find(dao: Context, ref: Ref | None = None, *, resumable: bool = False) -> Run:
    """The run with this id, or a proposal's last run. With no `ref`, the last of all that is `resumable` if need be."""
    store = dao.project.workspace().runs
    setups = store.setups()
    if ref is not None:
        given = str(ref).strip().casefold()
        if named := [setup for setup in setups if setup.id == given]:
            return store.load(named[0])
        try:
            uid = ledger.resolve(dao, ref)
        except NotFoundError as error:
            raise NotFoundError(
                f'There is no run or proposal "{one_line(given, 60)}".', advise("See {}.", command("runs"))
            ) from error
        setups = [setup for setup in setups if setup.proposal == uid]
    for setup in reversed({setup.proposal: setup for setup in setups}.values() if resumable else setups):
        run = store.load(setup)
        if ref is not None or run.resumable or not resumable:
            return run
    whose = " to resume" * resumable if ref is None else f" of proposal {ref}"
    step = (
        advise("See {}, which shows any that is still going.", command("runs"))
        if setups
        else advise("Start one with {}.", command("ship", "ID"))
    )
    raise NotFoundError(f"There is no run{whose} in this clone.", step)


def inspect(dao: Context, ref: Ref | None = None) -> RunDetails:
    """A run as JSON: its tasks and their graph, timeline, cost, checks, audit and pitfalls."""
    return run_json(find(dao, ref), pitfalls(dao))


def pitfalls(dao: Context, *, add: str | None = None, clear: bool = False) -> Sequence[Pitfall]:
    """The lessons that workers are given, after any change."""
    store = dao.project.workspace().runs
    if clear:
        store.change_pitfalls(lambda _known: [])
    if add is not None:
        lesson = checked_line("The pitfall", dao.masked(add, "the lesson"))
        store.change_pitfalls(lambda known: learn(known, lesson, (), ""))
    return store.pitfalls()

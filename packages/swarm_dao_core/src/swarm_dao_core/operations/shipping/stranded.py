"""Work that cannot reach the branch is kept, and stops its task until a person has heard of it."""

import attrs

from swarm_dao_core.shipping.run import JournalEntry, TaskProgress
from swarm_dao_core.shipping.schedule import Move
from swarm_dao_core.shipping.worktree import Worktree
from swarm_dao_core.text import listing

from .run_context import RunContext

_TOLD = "stranded"
_WHY = "in a submodule, in a repository of its own, or hidden by .gitignore"


def judge_stranded(context: RunContext, work: TaskProgress, worktree: Worktree, turn: JournalEntry) -> JournalEntry:
    """A worker's turn, stopped if it left such work, unless the run was resumed after a stop for the same paths."""
    turn = attrs.evolve(turn, stranded=worktree.set_aside(context.checker.litter))
    turns = [turn, *(entry for entry in context.run.journal if entry.task == work.task.id)]  # one may have been killed
    told = {path for it in turns if it.stranded and it.error == _TOLD for path in it.stranded.paths}
    stranded = next((it.stranded for it in turns if it.stranded and not told.issuperset(it.stranded.paths)), None)
    if stranded is None:
        return turn
    paths = listing(stranded.paths)
    context.learn(f"Work on {paths} cannot be committed, since it is {_WHY}. Do without it.", work.task.paths)
    detail = (
        f"Its work on {paths} cannot reach the branch, since it is {_WHY}. It is kept in {stranded.archive}. "
        "Commit it where it belongs and ship again, or resume to go on without it."
    )
    return attrs.evolve(turn, move=Move.STOP, detail=detail, error=_TOLD, stranded=stranded)

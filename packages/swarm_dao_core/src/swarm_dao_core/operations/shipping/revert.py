"""Rolling back what `ship` built. Its exact change is on record, so only that is undone."""

from collections.abc import Sequence
from itertools import takewhile

import attrs

from swarm_dao_core.advice import advise, command, sentences
from swarm_dao_core.diff import Change
from swarm_dao_core.enforcement.landed import landings
from swarm_dao_core.errors import RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.change import ReviewResult
from swarm_dao_core.governance.config import in_a_log
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations.context import Context
from swarm_dao_core.planning.snapshots import where_kept
from swarm_dao_core.shipping.checkout import Revert
from swarm_dao_core.shipping.conventions import commit_message
from swarm_dao_core.text import count, listing


def revert_shipment(dao: Context, proposal: Proposal, base: str, commit: str, branch: str) -> events.RolledBack | None:
    """Undo it in the checkout if it was merged, and else on its branch. None if a rollback on record has done all."""
    space = dao.project.workspace()
    if (space.resolve(base), space.resolve(commit)) != (base, commit):
        raise RefusedError(f"This clone lacks the commits of {branch}, so nothing was changed.", "Fetch that branch.")
    revert = space.revert(*_merged_change(dao, proposal, base, commit))
    _require_undoable_here(dao, proposal, revert, commit)
    here = revert.on(revert.head)
    _require_clean(proposal, here.conflicts, "Later commits here")
    if loose := revert.uncommitted():
        raise RefusedError(
            f"Its change to {listing(loose)} is in your files, but not in a commit. Nothing was changed.",
            advise("Commit or discard it, or finish {}. Then roll back again.", command("merge", proposal.name)),
        )
    reverted = revert.in_checkout(proposal.uid)
    if reverted.paths:
        result, is_new = (
            f"Reverted {count(len(reverted.paths), 'file')}: {listing(reverted.paths)}.",
            not reverted.was_done,
        )
    else:
        said, is_new = _undo_on_branch(dao, proposal, revert, branch)
        result = sentences("Its change is not in this checkout.", said)
    if proposal.did(events.RolledBack) and not is_new:
        return None
    kept = f"It replaced ignored files. {where_kept(reverted.saved)}" if reverted.saved else ""
    result = sentences(result, kept, f"The shipped work is commit {commit[:12]}.")
    return events.RolledBack(result=str(result), saved=reverted.saved[-1].commit if reverted.saved else commit)


def _merged_change(dao: Context, proposal: Proposal, base: str, commit: str) -> tuple[str, list[Change]]:
    """What was shipped or, if the branch gained more that was reviewed and then merged here, all of that."""
    clone = dao.project.clone()
    shipped = [change for change in clone.changes(base, commit) if not in_a_log(change.path)]
    for act in takewhile(lambda it: not isinstance(it.event, events.Executed), reversed(proposal.changes)):
        if isinstance(review := act.event, events.Reviewed) and review.result is not ReviewResult.FAILED:
            reviewed = [file.change for file in review.files]
            if set(reviewed) != set(shipped) and _has_landed(dao, attrs.evolve(proposal, acts=(act,)), "HEAD"):
                return review.base, reviewed
    return base, shipped


def _has_landed(dao: Context, proposal: Proposal, tip: str) -> bool:
    return bool(landings(dao.project.clone(), tip, [proposal]))


def _require_undoable_here(dao: Context, proposal: Proposal, revert: Revert, commit: str) -> None:
    """An undoing reaches another line only if the change was already there when the two parted."""

    def holds(tip: str | None) -> bool:
        if tip is None or not (reversal := revert.on(tip)).conflicts:
            return tip is not None and bool(reversal.changes)
        return revert.contains(tip, commit) or _has_landed(dao, proposal, tip)

    for name, (tip, fork) in revert.lines_apart().items():
        if holds(tip) and not holds(fork):
            raise RefusedError(
                f"The change of proposal {proposal.name} is on {name}, which your checkout is behind or apart from. "
                "It would stay there, so nothing was changed.",
                advise("Pull or switch to that branch, then run {} again.", command("rollback", proposal.name)),
            )


def _undo_on_branch(dao: Context, proposal: Proposal, revert: Revert, branch: str) -> tuple[str, bool]:
    """What to say of the branch, and whether it gained a commit."""
    space, copies = dao.project.workspace(), revert.copies_of(branch)
    holding = {name: tip for name, tip in copies.items() if not revert.on(tip).is_empty}
    live = {name: tip for name, tip in holding.items() if not revert.contains(revert.head, tip)}
    said = f"The branch {branch} no longer holds it." if branch in copies.keys() - holding.keys() else ""
    if tip := live.pop(branch, None):
        _require_clean(proposal, revert.on(tip).conflicts, f"Later commits on {branch}")
        space.require_movable(branch)
        message = commit_message(proposal, proposal.content.title, kind="revert")
        space.set_branch(branch, revert.commit_on(tip, message))
        said = f"The branch {branch} has gained a commit that undoes it."
    pushed = f"{listing(live)} still has it: close its request, or roll back again once that is merged." * bool(live)
    return sentences(said, pushed), bool(tip)


def _require_clean(proposal: Proposal, conflicts: Sequence[str], culprits: str) -> None:
    if conflicts:
        raise RefusedError(
            f"{culprits} changed the same lines of {listing(conflicts)}. Nothing was changed.",
            advise(
                "Roll those back first, or undo it by hand with `git revert` and end its grant with {}.",
                command("veto", proposal.name, reason="TEXT"),
            ),
        )

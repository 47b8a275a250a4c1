"""Rolling an execution back. The log only gains an entry."""

from collections.abc import Sequence

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.differences import change_lines
from swarm_dao_core.governance.guidance import require
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.decisions import amend, vote_approve_veto
from swarm_dao_core.paths import checked_scope
from swarm_dao_core.text import bullets

from .restore import restore_snapshot
from .revert import revert_shipment

AFTER_ROLLBACK = "Its grant has ended. Look at `git status`, then add and commit the result with .dao/log."


def rollback(dao: Context, ref: Ref, *, paths: Sequence[str] = ()) -> Proposal:
    """Undo a proposal's work, saving what that replaces. An amendment needs a person.

    Where work that was done by hand cannot be told from other work, `paths` name the files that hold only it.
    """
    proposal, named = ledger.show(dao, ref), checked_scope([paths] if isinstance(paths, str) else paths)
    _require_undoable(proposal)
    if paths and (not named or proposal.content.amendment_payload or _shipment(proposal)):
        cause = (
            f"The change of proposal {proposal.name} is on record, and is undone whole."
            if named
            else "A path is empty."
        )
        raise InputError(cause, advise("Leave out {}.", option("path")))
    word = None
    if proposal.content.amendment_payload:
        details = bullets(change_lines(amend.undoing(dao, proposal)))
        word = vote_approve_veto.ask_person(dao, proposal, "rollback", f"Roll back amendment {proposal.name}?", details)

    def undo(latest: Proposal) -> list[events.Event]:
        _require_undoable(latest)
        if latest.content.amendment_payload:
            return [events.RolledBack(result=amend.revert_amendment(dao, latest, word), confirmation=word)]
        shipped = _shipment(latest)
        undone = revert_shipment(dao, latest, *shipped) if shipped else restore_snapshot(dao, latest, named)
        if undone:
            return [undone]
        if not (shipped and isinstance(latest.acts[-1].event, events.RolledBack)):
            raise _done_before(latest)
        # The last attempt may have been killed before it said its result, or asked for a signature.
        dao.note(f"{_done_before(latest).cause} Nothing is left to undo.")
        return []

    return ledger.change(dao, proposal.uid, undo, by=word.person if word else None)


def _require_undoable(proposal: Proposal) -> None:
    name = proposal.name
    if not proposal.did(events.Executed):
        raise RefusedError(
            f"Proposal {name} was never executed, so it has no snapshot and cannot be rolled back.",
            advise("See where it stands: {}.", command("show", name)),
        )
    require(proposal, Step.ROLL_BACK)
    # A rollback that found nothing to undo, as in the wrong worktree, does not use the snapshot up.
    # A shipped change is known exactly, so it can be undone wherever and whenever it turns up.
    is_spent = any(undone.saved or undone.confirmation for undone in proposal.happened(events.RolledBack))
    if is_spent and not _shipment(proposal):
        raise _done_before(proposal)


def _done_before(proposal: Proposal) -> RefusedError:
    return RefusedError(
        f"Proposal {proposal.name} was already rolled back, on {proposal.did(events.RolledBack)[-1].at[:10]}.",
        advise("{} says what that changed.", command("show", proposal.name)),
    )


def _shipment(proposal: Proposal) -> tuple[str, str, str] | None:
    match proposal.did(events.Executed)[-1].event:
        case events.Executed(base=str(base), commit=str(commit), branch=str(branch)):
            return base, commit, branch
    return None

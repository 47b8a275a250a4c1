"""A person's word that a stopped run may change more paths."""

from collections.abc import Sequence

from swarm_dao_core.advice import advise, command, option
from swarm_dao_core.enforcement.scope import widening
from swarm_dao_core.errors import InputError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.guidance import next_step, standing
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.markdown import code, document, inline
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.decisions import vote_approve_veto
from swarm_dao_core.operations.enforcement import guard
from swarm_dao_core.paths import checked_scope, critical_reach
from swarm_dao_core.review.diff_rules import is_out_of_reach
from swarm_dao_core.shipping.run import Run
from swarm_dao_core.text import listing


def checked_paths(proposal: Proposal, given: Sequence[str]) -> tuple[str, ...]:
    paths = checked_scope([given] if isinstance(given, str) else given)
    if not paths:
        raise InputError("The path to add is empty.", "Give it from the project's root.")
    if barred := [path for path in paths if is_out_of_reach(path, proposal.content)]:
        raise RefusedError(
            f"Only a governance-change can alter {listing(barred)}, and nothing can alter the log.",
            advise("Propose that apart: {}.", command("propose", type="governance-change")),
        )
    return paths


def widen(dao: Context, proposal: Proposal, run: Run, paths: tuple[str, ...]) -> Proposal:
    """There is no new round. A critical path also needs the grant that any critical work does."""
    if proposal.ending:
        raise RefusedError(f"Proposal {proposal.name} is {standing(proposal)}.", next_step(proposal))
    critical = critical_reach(paths, settings.config(dao).all_critical_paths)
    asked = [inline(work.detail) for work in run.progress.values() if work.wants]
    details = document(*asked, f"This reaches critical paths: {code(critical)}." * bool(critical))
    question = f"Add {listing(paths, len(paths))} to the scope of proposal {proposal.name}, with no new vote?"
    word = vote_approve_veto.ask_person(dao, proposal, widening(paths), question, details)
    if word is None:
        again = command("resume", proposal.name, widen=list(paths))
        step = advise("Run {} yourself, at a terminal, or sign with {}.", again, option("key"))
        raise RefusedError("Only a person can widen a scope, and there is nobody here to ask.", step)
    if critical and not guard.grant(dao, proposal.uid).in_force:
        vote_approve_veto.approve(dao, proposal.uid)
    widened = events.Widened(paths=paths, confirmation=word)
    return ledger.change(dao, proposal.uid, lambda _latest: [widened], by=word.person)

"""Finding what a seat quotes, since only a real quote makes its finding an objection."""

import attrs

from swarm_dao_core.governance.ballot import Absence, Ballot
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.evidence import source_at
from swarm_dao_core.operations.review.recorded import recorded_texts
from swarm_dao_core.panel.brief import proposal_text
from swarm_dao_core.panel.reported import located


def with_checked_quotes(dao: Context, proposal: Proposal, answer: Ballot | Absence) -> Ballot | Absence:
    """A quote may come from the project's files, the proposal's change, or the proposal's own text."""
    if isinstance(answer, Absence) or not answer.faults:
        return answer
    files = source_at(dao, None).texts([fault.path for fault in answer.faults if fault.path])
    texts = [*recorded_texts(dao, proposal), *files.items(), ("", proposal_text(proposal.content))]
    faults = (attrs.evolve(located(fault, texts), by=answer.seat, proof=None) for fault in answer.faults)
    return attrs.evolve(answer, faults=tuple(it if it.path else attrs.evolve(it, line=0) for it in faults))

"""The files of a proposal's latest review, as far as this clone has them."""

from swarm_dao_core.diff import SUBMODULE, with_texts
from swarm_dao_core.governance.events import Reviewed
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations.context import Context
from swarm_dao_core.panel.reported import quotable


def recorded_texts(dao: Context, proposal: Proposal) -> list[tuple[str, str]]:
    changes = [file.change for it in proposal.happened(Reviewed)[-1:] for file in it.files]
    if not changes:
        return []
    clone = dao.project.clone()
    blobs = [blob.id for it in changes for blob in (it.before, it.after) if blob and blob.mode != SUBMODULE]
    return quotable(with_texts(clone, changes)) if clone.has(blobs) else []

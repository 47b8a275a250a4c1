"""A scope that a person has widened since the vote."""

import json
from collections.abc import Sequence

from swarm_dao_core.governance.events import Widened
from swarm_dao_core.governance.proposal import Proposal

from .trust import Trust


def widening(paths: Sequence[str]) -> str:
    """The action that a person confirms. It is part of the file format."""
    return f"widen {json.dumps(list(paths))}"


def widened_paths(proposal: Proposal, trust: Trust) -> tuple[str, ...]:
    believed = (it for it in proposal.happened(Widened) if trust(widening(it.paths), proposal.uid, it.confirmation))
    return tuple(dict.fromkeys(path for it in believed for path in it.paths))

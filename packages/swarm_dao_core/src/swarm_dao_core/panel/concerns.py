"""What the seats feared or asked for, for those who build and review the change."""

from collections.abc import Sequence

from swarm_dao_core.governance.obligations import obligations
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Position
from swarm_dao_core.text import bullets, one_line

from .notes import Note, notes_of
from .prompting import quoted

_MOST, _LONGEST = 40, 1200


def decided(proposal: Proposal) -> list[str]:
    """Sections of a prompt: the obligations, and then the seats' dissent, findings, risks and tests."""
    ballots = proposal.ballots if proposal.model_round else []
    against = dict.fromkeys((*proposal.objections, *(it for it in ballots if it.position is Position.AGAINST)))
    said = [f"{it.seat} voted against: {it.reasoning}" for it in against]
    said += [f"{it.voter} voted against: {it.reasoning}" for it in proposal.votes if it.position is Position.AGAINST]
    said += [f"{it.seat} foresaw a fault. {fault}" for it in ballots for fault in it.faults]
    said += [f"{it.seat} saw a risk: {note}" for it in ballots for note in notes_of(it, Note.RISK)]
    said += [f"{it.seat} asked for a test: {note}" for it in ballots for note in notes_of(it, Note.TEST)]
    sections: dict[str, tuple[str, Sequence[object]]] = {
        "# Criteria and conditions\nThe change must meet each.": ("obligations", obligations(proposal)),
        "# What the panel feared\nThey spoke before the code was written. Make sure that none of it comes true.": (
            "concerns",
            [one_line(line, _LONGEST) for line in said[:_MOST]],
        ),
    }
    return [f"{heading}\n{quoted(label, bullets(items))}" for heading, (label, items) in sections.items() if items]

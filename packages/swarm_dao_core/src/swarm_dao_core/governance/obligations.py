"""What a change must meet: the proposal's criteria, and then the conditions on which seats voted for it."""

from typing import NamedTuple

from .events import Reviewed
from .findings import Answered
from .proposal import Proposal
from .vocabulary import Position


class Obligation(NamedTuple):
    """`seat` is empty for a criterion."""

    id: str
    text: str
    seat: str = ""

    def __str__(self) -> str:
        return f"{self.id}: {self.text}" + f" (a condition of the {self.seat}'s vote)" * bool(self.seat)


def obligations(proposal: Proposal) -> list[Obligation]:
    seats = dict.fromkeys(proposal.content.acceptance_criteria, "")
    for ballot in proposal.ballots:
        for condition in ballot.conditions if ballot.position is Position.FOR else ():
            seats.setdefault(condition, ballot.seat)
    return [Obligation(f"c{number}", *item) for number, item in enumerate(seats.items(), 1)]


def answered(proposal: Proposal) -> list[tuple[Obligation, Answered | None]]:
    """Each obligation, with what the latest review said of it."""
    said = {it.text: it for review in proposal.happened(Reviewed)[-1:] for it in review.answers}
    return [(it, said.get(it.text)) for it in obligations(proposal)]

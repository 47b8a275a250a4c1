"""From a bundle of the original's to the event that carries it. Nothing here counts a vote again."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from swarm_dao_core import limits
from swarm_dao_core.errors import InputError, ModelError
from swarm_dao_core.governance.ballot import Absence, Ballot, Scores, Source, Vote
from swarm_dao_core.governance.content import Content
from swarm_dao_core.governance.events import Imported, OldRating, OldRound
from swarm_dao_core.governance.rules import Rules
from swarm_dao_core.governance.scoring import zone_of
from swarm_dao_core.governance.seat import seat_id
from swarm_dao_core.governance.tally import Member, Tally, Terms, Verdict
from swarm_dao_core.governance.vocabulary import UNDECIDED, Outcome, Position, ProposalType, Status, Zone
from swarm_dao_core.inputs import choose
from swarm_dao_core.panel.ballot_parser import read_ballot
from swarm_dao_core.paths import checked_scope
from swarm_dao_core.text import one_line, timestamp

from .state_reader import Json, status_of, uid_of

_EARLIER_TYPES = {
    "feature": ProposalType.PRODUCT_FEATURE,
    "ux": ProposalType.PRODUCT_FEATURE,
    "security": ProposalType.SECURITY_CHANGE,
    "policy": ProposalType.GOVERNANCE_CHANGE,
    "release": ProposalType.RELEASE_CHANGE,
}
_EPOCH = "1970-01-01T00:00:00.000Z"
NEVER_APPLIED = "The original tool marked this amendment executed, but never applied it."


def imported(bundle: Json, uids: Mapping[int, str]) -> Imported:
    """`uids` gives the uid of each old number."""
    old = bundle["proposal"]
    status, content = status_of(old), _content(old, uids)
    created_at = moment(old["createdAt"])
    outputs = {seat_id(_text(output.get("agentId"))): output for output in old.get("agentOutputs") or ()}
    # The first vote under a seat's name is the seat's. The old command line let anyone add more.
    by_seats: dict[str, Json] = {}
    by_people: dict[str, Vote] = {}
    for vote in old.get("votes") or ():
        name = _text(vote.get("agentId")) or "unknown"
        if seat_id(name) in outputs and seat_id(name) not in by_seats:
            by_seats[seat_id(name)] = vote
        else:
            by_people[name.casefold()] = Vote(voter=name, weight=_weight(vote), at=created_at, **_said(vote))
    votes = tuple(by_people.values())
    never_applied = status is Status.EXECUTED and old.get("amendmentPayload")
    return Imported(
        number=old["id"],
        content=content,
        status=status,
        created_at=created_at,
        resolved_at=moment(old["resolvedAt"]) if old.get("resolvedAt") else None,
        result=NEVER_APPLIED if never_applied else _text(old.get("executionResult")),
        round=_round(old, content, by_seats, outputs, votes) if by_seats and status not in UNDECIDED else None,
        votes=votes,
        ratings=tuple(_ratings(bundle.get("outcome"))),
        original=bundle,
    )


def last_time(event: Imported) -> str:
    times = (moment(entry.get("timestamp")) for entry in event.original["audit"])
    return max([event.created_at, event.resolved_at or "", *times])


def moment(at: object) -> str:
    with suppress(ValueError, OverflowError):
        if isinstance(at, str) and (parsed := datetime.fromisoformat(at)).tzinfo:
            return timestamp(parsed)
    return _EPOCH


def _content(old: Json, uids: Mapping[int, str]) -> Content:
    kind, payload = _text(old.get("type")), old.get("amendmentPayload")
    # An amendment that was "executed" changed nothing there, so here there is nothing to apply or undo.
    applicable = isinstance(payload, dict) and status_of(old) is not Status.EXECUTED
    needs = [number for number in _list(old.get("dependsOn")) if type(number) is int]
    return Content(
        title=one_line(_text(old.get("title")), 10 * limits.TITLE_CHARACTERS) or "(untitled)",
        type=ProposalType.GOVERNANCE_CHANGE if payload else _type(kind, old["id"]),
        description=_text(old.get("description")),
        problem_statement=_text(old.get("problemStatement")),
        context=_text(old.get("context")),
        acceptance_criteria=tuple(map(_criterion, _list(old.get("acceptanceCriteria")))),
        success_metrics=tuple(map(_text, _list(old.get("successMetrics")))),
        rollback_conditions=tuple(map(_text, _list(old.get("rollbackConditions")))),
        affected_paths=tuple(_usable_paths(_list(old.get("affectedPaths")))),
        depends_on=tuple(uids.get(number) or uid_of({"id": number, "createdAt": ""}) for number in needs),
        amendment_payload=payload if applicable else None,
    )


def _type(name: str, number: int) -> ProposalType:
    return _EARLIER_TYPES.get(name) or choose(ProposalType, name, f"type of old proposal {number},")


def _criterion(item: object) -> str:
    if isinstance(item, dict):
        return ", ".join(f"{part} {item[part]}" for part in ("given", "when", "then") if item.get(part))
    return _text(item)


def _usable_paths(patterns: list[Any]) -> Iterator[str]:
    for pattern in patterns:
        with suppress(InputError):  # one outside the project stays in the original, and grants nothing
            yield from checked_scope([_text(pattern)])


def _round(
    old: Json, content: Content, cast: dict[str, Json], outputs: dict[str, Json], votes: tuple[Vote, ...]
) -> OldRound:
    rules = Rules()
    roster = tuple(
        Member(id=seat, name=_text(output.get("agentName")) or seat, weight=_weight(cast.get(seat, {})))
        for seat, output in outputs.items()
    )
    ballots = tuple(_ballot(seat, vote, outputs[seat]) for seat, vote in cast.items())
    sides = [(_said(vote)["position"], _weight(vote)) for vote in cast.values()]
    sides += [(vote.position, vote.weight) for vote in votes]
    weighed = {f"weighted_{side}": sum(weight for said, weight in sides if said is side) for side in Position}
    tally = Tally(total_weight=sum(seat.weight for seat in roster) + sum(vote.weight for vote in votes), **weighed)
    thresholds = rules.type_quorum[content.type]
    return OldRound(
        terms=Terms(
            content_hash=content.hash,
            roster=roster,
            thresholds=thresholds,
            risk_threshold=rules.risk_threshold,
            human_approval=rules.human_approval,
        ),
        ballots=ballots,
        absences=tuple(
            Absence(seat=seat, reason=_text(output.get("error")) or "No vote was recorded.")
            for seat, output in outputs.items()
            if seat not in cast
        ),
        verdict=Verdict(
            outcome=Outcome.REJECTED if status_of(old) is Status.REJECTED else Outcome.APPROVED,
            tally=tally,
            quorum_met=tally.quorum >= thresholds.quorum_percent,
            zone=Zone(old["riskZone"]) if old.get("riskZone") in list(Zone) else zone_of(content, (), None)[0],
        ),
    )


def _ballot(seat: str, vote: Json, output: Json) -> Ballot:
    """The position is the recorded one, even where the original misread the reply."""
    scores, risk = Scores(), None
    if not output.get("error"):
        with suppress(ModelError):
            _, _, scores, risk, *_ = read_ballot(_text(output.get("content")))
    return Ballot(seat=seat, source=Source.IMPORTED, scores=scores, risk_score=risk, **_said(vote))


def _said(vote: Json) -> Json:
    return {"position": choose(Position, vote.get("position"), "old vote"), "reasoning": _text(vote.get("reasoning"))}


def _weight(vote: Json) -> int:
    weight = vote.get("weight")
    usable = isinstance(weight, int | float) and weight >= limits.LOWEST_WEIGHT
    return round(min(vote["weight"], limits.HIGHEST_WEIGHT)) if usable else limits.LOWEST_WEIGHT


def _ratings(outcome: object) -> Iterator[OldRating]:
    for rating in _list(outcome.get("ratings") if isinstance(outcome, dict) else None):
        if isinstance(rating, dict) and rating.get("score") in range(1, 6):
            yield OldRating(
                at=moment(rating.get("ratedAt")),
                by=_text(rating.get("rater")),
                score=int(rating["score"]),
                comment=_text(rating.get("comment")),
            )


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]

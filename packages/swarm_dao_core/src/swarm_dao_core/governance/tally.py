"""Counting a round. This module alone says what the votes decided, and it reads no prose."""

from collections.abc import Iterable
from enum import StrEnum
from fractions import Fraction

import attrs

from .ballot import Absence, Ballot, Source, Usage, Vote, spent_by
from .content import Content
from .findings import Evidence
from .rules import Thresholds
from .scoring import composite, zone_of
from .seat import CRITIC
from .vocabulary import Hold, HumanApproval, Outcome, Position, ProposalType, Zone


class Counting(StrEnum):
    """A version of the tally's rules. A round is always counted by the one that it opened with."""

    V1 = "v1"
    V2 = "v2"  # a rejection waits for absent seats that could turn it, and unconfirmed votes cannot spoil a quorum


@attrs.frozen(kw_only=True)
class Member:
    """A seat as a round counts it."""

    id: str
    name: str
    weight: int


@attrs.frozen(kw_only=True)
class Terms:
    """What a round freezes, so that no later edit or amendment touches it."""

    content_hash: str
    roster: tuple[Member, ...]
    thresholds: Thresholds
    risk_threshold: int
    human_approval: HumanApproval
    critical: tuple[str, ...] = ()
    rule_panel: bool = False
    amendments: tuple[str, ...] = ()
    counting: Counting = Counting.V1
    prose_only: bool = False  # whether the zone passes over words in comments, code samples and masks


@attrs.frozen(kw_only=True)
class Round:
    """A round's terms and each seat's standing answer. `id` tells it from its proposal's other rounds."""

    id: str
    terms: Terms
    ballots: dict[str, Ballot] = attrs.field(factory=dict)
    absences: dict[str, Absence] = attrs.field(factory=dict)

    def stands(self, seat: str) -> bool:
        """A seat's first ballot for or against stands; an abstention may be replaced."""
        return seat in self.ballots and self.ballots[seat].position is not Position.ABSTAIN

    @property
    def cast(self) -> list[tuple[Member, Ballot]]:
        return [(seat, self.ballots[seat.id]) for seat in self.terms.roster if seat.id in self.ballots]

    @property
    def missing(self) -> list[Member]:
        return [seat for seat in self.terms.roster if seat.id not in self.ballots]

    @property
    def usage(self) -> Usage:
        return spent_by([*self.ballots.values(), *self.absences.values()])

    @property
    def relayed(self) -> bool:
        return any(ballot.source is Source.RELAYED for ballot in self.ballots.values())

    @property
    def models(self) -> list[str]:
        return sorted({ballot.model for ballot in self.ballots.values() if ballot.model})

    def counts(self, vote: Vote) -> bool:
        """An abstention can only lower the quorum, so an unconfirmed one is left out."""
        return self.terms.counting is Counting.V1 or bool(vote.confirmation) or vote.position is not Position.ABSTAIN

    def objects(self, ballot: Ballot) -> bool:
        shows_a_fault = any(fault.is_grave and fault.evidence is Evidence.QUOTED for fault in ballot.faults)
        is_grave = shows_a_fault or (ballot.risk_score or 0) > self.terms.risk_threshold
        return ballot.position is Position.AGAINST and is_grave


@attrs.frozen(kw_only=True)
class Tally:
    """The weights cast, out of the whole roster's and the voters'."""

    weighted_for: int
    weighted_against: int
    weighted_abstain: int
    total_weight: int

    @property
    def quorum(self) -> Fraction:
        return Fraction(100 * (self.weighted_for + self.weighted_against), self.total_weight or 1)

    @property
    def approval(self) -> Fraction:
        return Fraction(100 * self.weighted_for, self.weighted_for + self.weighted_against or 1)

    @property
    def weighted_absent(self) -> int:
        return self.total_weight - self.weighted_for - self.weighted_against - self.weighted_abstain

    @property
    def approval_at_best(self) -> Fraction:
        """The approval if every absent seat voted for."""
        return attrs.evolve(self, weighted_for=self.weighted_for + self.weighted_absent).approval

    @property
    def approval_at_worst(self) -> Fraction:
        """The approval if every absent seat voted against."""
        return attrs.evolve(self, weighted_against=self.weighted_against + self.weighted_absent).approval


@attrs.frozen(kw_only=True)
class Verdict:
    """What a tally found."""

    outcome: Outcome
    tally: Tally
    quorum_met: bool
    zone: Zone
    holds: tuple[Hold, ...] = ()

    @property
    def absent_could_turn(self) -> bool:
        """Enough weight was cast, and it would be a rejection, but the absent seats could still pass it."""
        return self.outcome is Outcome.NO_QUORUM and self.quorum_met


def count_round(content: Content, round_: Round, votes: Iterable[Vote], *, objected: bool) -> Verdict:
    """The verdict on a round. `objected` says whether any seat has objected, in it or an earlier one."""
    every = list(filter(round_.counts, votes))
    verdict = _count(content, round_, every, objected=objected)
    confirmed = [vote for vote in every if vote.confirmation]
    if len(confirmed) == len(every):
        return verdict
    if round_.terms.counting is Counting.V1 and verdict.outcome is Outcome.NO_QUORUM:
        return verdict
    if _count(content, round_, confirmed, objected=objected).outcome is verdict.outcome:
        return verdict
    holds = _holds(content, round_, verdict.tally, verdict.zone, objected=objected)
    return attrs.evolve(verdict, outcome=Outcome.HELD, holds=(*holds, Hold.UNCONFIRMED_VOTES))


def _count(content: Content, round_: Round, votes: list[Vote], *, objected: bool) -> Verdict:
    terms = round_.terms
    weights = dict.fromkeys(Position, 0)
    for seat, ballot in round_.cast:
        weights[ballot.position] += seat.weight
    for vote in votes:
        weights[vote.position] += vote.weight
    tally = Tally(
        weighted_for=weights[Position.FOR],
        weighted_against=weights[Position.AGAINST],
        weighted_abstain=weights[Position.ABSTAIN],
        total_weight=sum(voter.weight for voter in terms.roster) + sum(vote.weight for vote in votes),
    )
    score = composite(ballot.scores for _, ballot in round_.cast)
    zone, _ = zone_of(content, terms.critical, score, prose_only=terms.prose_only)
    quorum_met = tally.quorum >= terms.thresholds.quorum_percent
    holds: tuple[Hold, ...] = ()
    if not terms.rule_panel and not quorum_met:
        outcome = Outcome.NO_QUORUM
    elif not terms.rule_panel and tally.approval < terms.thresholds.approval_percent:
        waits = terms.counting is not Counting.V1 and tally.approval_at_best >= terms.thresholds.approval_percent
        outcome = Outcome.NO_QUORUM if waits else Outcome.REJECTED
    else:
        holds = _holds(content, round_, tally, zone, objected=objected)
        outcome = Outcome.HELD if holds else Outcome.APPROVED
    return Verdict(outcome=outcome, tally=tally, quorum_met=quorum_met, zone=zone, holds=holds)


def _holds(content: Content, round_: Round, tally: Tally, zone: Zone, *, objected: bool) -> tuple[Hold, ...]:
    terms = round_.terms
    autonomous = (
        terms.human_approval is HumanApproval.NEVER
        and content.type is not ProposalType.GOVERNANCE_CHANGE
        and not round_.relayed
    )
    absent = {seat.id for seat in round_.missing}
    could_sink = bool(absent) and tally.approval_at_worst < terms.thresholds.approval_percent
    applies = {
        Hold.RED_ZONE: zone is Zone.RED and not autonomous,
        Hold.OBJECTION: objected,
        Hold.ABSENT_SEATS: CRITIC in absent or could_sink,
        Hold.NO_MODEL: terms.rule_panel,
    }
    return tuple(hold for hold, held in applies.items() if held)

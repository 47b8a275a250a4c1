"""A proposal's state: what the fold of its log gives."""

from collections.abc import Callable
from typing import Any, TypeVar

import attrs

from .ballot import Ballot, Confirmation, Vote
from .change import Override
from .content import Content
from .events import (
    ENDINGS,
    ChangeApproved,
    Considered,
    Executed,
    Failed,
    Rated,
    Reviewed,
    RolledBack,
    Vetoed,
    Waived,
    Widened,
    Withdrawn,
)
from .findings import Finding, FindingState, Origin
from .lifecycle import TRANSITIONS, Step
from .reports import Control, DryRun
from .scoring import Composite, composite, zone_of
from .tally import Round, Verdict, count_round
from .vocabulary import UNDECIDED, Hold, Outcome, Status, Zone

E = TypeVar("E")
_PREDECESSORS = 100


@attrs.frozen(kw_only=True)
class Act:
    """Something that someone did apart from the vote, with when and who, and how many endings they had seen."""

    at: str
    by: str
    event: (
        Vetoed
        | Withdrawn
        | Executed
        | Failed
        | RolledBack
        | Rated
        | Considered
        | ChangeApproved
        | Reviewed
        | Waived
        | Widened
    )
    ends_seen: int = 0


@attrs.frozen(kw_only=True)
class Lineage:
    """The entries behind a state, by what they did. A merge compares them to find disagreement."""

    edits: frozenset[str] = frozenset()
    rounds: frozenset[str] = frozenset()
    decisions: frozenset[str] = frozenset()


@attrs.frozen(kw_only=True)
class Proposal:
    """Everything known about one proposal. `name` is its number, with a suffix if another shares it."""

    uid: str
    number: int
    name: str
    content: Content
    proposed_by: str
    created_at: str
    status: Status = Status.OPEN
    critical: tuple[str, ...] = ()
    from_change: bool = False
    round: Round | None = None
    votes: tuple[Vote, ...] = ()
    objections: tuple[Ballot, ...] = ()
    verdict: Verdict | None = None
    diverged: bool = False
    approvals: tuple[Confirmation, ...] = ()
    decided_at: str | None = None
    dry_run: DryRun | None = None
    dry_run_at: str | None = None
    control: Control | None = None
    control_at: str | None = None
    acts: tuple[Act, ...] = ()
    lineage: Lineage = Lineage()
    original: dict[str, Any] | None = attrs.field(default=None, hash=False)
    # These come from other folders of the log and from git, so the ledger adds them to what the fold gives.
    names: dict[str, str] = attrs.field(factory=dict, eq=False)
    void: str = attrs.field(default="", eq=False)
    landed: str | None = attrs.field(default=None, eq=False)
    predecessor: "Proposal | None" = attrs.field(default=None, eq=False, repr=False)

    def with_predecessors(self, read: "Callable[[str], Proposal | None]", seen: tuple[str, ...] = ()) -> "Proposal":
        """With the proposal that it supersedes, and so on back. `read` gives one by its uid."""
        uid, seen = self.content.supersedes, (*seen, self.uid)
        earlier = read(uid) if uid and uid not in seen and len(seen) <= _PREDECESSORS else None
        return attrs.evolve(self, predecessor=earlier.with_predecessors(read, seen)) if earlier else self

    @property
    def findings(self) -> list[Finding]:
        """Every finding as it now stands, worst first, with each waiver taken on its face."""
        return self.findings_believing(lambda _uid, _waiver: True)

    def findings_believing(self, believed: Callable[[str, Waived | ChangeApproved], bool]) -> list[Finding]:
        """It inherits what its predecessor left unmended."""
        earlier = self.predecessor.findings_believing(believed) if self.predecessor else ()
        found = {it.id: it for it in earlier if it.state is not FindingState.CLOSED}
        for finding in (it for review in self.happened(Reviewed) for it in review.findings):
            if finding.id not in found or found[finding.id].state is not FindingState.WAIVED:
                # Only a person's word waives, whatever a review's entry says.
                is_closed = finding.state is FindingState.CLOSED
                found[finding.id] = finding if is_closed else attrs.evolve(finding, state=FindingState.OPEN)
        for waiver in self.waivers:
            word = waiver.confirmation
            named = [found[name] for name in word.waivers if name in found and found[name].is_open]
            for finding in named if named and believed(self.uid, waiver) else ():
                found[finding.id] = finding.waived(f"{word.person} ({word.kind}): {word.reason}")
        return sorted(found.values(), key=lambda finding: finding.weight)

    @property
    def waivers(self) -> list[Waived | ChangeApproved]:
        said = (act.event for act in self.acts if isinstance(act.event, Waived | ChangeApproved))
        return [event for event in said if event.confirmation.waivers]

    @property
    def needs(self) -> list[str]:
        """The proposals that it depends on, by name where they are in this log."""
        return [self.names.get(uid, uid) for uid in self.content.depends_on]

    @property
    def follows(self) -> str | None:
        """The same for the one that it supersedes."""
        return self.names.get(self.content.supersedes or "", self.content.supersedes)

    @property
    def holds(self) -> tuple[Hold, ...]:
        """The holds in force."""
        if self.status not in UNDECIDED:
            return ()
        return (*(self.verdict.holds if self.verdict else ()), *([Hold.DIVERGED] if self.diverged else []))

    @property
    def outcome(self) -> Outcome | None:
        if self.status is Status.REJECTED:
            return Outcome.REJECTED
        if self.status not in UNDECIDED:
            return Outcome.APPROVED
        return Outcome.HELD if self.holds else self.verdict.outcome if self.verdict else None

    @property
    def by_rule_panel(self) -> bool:
        return self.round is not None and self.round.terms.rule_panel

    @property
    def model_round(self) -> Round | None:
        """The round, unless it is the rule panel's, whose seats hold no opinion and whose count decides nothing."""
        return None if self.by_rule_panel else self.round

    @property
    def ballots(self) -> list[Ballot]:
        return [ballot for _, ballot in self.round.cast] if self.round else []

    @property
    def score(self) -> Composite | None:
        return composite(ballot.scores for ballot in self.ballots)

    @property
    def zone(self) -> Zone:
        return self.verdict.zone if self.verdict else self.zone_and_reasons[0]

    @property
    def zone_and_reasons(self) -> tuple[Zone, list[str]]:
        prose_only = self.round is None or self.round.terms.prose_only
        return zone_of(self.content, self.critical, self.score, prose_only=prose_only)

    @property
    def ending(self) -> Act | None:
        """The first veto, withdrawal, failure or rollback. After one, the proposal never grants again."""
        return next(iter(self.did(*ENDINGS)), None)

    @property
    def resolved_at(self) -> str | None:
        if self.status not in {Status.EXECUTED, Status.FAILED, Status.REJECTED}:
            return None
        return next((act.at for act in self.did(Executed, Failed, Vetoed, Withdrawn)), self.decided_at)

    @property
    def considered(self) -> Considered | None:
        """The alternatives that were last weighed."""
        return next(reversed(self.happened(Considered)), None)

    @property
    def changes(self) -> list[Act]:
        """The acts that hold its change: each approval, review and shipment, but for those that undo it."""
        acts = (act for act in self.did(ChangeApproved, Reviewed, Executed) if not act.ends_seen)
        return [act for act in acts if not isinstance(act.event, Executed) or act.event.commit]

    @property
    def missed_quorum(self) -> bool:
        """Whether its count fell short, or would have but for unconfirmed votes."""
        if self.verdict is None or self.round is None:
            return False
        confirmed = (vote for vote in self.votes if vote.confirmation)
        lifted = Hold.UNCONFIRMED_VOTES in self.verdict.holds
        verdict = count_round(self.content, self.round, confirmed, objected=False) if lifted else self.verdict
        return verdict.outcome is Outcome.NO_QUORUM

    @property
    def awaits_review(self) -> bool:
        """Whether a person went past a quorum or a finding, and it has not been reviewed since."""
        past = [word.at for word, overrides in self.overridden if set(overrides) - {Override.UNREVIEWED}]
        return bool(past) and not self.ending and not any(act.at > past[-1] for act in self.did(Reviewed))

    @property
    def overridden(self) -> list[tuple[Confirmation, tuple[Override, ...]]]:
        """Each person's word that went past something, oldest first."""
        words = [(word, (Override.QUORUM,)) for word in self.approvals[:1] if word.reason and self.missed_quorum]
        changes = [(it.confirmation, it.overrides) for it in self.happened(ChangeApproved) if it.overrides]
        # To say that a match is no secret is to go past nothing.
        waived = [it.confirmation for it in self.happened(Waived)]
        words += [
            (it, (Override.FINDING,)) for it in waived if not all(n.startswith(Origin.SECRET) for n in it.waivers)
        ]
        return sorted([*words, *changes], key=lambda pair: pair[0].at)

    @property
    def override(self) -> str | None:
        """The reason for the latest override."""
        return next((word.reason for word, _ in reversed(self.overridden)), None)

    def did(self, *kinds: type) -> list[Act]:
        return [act for act in self.acts if isinstance(act.event, kinds)]

    def happened(self, kind: type[E]) -> list[E]:
        """The events of one kind, oldest first, without when and who."""
        return [act.event for act in self.acts if isinstance(act.event, kind)]

    def recount(self) -> Verdict | None:
        """What the ballots and votes now on record decide."""
        if self.round is None:
            return None
        return count_round(self.content, self.round, self.votes, objected=bool(self.objections))

    def allows(self, step: Step, *, overriding: bool = False) -> bool:
        if step not in TRANSITIONS[self.status]:
            return False
        if step is Step.APPROVE:
            past_quorum = overriding and self.outcome is Outcome.NO_QUORUM
            return (past_quorum or self.outcome in {Outcome.HELD, Outcome.APPROVED}) and not self.ending
        return step is not Step.ROLL_BACK or bool(self.did(Executed))

"""Everything that can happen to a proposal.

These classes are the file format, which is kept forever: a class's name gives the event's, and a field
at its default is left out. Add events and optional fields; never rename one or change a default.
"""

from typing import Any

import attrs

from .ballot import Absence, Ballot, Confirmation, Usage, Vote
from .change import ChangedFile, Override, ReviewResult
from .content import Content
from .findings import Answered, Finding, Reader
from .reports import Control, DryRun
from .tally import Terms, Verdict
from .vocabulary import Status


@attrs.frozen(kw_only=True)
class Proposed:
    """A proposal begins. `critical` is what its scope reaches of the critical paths.

    One that is `from_change` was made for code already written, so its scope follows the diff until there is a vote.
    """

    number: int
    content: Content
    critical: tuple[str, ...] = ()
    from_change: bool = False


@attrs.frozen(kw_only=True)
class Edited:
    """New content, which voids the ballots and votes on the old."""

    content: Content
    critical: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class RoundOpened:
    """A round begins under frozen terms."""

    terms: Terms


@attrs.frozen(kw_only=True)
class BallotCast:
    """A seat answered."""

    ballot: Ballot


@attrs.frozen(kw_only=True)
class SeatAbsent:
    """A seat gave no usable answer."""

    absence: Absence


@attrs.frozen(kw_only=True)
class Voted:
    """A person voted."""

    vote: Vote


@attrs.frozen(kw_only=True)
class Tallied:
    """The round was counted."""

    verdict: Verdict


@attrs.frozen(kw_only=True)
class Approved:
    """A person approved, which clears every hold."""

    confirmation: Confirmation


@attrs.frozen(kw_only=True)
class ChangeApproved:
    """A person approved the critical files of one diff. With `with_proposal`, the same word approved the proposal."""

    files: tuple[ChangedFile, ...]
    confirmation: Confirmation
    findings: tuple[str, ...] = ()
    overrides: tuple[Override, ...] = ()
    with_proposal: bool = False


@attrs.frozen(kw_only=True)
class Reviewed:
    """Every file of one diff was reviewed, against the commit `base`.

    `findings` are those that it reported, changed or closed. `models` names the model of each role that read it.
    `asked` stands for those models and their questions, once they have read it all. `faults` are what else fails it.
    """

    files: tuple[ChangedFile, ...]
    result: ReviewResult
    base: str
    findings: tuple[Finding, ...] = ()
    answers: tuple[Answered, ...] = ()
    models: tuple[Reader, ...] = ()
    asked: str = ""
    faults: tuple[str, ...] = ()
    unverified: str = ""
    not_reviewed: tuple[str, ...] = ()
    checks_skipped: bool = False
    run: str = ""  # of `ship`, if it was part of one
    usage: Usage = Usage()


@attrs.frozen(kw_only=True)
class Waived:
    """A person let the findings in `confirmation.waivers` pass."""

    confirmation: Confirmation


@attrs.frozen(kw_only=True)
class Widened:
    """A person added `paths` to the scope of approved work. The text that was voted on and signed stays as it was."""

    paths: tuple[str, ...]
    confirmation: Confirmation


@attrs.frozen(kw_only=True)
class Vetoed:
    """Someone said no. That needs no proof, since it can only take authority away."""

    reason: str
    confirmation: Confirmation | None = None


@attrs.frozen(kw_only=True)
class Withdrawn:
    """The proposal was retracted."""

    reason: str = ""


@attrs.frozen(kw_only=True)
class DryRan:
    """Someone looked at what the proposal would touch."""

    report: DryRun


@attrs.frozen(kw_only=True)
class GatesRan:
    """The gates ran."""

    control: Control


@attrs.frozen(kw_only=True)
class Executed:
    """Work was cleared to start from `snapshot`, or was shipped from `base` as `commit` on `branch`."""

    result: str
    snapshot: str | None = None
    base: str | None = None
    branch: str | None = None
    commit: str | None = None


@attrs.frozen(kw_only=True)
class Failed:
    """Delivery was given up."""

    reason: str


@attrs.frozen(kw_only=True)
class RolledBack:
    """An execution was undone. `saved` names the git object that keeps what was replaced."""

    result: str
    saved: str | None = None
    confirmation: Confirmation | None = None


@attrs.frozen(kw_only=True)
class Considered:
    """Other ways were weighed. An option has a title, an approach, and an objection with its severity.

    `fault` is why the verifier failed the synthesis, if it did. None of this is voted on, or binds anyone.
    """

    options: tuple[dict[str, str], ...]
    synthesis: str
    fault: str = ""


@attrs.frozen(kw_only=True)
class Rated:
    """Someone judged the result, from 1 to 5."""

    score: int
    comment: str = ""


@attrs.frozen(kw_only=True)
class OldRound:
    """A round as the original tool recorded it. Its verdict is kept, never derived again."""

    terms: Terms
    verdict: Verdict
    ballots: tuple[Ballot, ...] = ()
    absences: tuple[Absence, ...] = ()


@attrs.frozen(kw_only=True)
class OldRating:
    """A rating that the original tool recorded."""

    at: str
    by: str
    score: int
    comment: str = ""


@attrs.frozen(kw_only=True)
class Imported:
    """A proposal begins where the original tool left it. `original` is all that it recorded, unchanged."""

    number: int
    content: Content
    status: Status
    created_at: str
    original: dict[str, Any]
    resolved_at: str | None = None
    result: str = ""
    round: OldRound | None = None
    votes: tuple[Vote, ...] = ()
    ratings: tuple[OldRating, ...] = ()


Event = (
    Proposed
    | Imported
    | Edited
    | RoundOpened
    | BallotCast
    | SeatAbsent
    | Voted
    | Tallied
    | Approved
    | ChangeApproved
    | Reviewed
    | Waived
    | Widened
    | Vetoed
    | Withdrawn
    | DryRan
    | GatesRan
    | Executed
    | Failed
    | RolledBack
    | Rated
    | Considered
)
ENDINGS = (Vetoed, Withdrawn, Failed, RolledBack)

"""The answer to `why`, in words and as JSON."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from swarm_dao_core.advice import Reply, advise, command
from swarm_dao_core.codec import to_json
from swarm_dao_core.governance.ballot import Confirmation
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Position
from swarm_dao_core.markdown import document, inline
from swarm_dao_core.text import bullets, count, listing, one_line

from .findings import findings_markdown
from .proposal_json import proposal_json
from .verdict import dissent, facts, first_line, headline, voices

IN_FULL = 3
_COMMITS_NAMED, _LONGEST = 5, 600
_FACTS = {"Ended", "Failed", "Votes", "Hold", "Person", "Review", "Override"}


class Link(StrEnum):
    """What ties a proposal to a commit. The first two are proved by the file's contents."""

    EXACT = "exact"
    ROLLBACK = "rollback"
    EDITED = "edited"
    SCOPE = "scope"


_LINKS = {
    Link.EXACT: "Its record holds this very edit.",
    Link.ROLLBACK: "This edit is its rollback, not its work.",
    Link.EDITED: "Weaker: its record came with the commit and lists this file, but with other contents. "
    "This edit may not have been reviewed or approved.",
    Link.SCOPE: "Weaker: its record came with the commit, and its scope covers this file. It holds no such edit.",
}


class Commit(NamedTuple):
    """A commit that changed the file, with its author's date."""

    id: str
    date: str
    author: str
    subject: str

    def __str__(self) -> str:
        return f"{self.id[:12]} {one_line(self.subject, 100)} ({one_line(self.author, 60)}, {self.date})"


class Decision(NamedTuple):
    """A proposal, with its commits to the file, newest first, and the people's words that cover those edits."""

    proposal: Proposal
    link: Link
    commits: Sequence[Commit]
    approvals: Sequence[Confirmation] = ()

    @property
    def rows(self) -> list[tuple[str, str]]:
        """Labelled lines: the commits, the reasons, who stood behind it, and the dissent."""
        proposal, content = self.proposal, self.proposal.content
        who = listing(dict.fromkeys(f"{word.person} on {word.at[:10]} ({word.kind})" for word in self.approvals))
        backers = [it for it in voices(proposal) if it.position is Position.FOR and not proposal.by_rule_panel]
        rows = [
            *(("Commit", line) for line in _named(self.commits)),
            ("Link", _LINKS[self.link]),
            ("Reason", content.description),
            ("Problem", content.added_problem),
            *(row for row in facts(proposal) if row[0] in _FACTS),
            ("Approved", f"This edit, by {who}." if who else "Nobody's approval of this very edit is on record."),
            *(("For", f"{it.name}: {it.reasoning}") for it in sorted(backers, key=lambda it: -it.weight)[:2]),
            *(("Against", f"{it.name}: {it.reasoning}") for it in dissent(proposal) if it.position is Position.AGAINST),
        ]
        return [(label, one_line(text, _LONGEST)) for label, text in rows if text]

    def __str__(self) -> str:
        weaker = "; a weaker link" * (self.link in {Link.EDITED, Link.SCOPE})
        about = (
            f"{headline(self.proposal)}; {'rolled back in ' * (self.link is Link.ROLLBACK)}{self.commits[0].id[:12]}"
        )
        return f"#{self.proposal.name} {self.proposal.content.title} ({about}{weaker})"

    def json(self) -> dict[str, Any]:
        return proposal_json(self.proposal) | {
            "link": self.link,
            "commit": self.commits[0].id,
            "commits": [it._asdict() for it in self.commits],
            "editApprovals": to_json(list(self.approvals)),
            "dissent": [it._asdict() for it in dissent(self.proposal)],
        }


class Why(NamedTuple):
    """`decisions` are newest first, and `undecided` are the commits that none accounts for.

    `older` counts the commits past the limit. `shallow` says that this clone's history ends too soon to tell.
    """

    path: str
    line: int | None
    decisions: Sequence[Decision] = ()
    undecided: Sequence[Commit] = ()
    uncommitted: bool = False
    older: int = 0
    shallow: bool = False

    @property
    def remarks(self) -> list[str]:
        """All that no decision explains."""
        place = f"{self.path}:{self.line}" if self.line else self.path
        lines = []
        if self.uncommitted:
            is_new = self.line or not (self.decisions or self.undecided)
            lines.append(f"{place} is not committed yet." if is_new else f"{place} also has uncommitted changes.")
        if self.shallow:
            lines.append(f"This clone is too shallow to say where {'' if self.line else 'all of '}{place} came from.")
        if known := self.undecided[: -1 if self.shallow else None]:
            what = place if self.line else f"{count(len(known), 'commit')} to {place}"
            lines.append(f"No decision is on record for {what}. Git has: {'; '.join(_named(known))}.")
        if self.older:
            lines.append(f"Not traced: {count(self.older, 'older commit')}.")
        return lines

    @property
    def next_step(self) -> str:
        if self.shallow:
            return "Run `git fetch --unshallow`, and ask again."
        if self.decisions:
            return advise("Read it in full: {}.", command("show", self.decisions[0].proposal.name))
        if self.undecided:
            return f"Read the commit: `git show {self.undecided[0].id[:12]}`."
        return advise("To put it on record, have it reviewed: {}.", command("review"))

    def json(self) -> list[dict[str, Any]]:
        return [it.json() for it in self.decisions]

    def report(self) -> Reply:
        """As Markdown."""
        told = (
            document(
                first_line(it.proposal),
                bullets(f"{label}: {inline(text)}" for label, text in it.rows),
                findings_markdown(it.proposal.findings),
            )
            for it in self.decisions[:IN_FULL]
        )
        earlier = bullets(inline(str(it)) for it in self.decisions[IN_FULL:])
        return Reply(document(*told, earlier, *map(inline, self.remarks)), self.next_step)


def _named(commits: Sequence[Commit]) -> list[str]:
    more = len(commits) - _COMMITS_NAMED
    return [*map(str, commits[:_COMMITS_NAMED]), *[f"and {more:,} more"] * (more > 0)]

"""What we write on a forge: a marked block within a thread's body, its labels, and its status."""

import hashlib
import json
import re
from typing import NamedTuple

from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import AUTHORISED, LIVE, Outcome, ProposalType, Status
from swarm_dao_core.markdown import code, document, inert, section
from swarm_dao_core.planning.artefacts import decision_brief
from swarm_dao_core.planning.passages import listed
from swarm_dao_core.shipping.conventions import without_orders

from .port import Comment, IssueState, Light

LABEL = "dao"
OUR_LABELS = frozenset({LABEL, *(f"{LABEL}:{word}" for word in (*Status, *Outcome, *ProposalType))})
UNWRITTEN = "0" * 16
_TITLE_BYTES = 245  # leaves room for GitLab's "Draft: "
_CUT = "\n\n… (cut to fit; `swarm-dao show` prints it all)"
# A link definition is hidden on every forge, whereas Bitbucket prints an HTML comment.
_START = re.compile(r"^\[//\]: # \(swarm-dao ([0-9a-f]{16}) (\S{1,40}) ([0-9a-f]{16})\)", re.MULTILINE)
_END = "[//]: # (swarm-dao end)"
_MARKER_BYTES = 150


class Marker(NamedTuple):
    """Whose block this is, the time of the newest act that it shows, and a digest of all that was written."""

    uid: str
    revision: str
    digest: str


def read_marker(body: str) -> Marker | None:
    found = _START.search(body)
    return Marker(*found.groups()) if found else None


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def around_block(body: str) -> tuple[str, str]:
    """What people wrote before and after our block."""
    if found := _START.search(body):
        return body[: found.start()], body[found.end() :].partition(_END)[2]
    return f"{body.rstrip()}\n\n" if body.strip() else "", ""


def with_block(body: str, marker: Marker, text: str, footer: str, size: int) -> str:
    """`body` with our block written anew. Only `text` is ever cut to fit."""
    before, after = around_block(body)
    room = size - len(f"{before}{footer}{after}".encode()) - _MARKER_BYTES
    parts = (f"[//]: # (swarm-dao {' '.join(marker)})", cut(inert(text), room, _CUT), footer, _END)
    return before + "\n\n".join(filter(None, parts)) + after


def title(proposal: Proposal) -> str:
    return _titled(proposal, proposal.content.title)


def request_title(proposal: Proposal) -> str:
    """A squash merge makes it the commit's subject."""
    return _titled(proposal, without_orders(proposal.content.title))


def _titled(proposal: Proposal, words: str) -> str:
    return cut(inert(f"[DAO {proposal.name}] {words}".rstrip()), _TITLE_BYTES)


def brief(proposal: Proposal) -> str:
    """The decision brief, and the rest of what a person stands behind when they quote the content hash."""
    content = proposal.content
    amendment = json.dumps(content.amendment_payload, ensure_ascii=False) if content.amendment_payload else ""
    return document(
        decision_brief(proposal),
        section("Amendment to the rules", amendment and code([amendment])),
        section("Success metrics", listed(content.success_metrics)),
        section("Rollback conditions", listed(content.rollback_conditions)),
    )


def how_to_answer(proposal: Proposal) -> str:
    """The comments that would count now, ready to copy. No line of it is itself a command."""
    version = proposal.content.hash
    lines = {
        Step.VOTE: f"- Vote `for`, `against` or `abstain`: `/dao vote for {version} YOUR REASON`",
        Step.APPROVE: f"- Approve: `/dao approve {version}`",
        Step.VETO: f"- Veto: `/dao veto {version} YOUR REASON`",
    }
    open_to = [line for step, line in lines.items() if proposal.allows(step)]
    heading = "## Have your say\n\nIf you have write access or are a voter, begin a new comment with one of these.\n"
    return "\n".join([heading, *open_to]) if open_to and not proposal.ending else ""


def reply_marker(comment: Comment) -> str:
    return f"[//]: # (swarm-dao reply {comment.id})"


def reply(comment: Comment, why_not: str, proposal: Proposal) -> str:
    said = inert(f"The comment by {comment.author.name} was not counted. {why_not}")
    return "\n\n".join(filter(None, (reply_marker(comment), said, how_to_answer(proposal))))


def labels(proposal: Proposal) -> list[str]:
    waiting = proposal.outcome in {Outcome.HELD, Outcome.NO_QUORUM}
    return [LABEL, f"{LABEL}:{proposal.content.type}", f"{LABEL}:{proposal.outcome if waiting else proposal.status}"]


def issue_state(proposal: Proposal) -> IssueState:
    if proposal.landed and not proposal.ending:
        return IssueState.DONE
    if proposal.status in LIVE:
        return IssueState.OPEN
    return IssueState.DONE if light(proposal) is Light.SUCCESS else IssueState.DROPPED


def light(proposal: Proposal) -> Light:
    if proposal.ending or proposal.status is Status.REJECTED or (proposal.control and proposal.control.blockers):
        return Light.FAILURE
    return Light.SUCCESS if proposal.status in AUTHORISED else Light.PENDING


def cut(text: str, size: int, ending: str = "…") -> str:
    """At most `size` bytes, which is within a limit of that size however a forge counts characters."""
    data = text.encode()
    if len(data) <= size:
        return text
    return data[: max(size - len(ending.encode()), 0)].decode(errors="ignore") + ending

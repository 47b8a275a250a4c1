"""Which of a request's `/dao approve HASH REASON` comments approve its change, and why the others do not.

`check` asks before the change lands, and `sync` afterwards, so that what is recorded is what counted.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from swarm_dao_core import limits
from swarm_dao_core.enforcement.check.landing import Landing
from swarm_dao_core.enforcement.check.part import Part
from swarm_dao_core.enforcement.findings import unmended_ids
from swarm_dao_core.enforcement.grants import staleness
from swarm_dao_core.forge import posts
from swarm_dao_core.forge.commands import Command, commands_in
from swarm_dao_core.forge.directory import Voters
from swarm_dao_core.forge.port import Comment, Forge, Thread
from swarm_dao_core.governance.ballot import Confirmation, ConfirmedBy
from swarm_dao_core.governance.change import ChangedFile, change_hash
from swarm_dao_core.governance.events import Vetoed
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.enforcement.branch_proposal import overrides_for, proposal_for
from swarm_dao_core.record.fold import fold_files
from swarm_dao_core.text import one_line, timestamp
from swarm_dao_core.views.verdict import override_words

from .comments import approver_of, proof_of

Lists = Mapping[str, tuple[ChangedFile, ...]]
"""The lists of files that a comment may approve, by their change hashes."""

_PLACEHOLDER = "REASON"  # as the refusal prints it


class Judged(NamedTuple):
    """The words that count, each under its approver's name, and a sentence on each comment that does not.

    `barred` says that no further comment could count either.
    """

    words: list[Confirmation]
    passed_over: list[str]
    barred: bool = False


def last_commit(part: Part, request: Thread) -> str | None:
    """The request's last commit, if this clone has it. Bitbucket Cloud gives only its start, which could name a tag."""
    found = part.landing.clone.resolve(request.commit) if request.commit else None
    return found if found and found.startswith(request.commit) else None


def lists_of(part: Part, tip: str | None) -> Lists:
    """What would land, and what the request changed where it began, which stays the same while the base moves."""
    clone, lists = part.landing.clone, [part.files]
    if tip and (start := clone.merge_base(part.landing.base, tip)) and start != part.landing.base:
        written = Landing(clone, start, tip, clone.changes(start, tip))
        trust, now = part.records.trust, part.records.now
        lists += [
            Part(written, part.prefix, part.config, read_config=settings.checked_config, trust=trust, now=now).files
        ]
    return {change_hash(part.config.project_id, files, unmended_ids(part.findings)): files for files in lists if files}


def branch_proposal(part: Part, request: Thread) -> Proposal | None:
    brought = [folded.proposal for folded in part.records.brought() if folded.proposal]
    return proposal_for(brought, part.landing.changes, part, request.branch)


class ChangeComments:
    """One request's comments, by the settings and at the time of `part`."""

    def __init__(self, part: Part, forge: Forge, request: Thread, comments: Iterable[Comment]) -> None:
        self._part, self._forge, self._request = part, forge, request
        self._said = list(commands_in(comments))

    @cached_property
    def proposal(self) -> Proposal | None:
        return branch_proposal(self._part, self._request)

    def judged(self, lists: Lists) -> Judged:
        latest: dict[tuple[str, str], Confirmation] = {}
        flawed: list[tuple[bool, str]] = []
        for comment, command in self._said:
            if command.step is not Step.APPROVE:
                continue
            approver = approver_of(self._part.config, self._forge.target.name, comment.author)
            if flaw := self._flaw(comment, command, approver, lists):
                flawed.insert(0, (approver is not None, f"The comment by {_name(comment)} {flaw}."))
            elif approver:
                latest[approver, command.version] = self._word(comment, command, approver)
        # Approvers' newest come first, so that strangers cannot crowd them out.
        ranked = sorted(flawed, key=lambda pair: not pair[0])
        passed_over = list(dict.fromkeys(sentence for _, sentence in ranked))
        if veto := self._vetoed_proposal() or self._vetoed_request():
            return Judged([], [f"No comment can approve it, since {veto}.", *passed_over], barred=True)
        return Judged(list(latest.values()), passed_over)

    def _flaw(self, comment: Comment, command: Command, approver: str | None, lists: Lists) -> str:
        records = self._part.records
        if comment.author.bot:
            return "was written by a bot or through an app"
        if approver is None:
            login = one_line(f"{self._forge.target.name}:{comment.author.name.casefold()}", 100)
            return f"is no approver's: no entry in the base's config has the login {login}"
        if comment.edited:
            return "was edited since it was written, which others can do too"
        if command.version not in lists:
            of_text = self.proposal and command.version == self.proposal.content.hash
            return "approves a proposal's text, not this change" if of_text else "lacks the whole hash of this change"
        if not _reason(command) and (overrides := overrides_for(self.proposal, self._part)):
            return f"gives no reason, which it takes to go past {override_words(overrides)}"
        return staleness(timestamp(comment.at), records.rules, records.now)

    def _word(self, comment: Comment, command: Command, approver: str) -> Confirmation:
        return Confirmation(
            kind=ConfirmedBy.FORGE,
            person=approver,
            at=timestamp(comment.at),
            content_hash="",
            proof=proof_of(self._forge, self._request, comment),
            reason=_reason(command),
            change_hash=command.version,
            base=self._part.landing.base,
        )

    def _vetoed_proposal(self) -> str:
        """Taking a veto's file off the branch does not lift it."""
        marker, landing = posts.read_marker(self._request.body), self._part.landing
        uid = self.proposal.uid if self.proposal else marker and marker.uid
        if not uid:
            return ""
        held = landing.clone.ever_held(f"{self._part.log_folder}/{uid}", landing.head or "HEAD", since=[landing.base])
        ids = {path.rpartition("/")[2]: blob.id for path, blob in held if blob.is_file}
        files = {**dict(zip(ids, landing.clone.read(ids.values()), strict=True)), **self._part.records.merged.read(uid)}
        whole = fold_files(uid, files).proposal
        return f"proposal {whole.name} was vetoed" if whole and whole.did(Vetoed) else ""

    def _vetoed_request(self) -> str:
        """Whatever hash it quotes, and edited or not: neither a push nor a touch may lift it."""
        voters = Voters(self._forge)
        for comment, command in self._said:
            if command.step is Step.VETO and not comment.author.bot and voters.include(comment.author):
                return f"{_name(comment)} vetoed it on this request. If that no longer stands, they can delete it"
        return ""


def _name(comment: Comment) -> str:
    return one_line(comment.author.name, 100)


def _reason(command: Command) -> str:
    reason = posts.cut(command.reason.strip(), limits.TEXT_BYTES)
    return "" if reason.strip("`") == _PLACEHOLDER else reason

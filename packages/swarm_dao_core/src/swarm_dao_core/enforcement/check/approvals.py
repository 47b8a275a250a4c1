"""The approved changes that a branch brings, and whether each still counts.

Only a signature is proof. The entry around it is anyone's to copy, rewrite or delete, so what ends an approval is also
sought in every version of its proposal's folder that the base or the branch has held.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

import attrs

from swarm_dao_core.enforcement.grants import disbelief, is_future, needs_nobody, staleness
from swarm_dao_core.enforcement.trust import action_of
from swarm_dao_core.enforcement.watch import Watch
from swarm_dao_core.governance.ballot import Confirmation
from swarm_dao_core.governance.change import ChangedFile, ReviewResult, change_hash
from swarm_dao_core.governance.events import ENDINGS, ChangeApproved, Event, Reviewed
from swarm_dao_core.governance.guidance import ENDING_WORDS, standing
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Act, Proposal
from swarm_dao_core.record.entry import Entry, read_entry
from swarm_dao_core.record.fold import PROPOSAL_EVENTS, Folded

from .part import Part

_SPENT = "was spent when it reached the base: an approval counts only in the pull request that brings it"


class Approval(NamedTuple):
    """A change with the keys of those behind it, or none where the seats stand in.

    `lack` says why it does not count, worded to follow "that approval".
    """

    proposal: str | None
    files: tuple[ChangedFile, ...]
    hash: str
    keys: frozenset[str] = frozenset()
    words: tuple[Confirmation, ...] = ()
    lack: str = ""
    uid: str = ""


def brought_approvals(part: Part, watch: Watch) -> Iterator[Approval]:
    for folded in part.records.brought():
        if (proposal := folded.proposal) and proposal.did(ChangeApproved, Reviewed):
            folder = _Folder(part, folded, proposal, watch.noted_end(proposal.uid))
            yield from filter(None, (folder.by_people(), folder.by_seats()))


def omitted_end(part: Part, proposal: Proposal, watch: Watch) -> str:
    """How a proposal has ended, if the branch leaves that out of its log. No new approval of it would count."""
    folded = part.records.merged.verified(proposal.uid)
    return _Folder(part, folded, proposal, watch.noted_end(proposal.uid)).omitted_end(())


class _Folder:
    """One proposal's folder, as the change would leave it and as it has ever been."""

    def __init__(self, part: Part, folded: Folded, proposal: Proposal, noted_end: str) -> None:
        self._part, self._folded, self._proposal, self._noted_end = part, folded, proposal, noted_end
        self._records = part.records
        self._histories: dict[str, list[Entry[Event]]] = {}
        landing, kept = part.landing, {entry.hash for entry in folded.history.entries}
        pushed = self._ever_held(landing.head, since=[landing.base]) if landing.head else []
        self._dropped = [entry for entry in pushed if entry.hash not in kept]

    def by_people(self) -> Approval | None:
        """The newest approved change, with everyone whose word for it still counts."""
        acts = [(act, act.event) for act in self._proposal.acts if isinstance(act.event, ChangeApproved)]
        if not acts:
            return None
        believed = [(act, event) for act, event in acts if not self._doubt(event)]
        latest = max((event for _, event in believed or acts), key=lambda event: event.confirmation.at)
        found = Approval(self._proposal.name, latest.files, latest.confirmation.change_hash, uid=self._proposal.uid)
        if not believed:
            return found._replace(lack=self._doubt(latest))
        same = [(act, event.confirmation) for act, event in believed if event.confirmation.change_hash == found.hash]
        lacks = {word: self._lack(act, word) for act, word in sorted(same, key=lambda pair: pair[1].at)}
        words = tuple(word for word, lack in lacks.items() if not lack)
        # An unsigned word, which only a local check believes, has no key.
        keys = frozenset(self._part.config.approvers.get(word.person, word.person) for word in words)
        return found._replace(keys=keys, words=words or tuple(lacks), lack="" if words else [*lacks.values()][-1])

    def by_seats(self) -> Approval | None:
        """With full autonomy, the newest review if it passed. Nothing here is signed."""
        proposal, records = self._proposal, self._records
        act = next(reversed(proposal.did(Reviewed)), None)
        if not (act and isinstance(review := act.event, Reviewed) and needs_nobody(proposal, records.rules)):
            return None
        if (
            review.result is not ReviewResult.PASSED
            or review.checks_skipped
            or (proposal.control and proposal.control.blockers)
        ):
            return None
        past = self._past(review.base)
        spent = any(entry.at >= act.at and isinstance(it, Reviewed) for entry in past for it in entry.events)
        lack = self._end(act, act.at, past) or (_SPENT if spent else staleness(act.at, records.rules, records.now))
        files = tuple(file for file in review.files if self._part.protects(file.change))
        return Approval(
            proposal.name, files, change_hash(self._part.config.project_id, files), lack=lack, uid=proposal.uid
        )

    def _doubt(self, event: ChangeApproved) -> str:
        word = event.confirmation
        if word.change_hash != change_hash(self._part.config.project_id, event.files, event.findings):
            return "does not match the files that it lists, or is for another project"
        if is_future(word.at, self._records.now):
            return staleness(word.at, self._records.rules, self._records.now)
        return "" if self._records.trust(action_of(event), self._proposal.uid, word) else disbelief(word)

    def _lack(self, act: Act, word: Confirmation) -> str:
        records, past = self._records, self._past(word.base)
        if ended := self._end(act, word.at, past):
            return ended
        # A signature can be written in several ways, so it is known by what it says.
        said, held = attrs.evolve(word, proof=""), [event.confirmation for event in _approved(past)]
        if any(
            attrs.evolve(old, proof="") == said or (old.at > word.at and not is_future(old.at, records.now))
            for old in held
        ):
            return _SPENT
        newer = (it for it in _approved(self._dropped) if it.confirmation.at > word.at)
        if any(it.confirmation.change_hash != word.change_hash and not self._doubt(it) for it in newer):
            return "is not the newest: a later one was taken off the branch"
        return staleness(word.at, records.rules, records.now)

    def _end(self, act: Act, at: str, past: Collection[Entry[Event]]) -> str:
        """Executed work can be approved again after a veto or a rollback, by someone who saw that."""
        proposal = self._proposal
        if faults := self._folded.history.faults:
            return f"cannot be relied on: {min(faults, key=lambda fault: fault.incomplete).error().cause[:-1]}"
        ends = proposal.did(*ENDINGS)
        unseen = act.ends_seen < len(ends) or any(end.at > at for end in ends)
        if unseen or not proposal.allows(Step.APPROVE_CHANGE) or (ends and isinstance(act.event, Reviewed)):
            return f"has ended: its proposal is {standing(proposal)}"
        how = self.omitted_end(past)
        return how and f"has ended: its proposal is {how}"

    def omitted_end(self, past: Collection[Entry[Event]]) -> str:
        kept = {entry.hash for entry in self._folded.history.entries}
        noted = "" if self._proposal.did(*ENDINGS) else self._noted_end
        lost = (type(it) for entry in (*past, *self._dropped) if entry.hash not in kept for it in entry.events)
        how = next((ENDING_WORDS[kind] for kind in lost if kind in ENDING_WORDS), noted)
        return how and f"{how}, though this copy of the log omits it"

    def _past(self, seen_base: str) -> list[Entry[Event]]:
        """What the base holds, or has held since a commit that a signature names and so must be older than."""
        if seen_base not in self._histories:
            present = self._records.base.read(self._proposal.uid).items()
            self._histories[seen_base] = [
                *self._entries(present),
                *self._ever_held(self._part.landing.base, [seen_base]),
            ]
        return self._histories[seen_base]

    def _ever_held(self, tip: str, since: Collection[str]) -> list[Entry[Event]]:
        clone = self._part.landing.clone
        held = clone.ever_held(f"{self._part.log_folder}/{self._proposal.uid}", tip, since=since)
        files = [(path.rpartition("/")[2], blob.id) for path, blob in held if blob.is_file]
        texts = clone.read(blob for _, blob in files)
        return self._entries([(name, text) for (name, _), text in zip(files, texts, strict=True)])

    def _entries(self, files: Collection[tuple[str, bytes]]) -> list[Entry[Event]]:
        entries = []
        for name, data in files:
            with suppress(ValueError):  # nothing could have passed under a file that cannot be read
                entries.append(read_entry(self._proposal.uid, name, data, PROPOSAL_EVENTS))
        return [it for entry in entries for it in (entry, *entry.carried)]


def _approved(entries: Collection[Entry[Event]]) -> list[ChangeApproved]:
    return [event for entry in entries for event in entry.events if isinstance(event, ChangeApproved)]

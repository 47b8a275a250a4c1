"""For `sync`: recording the comments that approved a change, once it is on the default branch.

The record is history. No check believes it, so the same change needs a new approval to land again.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property

import attrs

from swarm_dao_core.diff import in_project
from swarm_dao_core.enforcement.check.approvals import brought_approvals
from swarm_dao_core.enforcement.check.cover import covers_of, matched
from swarm_dao_core.enforcement.check.landing import Landing
from swarm_dao_core.enforcement.check.matching import differing
from swarm_dao_core.enforcement.check.part import Part
from swarm_dao_core.enforcement.clone import Clone, Commit
from swarm_dao_core.enforcement.findings import unmended_ids
from swarm_dao_core.errors import InputError, RecordError, UnsupportedError
from swarm_dao_core.forge.commands import commands_in
from swarm_dao_core.forge.directory import MERGES_KEPT
from swarm_dao_core.forge.port import Comment, DeniedError, Merge, RejectedError, Thread
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Confirmation
from swarm_dao_core.governance.change import Override
from swarm_dao_core.governance.config import LOG_FOLDER
from swarm_dao_core.governance.from_change import content_of_change
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.operations.enforcement import parts
from swarm_dao_core.operations.enforcement.branch_proposal import overrides_for
from swarm_dao_core.paths import critical_reach
from swarm_dao_core.text import one_line, timestamp

from .change_comments import ChangeComments, Lists, branch_proposal, last_commit, lists_of
from .comments import approver_of, proof_start
from .mirror import Mirror, SyncStep

_LONGEST_REBASE = 100  # commits, as on GitHub


def default_checkout(dao: Context) -> Clone | None:
    """The clone, if it is on the whole of the default branch. Elsewhere it could lack a record, and make a second."""
    with suppress(UnsupportedError):
        clone = dao.project.clone()
        branch = clone.default_branch()
        if branch and branch.name == clone.current_branch() and branch.local == branch.tip:
            return clone
    return None


class LandedApprovals:
    """The requests that were merged lately. Git is asked first, so only a critical change's comments are read."""

    def __init__(self, mirror: Mirror, clone: Clone) -> None:
        self._mirror, self._clone = mirror, clone
        self._dao, self._forge, self._directory = mirror.dao, mirror.forge, mirror.directory
        self._since = timestamp(self._dao.host.now() - MERGES_KEPT)

    def record(self) -> None:
        for number, merge in sorted(self._directory.merged.items(), key=lambda pair: pair[1].at):
            start = proof_start(self._forge, "request", number)
            if number in self._directory.unapproved or any(proof.startswith(start) for proof in self._proofs):
                continue
            if (place := self._place_of(merge)) is None:  # not pulled yet, or merged into another branch
                continue
            if self._clone.resolve(f"{self._line[place].id}^") is None:  # a shallow clone cannot tell what it changed
                continue
            try:
                if self._settle(number, list(self._ranges(place, merge.at))):
                    self._directory.unapproved.add(number)
            except (DeniedError, RejectedError, InputError, RecordError) as error:
                self._say("failed", f"the approval of {self._forge.request_noun} {number} was not read. {error}")

    @cached_property
    def _proofs(self) -> set[str]:
        """From the log and not from the notes, since what a sync recorded may never have been committed."""
        recent = (row for row in self._mirror.rows if "hasChange" in row and row.get("updatedAt", "") >= self._since)
        proposals = filter(None, (ledger.read_folder(self._dao, row["uid"]).proposal for row in recent))
        return {event.confirmation.proof for it in proposals for event in it.happened(events.ChangeApproved)}

    @cached_property
    def _line(self) -> Sequence[Commit]:
        return self._clone.main_line("HEAD", (), after="", or_since=self._since)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {commit.id[:12]: place for place, commit in enumerate(self._line)}

    def _place_of(self, merge: Merge) -> int | None:
        """Where a forge names only the request's own last commit, the merge is the commit that has it as a parent."""
        clone, line, place = self._clone, self._line, self._places.get(merge.commit[:12])
        if place is not None or (tip := clone.resolve(merge.commit)) is None:
            return place
        place = bisect_left(line, x=True, key=lambda commit: clone.merge_base(commit.id, tip) == tip)
        return place if place < len(line) and clone.resolve(f"{line[place].id}^2") == tip else None

    @cached_property
    def _ends(self) -> set[int | None]:
        return {self._places.get(merge.commit[:12]) for merge in self._directory.merged.values()}

    def _ranges(self, place: int, at: datetime) -> Iterator[Part]:
        """The critical changes that may have been this request's, shortest first.

        A rebase lands as many commits, and no forge says where they begin. The quoted hash tells.
        """
        clone, end, critical = self._clone, self._line[place].id, False
        last = Landing(clone, f"{end}^", end, self._line[place].changes)
        if (config := parts.configs_of(last, f"{end[:12]}^").get(clone.prefix)) is None or not config.logins:
            return

        def part(landing: Landing) -> Part:
            trust = parts.on_this_machine(self._dao, config)
            return Part(landing, clone.prefix, config, read_config=settings.checked_config, trust=trust, now=at)

        for first in range(place, max(place - _LONGEST_REBASE, -1), -1):
            commit = self._line[first]
            start = self._line[first - 1].id if first else clone.resolve(f"{commit.id}^")
            is_merge = clone.resolve(f"{commit.id}^2") is not None
            if start is None or (first != place and (is_merge or first in self._ends)):
                return
            critical = critical or bool(part(last._replace(base=start, changes=commit.changes)).critical)
            if critical:
                yield part(Landing(clone, start, end, clone.changes(start, end)))
            if is_merge:
                return

    def _settle(self, number: int, ranges: list[Part]) -> bool:
        """Record what the request's comments approved. True if there is nothing, and never will be."""
        request = self._directory.request(number) if ranges else None
        if request is None or request.silent:
            return True
        config, merged_at = ranges[0].config, ranges[0].records.now
        # Some forges keep whole seconds. What was said after the merge let nothing land, and stopped nothing.
        said = [it for it in self._forge.comments(request) if it.at.replace(microsecond=0) <= merged_at]
        quoted = {
            command.version
            for comment, command in commands_in(said)
            if command.step is Step.APPROVE and approver_of(config, self._forge.target.name, comment.author)
        }
        if not quoted:
            return True
        tip = last_commit(ranges[0], request)
        fitting = [(part, lists) for part in ranges if quoted & (lists := _landed_lists(part, tip)).keys()]
        if not fitting:
            texts = {it.content.hash for part in ranges if (it := branch_proposal(part, request))}
            if tip or quoted <= texts or any(map(self._was_signed, ranges)):
                return True
            step = f"If the base had moved, fetch the request's last commit, {request.commit[:12]}, and sync again."
            self._say("skipped", f"no approver's comment quotes the hash of what landed. {step}", request)
            return False
        part, lists = next((pair for pair in fitting if branch_proposal(pair[0], request)), fitting[0])
        return not self._keep(part, lists, request, said)

    def _was_signed(self, part: Part) -> bool:
        covers = covers_of(part, matched(part, brought_approvals(part, self._dao.project.watch)))
        return bool(covers) and not any(cover.lack for cover in covers.values())

    def _keep(self, part: Part, lists: Lists, request: Thread, said: list[Comment]) -> bool:
        comments = ChangeComments(part, self._forge, request, said)
        words, found = comments.judged(lists).words, comments.proposal
        if not words:
            return False
        overrides = overrides_for(found, part)
        found = found and ledger.read_folder(self._dao, found.uid).proposal
        own = found if found and found.allows(Step.APPROVE_CHANGE) and not found.ending else None
        if not self._mirror.dry_run:
            first = [] if own else [self._proposed(part, words[0].reason, found)]
            first = self._dao.masked(first, "the proposal")  # before its hash is taken
            content = own.content if own else first[0].content
            approved = [_approved(word, part, lists, content.hash, overrides) for word in words]
            if own:
                own = ledger.change(self._dao, own.uid, lambda _latest: approved, by=words[0].person)
            else:
                own = ledger.begin(self._dao, [*first, *approved], by=one_line(request.author.name, 100))
        for word in words:
            detail = f"{word.person}'s approval of the change that landed{', an override' * bool(overrides)}"
            self._say("recorded", detail, request, own.name if own else "")
        return True

    def _proposed(self, part: Part, reason: str, ended: Proposal | None) -> events.Proposed:
        clone, landing = self._clone, part.landing
        paths = (in_project(clone, change.path) for change in landing.changes)
        outside = [path for path in paths if not path.startswith(f"{LOG_FOLDER}/")]
        content = content_of_change(
            outside or [it.name for it in part.critical.values()],
            clone.messages(landing.base, landing.head or ""),
            reason,
        )
        return events.Proposed(
            number=self._dao.store.next_number(),
            content=attrs.evolve(content, supersedes=ended.uid if ended else None),
            critical=critical_reach(content.affected_paths, part.config.all_critical_paths),
            from_change=True,
        )

    def _say(self, action: str, detail: str, request: Thread | None = None, proposal: str = "") -> None:
        self._mirror.changes.append(SyncStep(proposal, action, one_line(detail, 600), request.url if request else ""))


def _landed_lists(part: Part, tip: str | None) -> Lists:
    lists = lists_of(part, tip)
    return {name: files for name, files in lists.items() if next(differing(files, part.landing), None) is None}


def _approved(
    word: Confirmation, part: Part, lists: Lists, content_hash: str, overrides: tuple[Override, ...]
) -> events.ChangeApproved:
    confirmation = attrs.evolve(word, content_hash=content_hash)
    return events.ChangeApproved(
        files=lists[word.change_hash],
        confirmation=confirmation,
        findings=unmended_ids(part.findings),
        overrides=overrides,
    )

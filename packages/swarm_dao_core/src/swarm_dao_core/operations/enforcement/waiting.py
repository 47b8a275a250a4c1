"""A change that waits for a person, and what they are shown of it."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import Any

import attrs

from swarm_dao_core.advice import Reply, advise, command, option, sentences
from swarm_dao_core.codec import to_json
from swarm_dao_core.diff import SUBMODULE, Change
from swarm_dao_core.enforcement.check.approvals import Approval, brought_approvals, omitted_end
from swarm_dao_core.enforcement.check.cover import Cover, covers_of, matched
from swarm_dao_core.enforcement.check.landing import landing_of
from swarm_dao_core.enforcement.clone import Clone
from swarm_dao_core.enforcement.findings import Against, findings_against, unmended_ids
from swarm_dao_core.enforcement.landed import landings
from swarm_dao_core.enforcement.owners import missing
from swarm_dao_core.governance.change import ChangedFile, Override, change_hash
from swarm_dao_core.governance.config import Config, in_a_log
from swarm_dao_core.governance.events import Reviewed
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Outcome
from swarm_dao_core.markdown import code, document, inline
from swarm_dao_core.operations import ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.text import bullets, count
from swarm_dao_core.views.change import Shown
from swarm_dao_core.views.findings import finding_json, findings_markdown
from swarm_dao_core.views.verdict import override_words, synthesis

from . import parts
from .branch_proposal import overrides_for, proposal_for
from .place import Place, on_branch, place_of, shipped_branch, unsaved_proposals
from .signed_diff import SignedDiff


class Waiting:
    """The critical files of a change, with its proposal if it has one. `dao` has the log as that branch knows it."""

    def __init__(
        self, dao: Context, clone: Clone, place: Place, ref: Ref | None = None, *, with_unsaved: bool = True
    ) -> None:
        self.place, self.clone, self._local, self._ref = place, clone, dao, ref
        self._with_unsaved = with_unsaved
        self.part = parts.own_part(dao, landing_of(clone, place.base, place.head), place.base_name)

    @cached_property
    def dao(self) -> Context:
        return on_branch(self._local, self.part)

    @cached_property
    def brought(self) -> list[Proposal]:
        """The proposals whose logs the branch adds to, or will once this checkout's record is committed."""
        uids = [folded.history.stream for folded in self.part.records.brought()]
        unsaved = unsaved_proposals(self._local, self.part) if self._with_unsaved else []
        uids += [it.uid for it in unsaved if self.place.checked_out or self._was_reviewed(it)]
        return list(filter(None, (ledger.read_folder(self.dao, uid).proposal for uid in dict.fromkeys(uids))))

    def _was_reviewed(self, proposal: Proposal) -> bool:
        """Whether this change was, from a checkout of another branch."""
        ours = {(it.path, it.after) for it in self.part.landing.changes}
        return any(
            review.files and all((file.path, file.change.after) in ours for file in review.files)
            for review in proposal.happened(Reviewed)[-1:]
        )

    @cached_property
    def found(self) -> Proposal | None:
        """The proposal that was named, or else the branch's, even if that has been rejected."""
        if self._ref is not None:
            return ledger.show(self.dao, self._ref)
        candidates = [it for it in self.brought if not self._is_done(it)]
        return proposal_for(candidates, self.part.landing.changes, self.part, self.place.head_name)

    def _is_done(self, proposal: Proposal) -> bool:
        """Whether the base already has its work. A late file of its record may still ride along with other work."""
        return not proposal.ending and bool(landings(self.clone, self.place.base, [proposal]))

    @cached_property
    def hidden_end(self) -> str:
        """A sentence, if that proposal has ended and its log here does not say so."""
        how = self.found and omitted_end(self.part, self.found, self._local.project.watch)
        return f"Proposal {self.found.name} is {how}." if self.found and how else ""

    @property
    def proposal(self) -> Proposal | None:
        """None if approving would open one."""
        is_open = self.found and self.found.allows(Step.APPROVE_CHANGE) and not self.hidden_end
        return self.found if is_open or self._ref is not None else None

    @cached_property
    def held(self) -> Proposal | None:
        """With no critical file to approve, a proposal may still wait for a person."""
        near = () if self.has_work else [self.found] if self._ref is not None else self.brought
        return next((it for it in near if it and it.outcome is Outcome.HELD and it.allows(Step.APPROVE)), None)

    @property
    def is_named(self) -> bool:
        return self._ref is not None

    @cached_property
    def config(self) -> Config:
        """Whose keys count: the base's approvers or, until it has any, those here."""
        base, local = self.part.config, settings.config(self._local)
        return base if base.approvers else attrs.evolve(base, approvers=local.approvers, project_id=local.project_id)

    @cached_property
    def _approvals(self) -> list[Approval]:
        return list(brought_approvals(self.part, self._local.project.watch))

    @cached_property
    def _matched(self) -> list[Approval]:
        return matched(self.part, self._approvals)

    @cached_property
    def covers(self) -> dict[str, Cover]:
        return covers_of(self.part, self._matched)

    @property
    def needs(self) -> list[str]:
        """The approvals that it still waits for, in words."""
        return list(dict.fromkeys(need for cover in self.covers.values() if cover.lack for need in cover.needs))

    @property
    def signers(self) -> set[str]:
        """Those whose approval of it counts."""
        return {word.person for it in self._matched if not it.lack for word in it.words}

    def needs_after(self, key: str) -> list[str]:
        keys = {key}.union(*(it.keys for it in self._matched if not it.lack and it.hash == self.change_hash))
        protections = {it.protection for it in self.part.critical.values()}
        return sorted({need for protection in protections for need in missing(protection, self.config, keys)})

    @cached_property
    def files(self) -> tuple[ChangedFile, ...]:
        """A second approver signs the list that the first did, while that still gives exactly what would land."""
        critical = self.part.critical.keys()
        whole = (it for it in self._matched if it.words and not it.lack and critical <= {f.path for f in it.files})
        return next((it.files for it in whole if self._can_show(it.files)), self.part.files)

    def _moved(self, files: Collection[ChangedFile]) -> list[Change]:
        """The listed changes that the base has altered since."""
        now = set(self.part.files)
        return [file.change for file in files if file not in now]

    def _can_show(self, files: Collection[ChangedFile]) -> bool:
        sides = (blob for change in self._moved(files) for blob in (change.before, change.after))
        blobs = [blob.id for blob in sides if blob and blob.mode != SUBMODULE]
        return not blobs or self.clone.has(blobs)

    @cached_property
    def change_hash(self) -> str:
        return change_hash(self.config.project_id, self.files, unmended_ids(self.findings))

    @cached_property
    def findings(self) -> list[Against]:
        near = {it.uid: it for it in (*self.brought, *filter(None, [self.found]))}
        linked = (ledger.with_predecessors(self.dao, it) for it in near.values())
        changes = [it for it in self.part.landing.changes if not in_a_log(it.path)]
        return findings_against(linked, changes, self.part.records.trust)

    @property
    def blocking(self) -> list[str]:
        """The ids of the findings that an approval must waive."""
        return [it.finding.id for it in self.findings if it.finding.blocks]

    @property
    def has_work(self) -> bool:
        """Whether there is anything to sign."""
        return bool(self.files or self.blocking)

    @cached_property
    def overrides(self) -> tuple[Override, ...]:
        past = overrides_for(self.proposal, self.part) if self.files else ()
        return (*past, Override.FINDING) if self.blocking else past

    @cached_property
    def earlier(self) -> Approval | None:
        """This proposal's approval of some other version of the change."""
        own = (it for it in self._approvals if self.found and it.uid == self.found.uid and it.words)
        return next((it for it in own if it.hash != self.change_hash), None)

    def diff(self, *, whole: bool = False) -> Shown:
        """After an earlier approval, what has changed since comes first. What it settled is left out unless `whole`."""
        diff = SignedDiff(self.part, self.place.base_name, self._local.project.masker())
        return diff.shown(self.earlier, self._moved(self.files), whole=whole)

    def left_out(self) -> list[str]:
        """The critical files of a checkout that are not as the change has them."""
        edited = [path for path in self.clone.unstaged() if self.part.protects(Change(path, None, None))]
        return [
            it.path
            for it in self.clone.changes(self.place.head, self.clone.next_commit(working=edited))
            if self.part.protects(it)
        ]

    @property
    def heading(self) -> str:
        where = "what is staged" if self.place.base_name == "HEAD" else self.place.head_name
        files = f"{count(len(self.part.critical), 'critical file')} of {len(self.part.landing.changes):,}"
        return f"{files} in {where}, against {self.place.base_name}"

    def details(self, diff: Shown) -> str:
        """All but the diff, as Markdown."""
        about = synthesis(told, with_findings=False) if (told := self.held or self.found) else ""
        lead = document(f"**{inline(self.heading)}**", findings_markdown([it.finding for it in self.findings]))
        if not self.has_work:
            return document(lead, about)
        facts = [f"Change hash: {self.change_hash}", *["Findings: none on record."] * (not self.findings)]
        needs = [*self.needs, *["a waiver of what blocks it"] * bool(self.blocking)]
        facts += [f"Needs: {inline(' and '.join(needs))}."] if needs else ["It has every approval that it needs."]
        facts += [f"Override: approving goes past {override_words(self.overrides)}."] if self.overrides else []
        facts += [f"Masked in the diff: {code(diff.masked)}."] if diff.masked else []
        facts += [f"Binary, so not shown: {code(diff.binary)}."] if diff.binary else []
        opens = "" if self.proposal else f"Approving opens a {'successor' if self.found else 'proposal for it'}."
        return document(
            lead, "**This approval**" * bool(self.findings), bullets(facts), about, inline(self.hidden_end), opens
        )

    def refs(self) -> dict[str, str | None]:
        """The options by which a command finds this change again."""
        place, default = self.place, self.clone.default_branch()
        usual = place.base_name == "HEAD" or (default and default.tip == place.base)
        head = None if place.checked_out else place.branch.ref if place.branch else "BRANCH"
        return {"head": head, "base": None if usual else place.base_name}

    @property
    def approve_command(self) -> str:
        """The command that approves exactly this."""
        branch, named = self.place.branch, self.held or (self.proposal if self.is_named else None)
        head, base = self.refs().values()
        return command(
            "approve",
            *([named.name] if named else filter(None, [head])),
            head=head if named else None,
            base=base,
            expect=self.change_hash if self.has_work else None,
            waive=self.blocking,
            reason="TEXT" if self.overrides or (self.held and self.held.missed_quorum) else None,
            push=bool(head and branch and branch.tip != branch.local),
        )

    @property
    def next_step(self) -> str:
        if self.needs or self.held or self.blocking:
            return advise("If it is right, an approver runs {}.", self.approve_command)
        if self.files:
            return "Merge it."
        if self.place.base_name == "HEAD":
            return sentences("Nothing that is staged needs an approval.", self.other_base)
        return "It needs no approval."

    @property
    def other_base(self) -> str:
        """With no branch to go by, commits are not part of the change."""
        named = advise("For commits, name what they will be merged into, with {} REF.", option("base"))
        return named if self.place.base_name == "HEAD" else ""

    def report(self, *, whole: bool = False) -> Reply:
        """As Markdown."""
        diff = self.diff(whole=whole)
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", diff.text)), default=0))
        return Reply(document(self.details(diff), diff.text and f"{fence}diff\n{diff.text}\n{fence}"), self.next_step)

    def json(self, *, whole: bool = False) -> dict[str, Any]:
        diff, proposal = self.diff(whole=whole), self.proposal
        return {
            "changeHash": self.change_hash if self.has_work else None,
            "files": to_json(list(self.files)),
            "base": self.place.base,
            "branch": self.place.branch.name if self.place.branch else None,
            "proposal": proposal and proposal.name,
            "uid": proposal and proposal.uid,
            "needs": self.needs,
            "overrides": list(self.overrides),
            "findings": [finding_json(it.finding) for it in self.findings],
            "diff": diff.text,
            "masked": diff.masked,
            "binary": diff.binary,
            "nextStep": self.next_step,
        }


def waiting_change(
    dao: Context, ref: Ref | None = None, *, base: str | None = None, head: str | None = None, committed: bool = False
) -> Waiting:
    """The change of a proposal or a branch, or else of the checkout. With `committed`, the index plays no part."""
    clone = dao.project.clone()
    if ref is not None and head is None:
        proposal = None if ledger.names_a_branch(dao, ref) else ledger.show(dao, ref)
        head, ref = (shipped_branch(clone, proposal), proposal.uid) if proposal else (str(ref), None)
    return Waiting(dao, clone, place_of(clone, base, head, uncommitted=None if committed else ()), ref)

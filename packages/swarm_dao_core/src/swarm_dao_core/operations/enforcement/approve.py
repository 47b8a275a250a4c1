"""Approving a change: a person signs its critical files, and that is written on the branch that it belongs to."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import attrs

from swarm_dao_core.advice import Reply, advise, command, option, sentences
from swarm_dao_core.diff import in_project
from swarm_dao_core.enforcement.check.log_changes import is_lost_record
from swarm_dao_core.enforcement.findings import unmended_ids
from swarm_dao_core.enforcement.trust import APPROVE_CHANGE
from swarm_dao_core.errors import InputError, NotFoundError, RefusedError, UnsupportedError
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Confirmation, ConfirmedBy
from swarm_dao_core.governance.change import Override
from swarm_dao_core.governance.config import LOG_FOLDER
from swarm_dao_core.governance.from_change import content_of_change
from swarm_dao_core.governance.guidance import next_step, require
from swarm_dao_core.governance.lifecycle import Step
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Outcome
from swarm_dao_core.markdown import inline
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.operations.decisions import gates, propose, vote_approve_veto
from swarm_dao_core.operations.drafts import one_file
from swarm_dao_core.paths import covers
from swarm_dao_core.text import checked_text, count, listing, one_line
from swarm_dao_core.views.proposal_json import proposal_json
from swarm_dao_core.views.verdict import gist, override_words

from .branch_record import record_files, require_writable, write_record
from .waiting import Waiting, waiting_change


class ApprovedChange(NamedTuple):
    """`proposal` is None if the change needed no approval, and only lost records were put back."""

    proposal: Proposal | None
    change_hash: str | None
    summary: str
    next_step: str
    commit: str | None = None
    needs: Sequence[str] = ()

    def report(self) -> Reply:
        return Reply(inline(self.summary), self.next_step)

    def json(self) -> dict[str, Any]:
        own = {"changeHash": self.change_hash, "commit": self.commit, "needs": self.needs, "nextStep": self.next_step}
        return (proposal_json(self.proposal) if self.proposal else {}) | own


def means_a_change(dao: Context, ref: Ref) -> bool:
    """For `approve` with no option that tells: a branch does, and so does a proposal whose change a person can see."""
    if ledger.names_a_branch(dao, ref):
        return True
    proposal = ledger.show(dao, ref)
    if dao.host.attended() and not proposal.content.amendment_payload and proposal.allows(Step.APPROVE_CHANGE):
        with suppress(UnsupportedError, InputError, NotFoundError):  # no repository, or no commit yet
            change = waiting_change(dao, proposal.uid)
            unapproved = (change.part.critical[path].name for path, cover in change.covers.items() if cover.lack)
            return bool(change.blocking) or any(covers(proposal.content.affected_paths, name) for name in unapproved)
    return False


def approve_change(
    dao: Context,
    ref: Ref | None = None,
    *,
    base: str | None = None,
    head: str | None = None,
    expect: str | None = None,
    reason: str = "",
    waive: Sequence[str] = (),
    push: bool = False,
    whole: bool = False,
) -> ApprovedChange:
    """Have a person approve the critical files of a proposal's change, a branch, or else the checkout's index.

    Unless the host shows them the diff, `expect` must be the hash that `preview_change` gave.
    """
    change = waiting_change(dao, ref, base=base, head=head, committed=push)
    return approve_waiting(dao, change, expect=expect, reason=reason, waive=waive, push=push, whole=whole)


@one_file
def approve_waiting(
    dao: Context,
    change: Waiting,
    *,
    expect: str | None = None,
    reason: str = "",
    waive: Sequence[str] = (),
    push: bool = False,
    whole: bool = False,
) -> ApprovedChange:
    why, lost = checked_text("The reason", reason), _lost_records(change)
    waivers = _waivers(change, waive)
    _note_unstaged(dao, change)
    if change.held and not lost and expect is None:
        return _approve_held(dao, change, change.held, why, push=push)
    if not change.has_work and not lost:
        first = "Commit the change first, since only commits are pushed." if push else "Stage the change first."
        step = sentences(first, change.other_base) if change.place.checked_out else "It can be merged as it is."
        raise RefusedError(f"There is nothing to approve: {change.heading}.", step)
    require_writable(dao, change, push=push)
    restored = f"Put back {count(len(lost), 'log file')} that the change removed." * bool(lost)
    if not change.has_work:
        commit, step = write_record(dao, change, lost, "docs(dao): put back the record\n", push=push)
        return ApprovedChange(None, None, f"No file is critical. {restored}", step, commit)

    _require_approvable(dao, change, expect, why, waivers)
    seen = change.proposal or open_for(change.dao, change, why)
    clears = seen.outcome is Outcome.HELD and seen.allows(Step.APPROVE)
    word = _ask(change, seen, why, waivers, clears=clears, whole=whole)
    approved = events.ChangeApproved(
        files=change.files,
        confirmation=word,
        findings=unmended_ids(change.findings),
        overrides=change.overrides,
        with_proposal=clears,
    )
    said: list[events.Event] = [events.Approved(confirmation=word), approved] if clears else [approved]
    proposal = ledger.change(change.dao, seen.uid, lambda _latest: said, by=word.person)
    message = f"docs(dao): approve the change of proposal {proposal.name}\n\nChange: {change.change_hash}\n"
    if clears and change.place.checked_out:
        proposal = gates.control(change.dao, proposal.uid, with_dry_run=True)
    commit, step = write_record(dao, change, {**lost, **record_files(change.dao, proposal)}, message, push=push)

    summary = f"{word.person} approved {change.heading}, under proposal {proposal.name} ({word.kind})."
    override = f"It is an override, past {override_words(change.overrides)}." * bool(change.overrides)
    key = change.config.approvers.get(word.person, "") if word.kind is ConfirmedBy.SIGNED else ""
    needs = change.needs_after(key) if change.config.approvers else []
    if needs:
        unsigned = "This one is not signed, so only the commit hook takes it." * (not key)
        step = sentences(step, unsigned, f"It still needs the approval of {' and '.join(needs)}.")
    return ApprovedChange(proposal, change.change_hash, sentences(summary, override, restored), step, commit, needs)


def _approve_held(dao: Context, change: Waiting, held: Proposal, reason: str, *, push: bool) -> ApprovedChange:
    """Approve a proposal on its branch, so that work can begin."""
    if not (change.is_named or dao.host.attended()):
        cause = "No file is critical, and away from a terminal a proposal is approved only by name."
        raise RefusedError(cause, change.next_step)
    require_writable(dao, change, push=push)
    proposal = vote_approve_veto.approve(change.dao, held.uid, reason=reason)
    message, word = f"docs(dao): approve proposal {proposal.name}\n", proposal.approvals[-1]
    commit, step = write_record(dao, change, record_files(change.dao, proposal), message, push=push)
    summary = f"{word.person} approved proposal {proposal.name} ({word.kind}). No file is critical yet."
    if proposal.control and proposal.control.blockers:
        summary, step = f"{summary} It failed its gates, so work cannot begin.", sentences(step, next_step(proposal))
    return ApprovedChange(proposal, None, summary, step, commit)


def open_for(dao: Context, change: Waiting, reason: str = "") -> Proposal:
    """A proposal for a change that has none, or whose own has been rejected."""
    place = change.place
    messages = change.clone.messages(place.base, place.branch.tip if place.branch else place.head)
    content = content_of_change(changed_paths(change), messages, reason)
    content = attrs.evolve(content, supersedes=change.found.uid if change.found else None)
    return propose.open_proposal(dao, content, dao.host.user(), from_change=True)


def changed_paths(change: Waiting) -> list[str]:
    """From the project's root, without the log."""
    paths = (in_project(change.clone, it.path) for it in change.part.landing.changes)
    return [
        path
        for path in paths
        if not path.startswith(f"{LOG_FOLDER}/") or change.clone.prefix + path in change.part.critical
    ]


def _waivers(change: Waiting, given: Sequence[str]) -> tuple[str, ...]:
    """Each may be several, with commas between. One that a first approver has waived may be named again."""
    names = tuple(dict.fromkeys(name for text in given for name in text.casefold().replace(",", " ").split()))
    unmended = unmended_ids(change.findings)
    for name in names:
        if name not in unmended:
            step = f"It has {listing(unmended, 20)}." if unmended else advise("Leave out {}.", option("waive"))
            raise InputError(f'There is no open finding "{one_line(name, 60)}".', step)
    return names


def _require_approvable(dao: Context, change: Waiting, expect: str | None, reason: str, waivers: Sequence[str]) -> None:
    if change.proposal:
        require(ledger.show(change.dao, change.proposal.uid), Step.APPROVE_CHANGE)
        if change.hidden_end:
            raise RefusedError(change.hidden_end, "Name its branch instead, which opens a successor.")
    for obstacle in change.part.obstacles(change.place.base_name):
        raise RefusedError(obstacle.cause, obstacle.next_step)
    cause: str
    look = advise("See it with {}, which gives the hash.", option("dry-run"))
    if expect is not None and expect.strip().casefold() != change.change_hash:
        raise RefusedError(f"The change is not the one whose whole hash was given: {change.heading}.", look)
    if expect is None and not dao.host.attended():
        cause = advise("Away from a terminal, a change is approved only with {} HASH.", option("expect"))
        raise RefusedError(cause, look)
    for finding in (it.finding for it in change.findings if it.finding.blocks and it.finding.id not in waivers):
        again = command("review", **change.refs())
        step = advise("Mend it and run {}, or go past it: {}.", again, change.approve_command)
        raise RefusedError(f"The finding {finding.id} is open. {one_line(str(finding), 400)}", step)
    if change.overrides and not reason:
        cause = f"Approving this goes past {override_words(change.overrides)}, so it needs a reason."
        step = advise("Give it with {} TEXT.", option("reason"))
        if Override.UNREVIEWED in change.overrides:
            step = advise("{} Or first have it pass {}.", step, command("review", **change.refs()))
        raise InputError(cause, step)


def _ask(
    change: Waiting, proposal: Proposal, reason: str, waivers: tuple[str, ...], *, clears: bool, whole: bool
) -> Confirmation:
    diff = change.diff(whole=whole)
    question = f"Approve {change.heading}{f', and clear the holds of proposal {proposal.name}' * clears}?"
    short = [
        f"Change {change.change_hash[:12]}: {listing(change.part.critical)}",
        *[f"Reason: {reason}"] * bool(reason),
        *[f"Waives: {listing(waivers, 20)}"] * bool(waivers),
    ]
    word = vote_approve_veto.ask_person(
        change.dao,
        proposal,
        "approve" if clears else APPROVE_CHANGE,
        question,
        change.details(diff),
        "\n".join([*short, *gist(proposal)]),
        diff=diff.text,
        reason=reason,
        change_hash=change.change_hash,
        base=change.place.base,
        config=change.config,
        waivers=waivers,
    )
    if word is None:
        raise vote_approve_veto.nobody_to_ask(change.approve_command)
    return word


def _lost_records(change: Waiting) -> Mapping[str, bytes]:
    """What a plain revert took out of the log."""
    lost = {
        it.path: it.before.id for it in change.part.log_changes if it.before and is_lost_record(it, change.part.records)
    }
    return dict(zip(lost, change.clone.read(lost.values()), strict=True))


def _note_unstaged(dao: Context, change: Waiting) -> None:
    if change.place.checked_out and (left := change.left_out()):
        dao.note(f"These critical files have edits that are not part of this: {listing(left)}.")

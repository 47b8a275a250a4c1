"""Judging one unmerged branch for the inbox, and noting what the verdict rests on."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from swarm_dao_core.enforcement.clone import Branch, Clone
from swarm_dao_core.enforcement.grants import CLOCK_SLACK, moment
from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.ballot import Confirmation, ConfirmedBy
from swarm_dao_core.governance.events import ChangeApproved, Reviewed
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.vocabulary import Outcome
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.context import Context
from swarm_dao_core.record.entry import UID
from swarm_dao_core.text import count, listing, one_line

from .place import Place
from .waiting import Waiting
from .waiting_items import Item, Verdict, folder_stamp, reach_of


def judge_branch(dao: Context, clone: Clone, base: Branch, branch: Branch) -> tuple[Branch, Verdict]:
    """A verdict that must not be remembered lasts no time at all."""
    now = dao.host.now().timestamp()
    verdict = Verdict(items=[], reach=[], plain=True, folders={}, numbers=[], since=now, until=None)
    if (fork := clone.merge_base(base.tip, branch.tip)) is None:  # such as a site's pages
        if clone.is_shallow():
            raise InputError(f"This clone is too shallow to judge {branch.ref}.", "Run `git fetch --unshallow`.")
        return branch, verdict
    place = Place(base.tip, base.ref, branch.tip, branch, checked_out=False)
    try:
        _judge(dao, Waiting(dao, clone, place, with_unsaved=False), fork, verdict)
    except InputError as error:
        dao.note(f"{branch.ref} cannot be judged. {error.cause}")
        verdict["items"], verdict["until"] = [], now
    return branch, verdict


def _judge(dao: Context, change: Waiting, fork: str, verdict: Verdict) -> None:
    records, landing, now = change.part.records, change.part.landing, verdict["since"]
    # Before they are read, so that a write meanwhile is noticed next time.
    verdict["folders"] = {uid: folder_stamp(dao, uid) for uid in records.added if UID.fullmatch(uid)}
    trust, heard = records.trust, list[Confirmation]()

    def overheard(action: str, uid: str, word: Confirmation) -> bool:
        heard.append(word)
        return trust(action, uid, word)

    records.trust = overheard
    verdict["items"] = list(_items(change))
    verdict["folders"] = {uid: folder_stamp(dao, uid) for uid in _superseded(change)} | verdict["folders"]
    named = {item["uid"] for item in verdict["items"]}
    verdict["numbers"] = [(it.number, list(dao.store.numbered(it.number))) for it in change.brought if it.uid in named]
    own = landing.changes if fork == landing.base else change.clone.changes(fork, change.place.head)
    verdict["plain"] = not landing.conflicts and list(own) == list(landing.changes)
    verdict["reach"] = sorted(reach_of([*own, *landing.changes]) | landing.conflicts)
    # A comment can be deleted, and a missing blob fetched, with no sign here.
    if any(word.kind is ConfirmedBy.FORGE for word in heard) or _lacks_a_blob(change):
        verdict["until"] = now
    else:
        verdict["until"] = min((at for it in _turning_points(change) if (at := it.timestamp()) > now), default=None)


def _items(change: Waiting) -> Iterator[Item]:
    place = change.place
    # One that conflicts waits for its author.
    if (change.needs or change.blocking) and next(change.part.obstacles(place.base_name), None) is None:
        proposal = change.proposal
        files = f"{count(len(change.part.critical), 'critical file')}, for {' and '.join(change.needs)}"
        waiver = f"{count(len(change.blocking), 'blocking finding')}, for a mend or a waiver"
        yield {
            "kind": "change",
            "proposal": proposal.name if proposal else None,
            "uid": proposal.uid if proposal else None,
            "title": proposal.content.title if proposal else _first_subject(change),
            "waits": "; ".join([files] * bool(change.needs) + [waiver] * bool(change.blocking)),
            "approvers": _able(change) if change.config.approvers else None,
        }
    for proposal in change.brought:
        if proposal.outcome is Outcome.HELD:
            yield {
                "kind": "proposal",
                "proposal": proposal.name,
                "uid": proposal.uid,
                "title": proposal.content.title,
                "waits": f"held: {listing(proposal.holds)}",
                "approvers": None,
            }


def _first_subject(change: Waiting) -> str:
    messages = change.clone.messages(change.place.base, change.place.head)
    return one_line(next(iter(messages), "").partition("\n")[0], 100)


def _able(change: Waiting) -> dict[str, str]:
    """Any approver can waive, but only some may count for a path that has owners."""
    approvers, without = change.config.approvers, change.needs_after("")
    return {name: key for name, key in approvers.items() if not change.needs or change.needs_after(key) != without}


def _superseded(change: Waiting) -> Iterator[str]:
    for brought in change.brought:
        proposal: Proposal | None = ledger.with_predecessors(change.dao, brought)
        while proposal and UID.fullmatch(uid := proposal.content.supersedes or ""):
            yield uid
            proposal = proposal.predecessor


def _listings(change: Waiting) -> Sequence[ChangeApproved | Reviewed]:
    acts = (act for proposal in change.brought for act in proposal.acts)
    return [act.event for act in acts if isinstance(act.event, ChangeApproved | Reviewed)]


def _lacks_a_blob(change: Waiting) -> bool:
    """Of those that a merge with the base's own edits would need."""
    critical = change.part.critical
    listed = (file.change for event in _listings(change) for file in event.files if file.path in critical)
    moved = (it for it in listed if it.before != critical[it.path].change.before) if change.needs else ()
    blobs = [blob.id for it in moved for blob in (it.before, it.after) if blob and blob.is_file]
    return bool(blobs) and not change.clone.has(blobs)


def _turning_points(change: Waiting) -> Iterator[datetime]:
    """When an approval, or a review that stands in for one, begins to count and when it lapses."""
    times = [act.at for proposal in change.brought for act in proposal.did(Reviewed)]
    times += [it.confirmation.at for it in _listings(change) if isinstance(it, ChangeApproved)]
    for at in map(moment, times if change.part.critical else ()):
        for step in (-CLOCK_SLACK, timedelta(days=min(change.part.records.rules.grant_days, 36_500))):
            if datetime.min.year < at.year < datetime.max.year - 100:  # noqa: DTZ901 - a forged date may be any
                yield at + step

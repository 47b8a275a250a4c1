"""Publishing, finding and claiming signals. Each is returned as JSON, with its intensity at this moment."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from swarm_dao_core import limits
from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import BlockedError, DaoError, InputError, RefusedError
from swarm_dao_core.governance.vocabulary import ProposalType, Status
from swarm_dao_core.panel.routing import AUDITING, IMPLEMENTING, REFACTORING
from swarm_dao_core.record.summary import Query, Summary
from swarm_dao_core.signals.metrics import PUBLISH
from swarm_dao_core.signals.signal import (
    DEFAULT_LEASE,
    DEFAULT_RATE,
    FADED,
    STRONGEST,
    Claim,
    Signal,
    SignalRow,
    Wanted,
    new_claim,
    new_signal,
    require_free,
)
from swarm_dao_core.text import checked_line

from . import landed
from .context import Context
from .metrics import log_event

if TYPE_CHECKING:
    from swarm_dao_core.governance.proposal import Proposal

_SHIP_LEASE = 90
_WAITING = (Status.APPROVED, Status.CONTROLLED)
_WORK, _EDIT = "proposal-", "edit-"
_WORK_STANCES = {ProposalType.SECURITY_CHANGE.value: AUDITING, ProposalType.TECHNICAL_CHANGE.value: REFACTORING}
_EDIT_STRENGTH, _IDLE_STRENGTH, _IDLE_RATE = 0.45, 0.35, 0.001


def publish_signal(
    dao: Context,
    stance: str,
    *,
    intensity: float = 1.0,
    decay_rate: float = DEFAULT_RATE,
    payload: Mapping[str, Any] | None = None,
    kind: str = "signal",
    signal_id: str | None = None,
) -> SignalRow:
    """Leave a signal. Giving the id of an earlier one replaces it and restarts its clock."""
    now, name = dao.milliseconds(), dao.host.new_uid() if signal_id is None else signal_id
    if name.startswith(_WORK):
        raise InputError(f'Ids that start with "{_WORK}" are kept for approved work.', "Choose another.")
    content = {} if payload is None else payload
    signal = new_signal(name, stance, now, intensity=intensity, decay_rate=decay_rate, kind=kind, payload=content)
    return dao.project.signals().publish(signal).as_json(now)


def signals(
    dao: Context,
    *,
    actionable: bool = False,
    threshold: float | None = None,
    stance: str | None = None,
    limit: int | None = None,
) -> list[SignalRow]:
    """The living signals, strongest first. `actionable` keeps the unclaimed ones, within the policy's limits."""
    limits.check_page("The limit", limit)
    only = checked_line("The stance", stance) if stance else None
    wanted = Wanted(limits.in_range("The threshold", threshold or 0, 0, STRONGEST), only, limit or 0)
    if actionable:
        policy = dao.project.routing_policy()
        least = policy.default_olfactory_threshold if threshold is None else threshold
        most = policy.default_actionable_limit if limit is None else limit or policy.max_actionable
        wanted = Wanted(max(least, FADED), wanted.stance, min(most, policy.max_actionable), free=True)
    now = dao.milliseconds()
    work = {signal.id: signal for signal in _approved_work(dao, dao.store.find(Query(_WAITING)).rows, now)}
    kept = dao.project.signals().strongest(wanted._replace(limit=wanted.limit and wanted.limit + len(work)), now)
    # Work that is no longer waiting shows only while someone still holds it.
    others = (s for s in kept if s.id not in work and (s.holder(now) or not s.id.startswith(_WORK)))
    return [signal.as_json(now) for signal in wanted.pick([*work.values(), *others], now)]


def _approved_work(dao: Context, rows: Iterable[Summary], now: int) -> Iterator[Signal]:
    """Read from the record, so that a pull, a veto or a delivery shows at once. The ledger adds claims and boosts."""
    approved = [row for row in rows if row["status"] in _WAITING and "isAmendment" not in row]
    waiting = [row for row in landed.with_landings(dao, approved) if not row.get("landed")]
    kept = {signal.id: signal for signal in dao.project.signals().starting_with(_WORK, now)} if waiting else {}
    for row in waiting:
        work = _work_order(row["uid"], row["type"], now, proposal=row["name"], title=row["title"])
        if mark := kept.get(work.id):
            boost = mark.intensity(now) * bool(mark.inflations)
            work = work._replace(strength=1 + boost, inflations=mark.inflations, claim=mark.claim)
        yield work


def _work_order(uid: str, kind: str | None, now: int, **payload: str) -> Signal:
    return Signal(
        _WORK + uid, _WORK_STANCES.get(kind or "", IMPLEMENTING), 1.0, 0.0, now, 1.0, now, "workOrder", payload
    )


def _mark(dao: Context, work: Signal) -> None:
    """Give work a faint entry in the ledger, to carry a claim or a boost."""
    mark = work._replace(base_intensity=2 * FADED, strength=2 * FADED, decay_rate=DEFAULT_RATE)
    dao.project.signals().publish(mark, replace=False)


def _mark_work(dao: Context, signal_id: str, now: int) -> None:
    if work := _work_named(dao, signal_id, now):
        _mark(dao, work)


def _work_named(dao: Context, signal_id: str, now: int) -> Signal | None:
    uid = signal_id.removeprefix(_WORK)
    if uid == signal_id:
        return None

    from swarm_dao_core.record.entry import UID  # noqa: PLC0415 - only for work
    from swarm_dao_core.record.rows import summarise_folder  # noqa: PLC0415 - only for work

    from . import ledger  # noqa: PLC0415 - only for work

    is_known = UID.fullmatch(uid) and dao.store.names(uid)
    rows = [summarise_folder(ledger.read_folder(dao, uid))] if is_known else []
    return next(_approved_work(dao, rows, now), None)


def _shown(dao: Context, signal: Signal, now: int) -> SignalRow:
    return (_work_named(dao, signal.id, now) or signal).as_json(now)


def claim_signal(
    dao: Context, signal_id: str, owner: str, *, lease: float = DEFAULT_LEASE, renew: bool = False
) -> SignalRow:
    """Take a signal for `lease` seconds, or raise `BlockedError`. Only with `renew` may its owner take it again."""
    now = dao.milliseconds()
    claim = new_claim(owner, lease, now)

    def take(signal: Signal) -> Claim:
        require_free(signal, now, except_for=claim.owner if renew else None)
        return claim

    _mark_work(dao, signal_id, now)
    return _shown(dao, dao.project.signals().hold(signal_id, take, now), now)


def release_signal(dao: Context, signal_id: str, owner: str | None = None, *, done: bool = False) -> SignalRow:
    """End `owner`'s claim, or with no owner anyone's. With `done`, the signal is cleared too."""
    now, ledger = dao.milliseconds(), dao.project.signals()
    if done and signal_id.startswith(_WORK):
        raise RefusedError("Approved work is done when its proposal is executed.", advise("Use {}.", command("ship")))

    ended: list[str] = []

    def let_go(signal: Signal) -> Claim | None:
        if owner is not None:
            require_free(signal, now, except_for=owner.strip())
        elif held := signal.holder(now):
            ended.append(held.owner)
        # Finished work stays held until it is cleared, so that nobody takes it in between.
        return new_claim(owner or "done", 1, now) if done else None

    _mark_work(dao, signal_id, now)
    signal = ledger.hold(signal_id, let_go, now)
    if ended:
        dao.note(f"That ended the claim of {ended[-1]}. To end only your own, name yourself as the owner.")
    if done:
        ledger.remove(signal)
    return _shown(dao, signal._replace(claim=None, strength=0 if done else signal.strength), now)


def inflate_signal(dao: Context, signal_id: str) -> SignalRow:
    """Add 1 to a signal's intensity."""
    now = dao.milliseconds()
    _mark_work(dao, signal_id, now)
    return _shown(dao, dao.project.signals().inflate(signal_id, now), now)


@contextmanager
def working_on(dao: Context, proposal: "Proposal") -> Iterator[None]:
    """Claim a proposal's work, and renew the lease until the block ends. If we crash, it soon lapses.

    The caller holds this clone's lock on the proposal, so an earlier claim from here is a dead run's.
    """
    content, now = proposal.content, dao.milliseconds()
    work = _work_order(proposal.uid, content.type, now, proposal=proposal.name, title=content.title)
    owner = f"swarm-dao ship {dao.project.signals().clone}".strip()

    def take() -> None:
        _mark(dao, work._replace(published_at=dao.milliseconds(), since=dao.milliseconds()))
        claim_signal(dao, work.id, owner, lease=_SHIP_LEASE, renew=True)

    def renew() -> None:
        try:
            take()
        except DaoError as error:
            dao.note(f"The claim on proposal {proposal.name} could not be renewed: {error.cause}")

    try:
        take()
    except BlockedError as error:
        step = advise("If that is you, or they have stopped, run {}.", command("signal release", work.id))
        raise BlockedError(f"Proposal {proposal.name} is taken. {error.cause}", step) from error
    try:
        with dao.host.repeating(renew, _SHIP_LEASE / 3):
            yield
    finally:
        with suppress(DaoError):
            release_signal(dao, work.id, owner)


def leave_trail(dao: Context, *, edited: str | None = None, stance: str = IMPLEMENTING) -> None:
    """Signal that a file was edited or, with none, that a session fell idle. It never fails its caller."""
    if dao.project.config() is None and not dao.store.streams():
        return
    log_event(dao, f"{PUBLISH}attempt")
    try:
        if edited is None:
            publish_signal(dao, stance, intensity=_IDLE_STRENGTH, decay_rate=_IDLE_RATE, kind="idle", signal_id="idle")
        else:
            name = _EDIT + hashlib.sha256(edited.encode(errors="replace")).hexdigest()[:16]
            publish_signal(dao, stance, intensity=_EDIT_STRENGTH, payload={"path": edited}, kind="edit", signal_id=name)
    except (DaoError, OSError) as error:
        log_event(dao, PUBLISH + ("failed" if isinstance(error, InputError) else "error"))
    else:
        log_event(dao, f"{PUBLISH}ok")


def recent_edits(dao: Context, paths: Sequence[str]) -> dict[str, int]:
    """How many minutes ago agents last edited any of these files, newest first. Without a ledger, nothing."""
    wanted = set(paths)
    try:
        ledger = dao.project.signals()
        now = dao.milliseconds()
        edits = sorted(ledger.starting_with(_EDIT, now) if wanted else (), key=lambda edit: -edit.published_at)
    except (DaoError, OSError):
        return {}
    ages = {str(edit.payload.get("path")): max(now - edit.published_at, 0) // 60_000 for edit in edits}
    return {path: minutes for path, minutes in ages.items() if path in wanted}

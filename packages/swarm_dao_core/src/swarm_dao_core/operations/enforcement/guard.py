"""The guard: whether paths may be edited now, and whether a grant is in force."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from heapq import merge
from itertools import islice
from typing import NamedTuple

from swarm_dao_core.enforcement.grants import CLOCK_SLACK, Grant, damaged_grant, grant_of, has_lapsed, moment
from swarm_dao_core.enforcement.guard import Grants, Ruling, Scopes, near_places, refused_edits, require_none
from swarm_dao_core.enforcement.trust import local_trust
from swarm_dao_core.governance.config import Config, Mode
from swarm_dao_core.governance.proposal import Proposal
from swarm_dao_core.governance.rules import Rules
from swarm_dao_core.governance.vocabulary import AUTHORISED
from swarm_dao_core.operations import landed, ledger, settings
from swarm_dao_core.operations.context import Context, Ref
from swarm_dao_core.paths import covers
from swarm_dao_core.record.summary import RULES, Query, Summary


def grant(dao: Context, ref: Ref) -> Grant:
    """A proposal's grant as it stands now, in any mode: see `in_force`, `ended` and `lack`."""
    proposal = ledger.show(dao, ref)
    return _grant(dao, proposal, settings.config(dao), settings.rules(dao), _successors_of(dao, proposal.uid))


def guard(dao: Context, paths: Iterable[str], *, folder: str | None = None) -> list[Ruling]:
    """The refusals for one edit. A long-lived caller keeps a `Guard` instead."""
    return Guard(dao).refusals(paths, folder=folder)


def _grant(dao: Context, proposal: Proposal, config: Config, rules: Rules, successors: Mapping[str, str]) -> Grant:
    watch, uid = dao.project.watch, proposal.uid
    trust, successor = local_trust(config, watch.verify), successors.get(uid, "")
    return grant_of(proposal, rules, dao.host.now(), trust, noted_end=watch.noted_end(uid), successor=successor)


def _successors_of(dao: Context, uid: str) -> dict[str, str]:
    return _successors(dao.store.find(Query(supersedes=uid)).rows)


def _successors(rows: Iterable[Summary]) -> dict[str, str]:
    """The name of each approved successor, by the uid of what it supersedes."""
    return {row["supersedesUid"]: row["name"] for row in rows if "supersedesUid" in row and row["status"] in AUTHORISED}


class _Known(NamedTuple):
    """The proposals `found` at `mark`, and those `written` to between then and `version`."""

    version: object
    mark: object
    found: Scopes[Summary]
    written: Scopes[Summary]
    successors: Mapping[str, str]


class Guard:
    """Judges edits for as long as a host runs. Threads may share it.

    It remembers where to look, never what it answered: the settings, the rules and the granting
    proposal are checked again for every decision.
    """

    def __init__(self, dao: Context) -> None:
        self._dao = dao
        self._rules: tuple[object, Rules] | None = None
        self._folded: dict[str, tuple[Mapping[str, bytes], Proposal]] = {}
        self._granting: dict[str, Grant] = {}
        self._rows: _Known | None = None

    def enforcing(self) -> bool:
        return self._config().mode is Mode.ENFORCE

    def refusals(self, paths: Iterable[str], *, folder: str | None = None) -> list[Ruling]:
        """Why each refused path may not be edited; outside enforce mode, nothing.

        Paths are as a model wrote them. A relative one starts from `folder`, or else the project's root.
        """
        config = self._config()
        if config.mode is not Mode.ENFORCE:
            return []
        names = (name for path in paths for name in self._dao.project.watch.names(path, folder))
        return refused_edits(names, config, lambda it: self._grants(it, config))

    def require(self, paths: Iterable[str], *, folder: str | None = None) -> None:
        """Raise `BlockedError` unless every path may be edited."""
        require_none(self.refusals(paths, folder=folder))

    def grants_now(self, config: Config, paths: Iterable[str]) -> Grants:
        """For judging these paths at one moment, by this config. Only proposals near them are read, each once."""
        dao, rules = self._dao, self._current_rules()
        rows = dao.store.find(Query(near=near_places(paths))).rows
        known = _Known(None, None, _filed(rows), Scopes(), {})
        recheck = cache(lambda uid: self._recheck(uid, config, rules, _successors_of(dao, uid)))
        return lambda path: filter(None, (recheck(row["uid"]) for row in self._candidates(path, rules, known)))

    def live(self, rows: Iterable[Summary], wanted: Callable[[Summary], bool], most: int) -> Iterator[Grant]:
        """The grants in force among the `most` wanted proposals that were approved last."""
        dao, config, rules = self._dao, self._config(), self._current_rules()
        fresh = (
            row for row in rows if "approvedAt" in row and not has_lapsed(row["approvedAt"], rules, dao.host.now())
        )
        for row in islice(filter(wanted, sorted(fresh, key=_approved_at, reverse=True)), most):
            found = self._recheck(row["uid"], config, rules, _successors_of(dao, row["uid"]))
            if found and found.in_force:
                yield found

    def steady_seconds(self, uid: str, since: float) -> float:
        """For how long after a moment the passing of time cannot change the grant of a proposal just judged."""
        if uid not in self._folded:
            return 0
        proposal, now = self._folded[uid][1], datetime.fromtimestamp(since, UTC)
        lasts = timedelta(days=self._current_rules().grant_days)
        ages = (now - moment(at) for at in (proposal.decided_at or "", *(word.at for word in proposal.approvals)))
        waits = (wait.total_seconds() for age in ages for wait in (-age - CLOCK_SLACK, lasts - age))
        return min((wait for wait in waits if wait >= 0), default=lasts.total_seconds())

    def _config(self) -> Config:
        return settings.config(self._dao)

    def _grants(self, path: str, config: Config) -> Iterator[Grant]:
        rules, known = self._current_rules(), self._known()
        recheck = partial(self._recheck, config=config, rules=rules, successors=known.successors)
        for last in list(self._granting.values()):
            if covers(last.scope, path) and (found := recheck(last.uid)) and found.in_force:
                yield found
        for row in self._candidates(path, rules, known):
            if found := recheck(row["uid"]):
                yield found

    def _candidates(self, path: str, rules: Rules, known: _Known) -> Iterator[Summary]:
        """The covering proposals that were approved lately enough, then the newest, to explain a refusal."""
        now = self._dao.host.now()
        groups = [*known.written.covering(path), *known.found.covering(path)]
        for row in merge(*groups, key=_approved_at, reverse=True):
            if not row.get("approvedAt") or has_lapsed(_approved_at(row), rules, now):
                break
            yield row
        # Rows with no approval sort last, in order of number, so each group's newest is at one of its ends.
        yield from sorted((group[end] for group in groups for end in (0, -1)), key=lambda row: -row["id"])[:1]

    def _known(self) -> _Known:
        watch, known = self._dao.project.watch, self._rows
        version = watch.log_version()
        if known is None or version != known.version:
            if known and (written := watch.written_since(known.mark)) is not None:
                successors = {**known.successors, **_successors(written)}
                known = known._replace(version=version, written=_filed(written), successors=successors)
            else:
                mark, rows = watch.mark(), self._dao.store.find(Query()).rows
                known = _Known(version, mark, _filed(rows), Scopes(), _successors(rows))
            self._rows = known
        return known

    def _recheck(self, uid: str, config: Config, rules: Rules, successors: Mapping[str, str]) -> Grant | None:
        self._granting.pop(uid, None)
        files, kept = self._dao.store.read(uid), self._folded.get(uid)
        if kept is None or kept[0] != files:
            folded = ledger.read_folder(self._dao, uid)
            if folded.proposal is None:
                return None
            if folded.history.faults:
                return damaged_grant(folded.proposal, folded.history.faults)
            kept = self._folded[uid] = files, folded.proposal
        found = _grant(self._dao, landed.told(self._dao, kept[1]), config, rules, successors)
        if found.in_force:
            self._granting[uid] = found
        return found

    def _current_rules(self) -> Rules:
        files = self._dao.store.read(RULES)
        # A write to an amendment's own proposal applies or undoes it, without touching that folder.
        seen = files, files and self._dao.project.watch.log_version()
        if self._rules is None or self._rules[0] != seen:
            self._rules = seen, settings.rules(self._dao)
        return self._rules[1]


def _filed(rows: Iterable[Summary]) -> Scopes[Summary]:
    return Scopes((tuple(row["affectedPaths"]), row) for row in sorted(rows, key=_approved_at, reverse=True))


def _approved_at(row: Summary) -> str:
    return row.get("approvedAt", "")

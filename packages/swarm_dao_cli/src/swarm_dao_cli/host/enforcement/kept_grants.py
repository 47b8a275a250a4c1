"""Grants as the full guard last found them, for a hook that cannot afford to read a proposal for every edit.

One is used again only while all that it was worked out from is the same: the settings, the log, its own files, the
note of its end, the branches if it can land, and the time.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

from swarm_dao_cli.host.git.run import try_git
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.store import logfiles
from swarm_dao_cli.host.store.file_store import FileStore
from swarm_dao_core.enforcement.guard import Grants, Scopes, near_places
from swarm_dao_core.record.summary import RULES, Query, Summary

from .quick_guard import Memo
from .watch import GitPlaces, LocalWatch

if TYPE_CHECKING:
    from swarm_dao_core.enforcement.grants import Grant
    from swarm_dao_core.operations.enforcement.guard import Guard

# ruff: noqa: PLC0415 - the rules are loaded only when nothing that was kept will do

_GRANTS, _LOOKED = "guard-grants.json", "guard-looked.json"
_LONGEST_SECONDS = 3600


class _QuickStore(FileStore):
    """Like the long-lived guard, it looks at every folder only when the log's version has moved."""

    def __init__(self, places: Places, watch: LocalWatch) -> None:
        super().__init__(places)
        self._watch = watch

    def _notice_all_changes(self, db: sqlite3.Connection) -> None:
        before = Memo(str(self._places.root), _LOOKED, self._watch.log_version())
        if not (before.read() and db.execute("SELECT 1 FROM folders").fetchone()):
            super()._notice_all_changes(db)
            before.keep(value=True)  # if this look wrote to the index, the next one looks again


class KeptGrants:
    """For judging these `names` at one moment."""

    def __init__(self, root: str, git: GitPlaces | None, stamp: object, names: list[str]) -> None:
        self._places, self._names = Places(Path(root)).origin(), names
        self._watch = LocalWatch(self._places, git)
        self._store, self._full_store = _QuickStore(self._places, self._watch), FileStore(self._places)
        self._root, self._stamp = root, stamp
        self._checked: set[str] = set()

    @contextmanager
    def open(self) -> Iterator[Grants]:
        with self._full_store.steady():
            rows = self._store.find(Query(near=near_places(self._names))).rows  # this brings the index up to date
            self._scopes = Scopes((tuple(row["affectedPaths"]), row) for row in rows)
            index, rules = self._store.version(), logfiles.fingerprint(self._places.log, RULES)
            self._memo = Memo(self._root, _GRANTS, (self._stamp, index, rules))
            self._kept: dict[str, Any] = (index and self._memo.read()) or {}
            yield self._near

    def _near(self, path: str) -> Iterator["Grant"]:
        """Paths that the same proposals cover have the same grants."""
        rows = {row["uid"]: row for group in self._scopes.covering(path) for row in group}
        if not rows:
            return
        key = " ".join(sorted(rows))
        if (kept := self._kept.get(key)) and (key in self._checked or self._still_holds(kept, rows)):
            self._checked.add(key)
            yield from (cast("Grant", SimpleNamespace(**fields)) for fields in self._grants_of(kept))
            if kept["whole"]:
                return
        yield from self._found_afresh(path, key, rows)

    @staticmethod
    def _grants_of(kept: dict[str, Any]) -> Iterator[dict[str, Any]]:
        return (fields | {"scope": tuple(fields["scope"])} for fields in kept["grants"])

    def _still_holds(self, kept: dict[str, Any], rows: dict[str, Summary]) -> bool:
        timely = kept["since"] <= time.time() < kept["until"]
        return timely and all(self._basis(rows[uid]) == basis for uid, basis in kept["bases"].items())

    def _found_afresh(self, path: str, key: str, rows: dict[str, Summary]) -> Iterator["Grant"]:
        # Taken first, so that a change while a grant is worked out spoils what is kept.
        now, bases = time.time(), {uid: self._basis(row) for uid, row in rows.items()}
        guard, grants = self._full_guard
        kept: dict[str, Any] = {
            "since": now,
            "until": now + _LONGEST_SECONDS,
            "bases": {},
            "grants": [],
            "whole": False,
        }
        self._kept[key] = kept
        self._checked.add(key)
        for grant in grants(path):
            if grant.uid in bases:
                kept["until"] = min(kept["until"], now + guard.steady_seconds(grant.uid, since=now))
                kept["bases"][grant.uid] = bases[grant.uid]
                kept["grants"].append(grant._asdict() | {"in_force": grant.in_force})
            if grant.in_force:  # the caller may ask no further
                self._memo.keep(self._kept)
            yield grant
        kept["whole"] = True
        self._memo.keep(self._kept)

    def _basis(self, row: Summary) -> list[str]:
        files, end = logfiles.fingerprint(self._places.log, row["uid"]), self._watch.noted_end(row["uid"])
        return [files, end, self._branches if "hasChange" in row else ""]

    @cached_property
    def _branches(self) -> str:
        import hashlib

        listed = try_git(self._places.root, "for-each-ref", "refs/heads", "refs/remotes") or ""
        return hashlib.sha256(listed.encode(errors="replace")).hexdigest()

    @cached_property
    def _full_guard(self) -> tuple["Guard", Grants]:
        from swarm_dao_cli.host.local import LocalHost
        from swarm_dao_cli.host.project import LocalProject
        from swarm_dao_core.operations.context import Context
        from swarm_dao_core.operations.enforcement.guard import Guard
        from swarm_dao_core.operations.settings import config

        dao = Context(self._full_store, LocalHost(self._places), LocalProject(self._places))
        guard = Guard(dao)
        return guard, guard.grants_now(config(dao), self._names)

"""A disposable SQLite index of the log. Every query first catches up with the folders on disk."""

import json
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.system.parallel import on_every_core
from swarm_dao_core.record.summary import RULES, Page, Query, Summary

from . import index_tables as tables
from . import logfiles

T = TypeVar("T")
_BATCH = 250


class Index:
    """Answers questions about many proposals without reading their files."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._thread = threading.local()

    def numbered(self, number: int) -> list[str]:
        return self._ask(lambda db: tables.numbered(db, number), self._notice_new_folders)

    def highest_number(self) -> int:
        sql = "SELECT coalesce(max(number), 0) FROM proposals"
        return self._ask(lambda db: int(db.execute(sql).fetchone()[0]), self._notice_new_folders)

    def counts(self) -> dict[str, int]:
        sql = """SELECT status, count(*) FROM proposals GROUP BY status
            UNION ALL SELECT 'held', count(*) FROM proposals WHERE status = 'deliberating' AND outcome = 'held'"""
        return self._ask(lambda db: dict(db.execute(sql)), self._notice_all_changes)

    def find(self, query: Query) -> Page:
        return self._ask(lambda db: tables.find(db, query), self._notice_all_changes)

    def totals(self) -> dict[str, int]:
        return self._ask(lambda db: dict(db.execute("SELECT * FROM totals WHERE total")), self._notice_all_changes)

    @contextmanager
    def steady(self) -> Iterator[None]:
        """Look at the folders once for all of this thread's queries, since that is most of a query's cost."""
        outer = getattr(self._thread, "looks", None)
        self._thread.looks = set() if outer is None else outer
        try:
            yield
        finally:
            self._thread.looks = outer

    def written_since(self, time_ns: int) -> list[Summary]:
        """The rows of folders known to have changed since then, without looking at every folder."""
        sql = """SELECT summary FROM folders CROSS JOIN proposals USING (uid)
            WHERE stamp = ? OR stamp >= ? ORDER BY number"""
        stamps = [logfiles.UNSETTLED, time_ns - logfiles.COARSE_TICK_NS]
        return self._ask(lambda db: [json.loads(row) for (row,) in db.execute(sql, stamps)], self._notice_new_folders)

    def version(self) -> bytes:
        """SQLite's own count of writes to the file, which is read without opening the database."""
        try:
            with open(f"{self._places.dao}/local/{tables.FILE}", "rb", buffering=0) as file:  # noqa: PTH123
                return file.read(28)[24:]
        except OSError:
            return b""

    def refresh(self, uid: str) -> None:
        """Take in a write at once. If that fails, the next query does it."""
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as db:
            self._reindex(db, [uid])

    def flag(self, faults: Mapping[str, Sequence[str]]) -> None:
        """Take in what `verify` found. A file edited in place leaves no other sign on its folder."""
        from swarm_dao_core.record.rows import mark_damaged  # noqa: PLC0415 - only for verify

        def mark(db: sqlite3.Connection) -> None:
            stale = {*faults, *(uid for (uid,) in db.execute("SELECT uid FROM proposals WHERE status = 'damaged'"))}
            with db:
                db.execute("BEGIN IMMEDIATE")
                for uid in stale:
                    db.execute("DELETE FROM folders WHERE uid = ?", [uid])
                    self._reindex_one(db, uid)
                    found = db.execute("SELECT summary FROM proposals WHERE uid = ?", [uid]).fetchone()
                    if found and uid in faults:
                        row = json.dumps(mark_damaged(json.loads(found[0]), faults[uid]))
                        sql = "UPDATE proposals SET status = 'damaged', outcome = NULL, summary = ? WHERE uid = ?"
                        db.execute(sql, [row, uid])
                        db.execute("DELETE FROM measures WHERE uid = ?", [uid])

        self._ask(mark, lambda _db: None)

    def _ask(self, query: Callable[[sqlite3.Connection], T], catch_up: Callable[[sqlite3.Connection], None]) -> T:
        if self._places.log.is_dir():
            try:
                with closing(self._connect()) as db:
                    looks = getattr(self._thread, "looks", None)
                    if catch_up not in (looks or ()):
                        catch_up(db)
                    if looks is not None:
                        looks.add(catch_up)
                    return query(db)
            except (sqlite3.OperationalError, OSError):
                pass  # a full or read-only disk must not stop anyone reading the record
            except sqlite3.DatabaseError:
                self._thread.looks = None
                with suppress(OSError):
                    (self._places.local() / tables.FILE).unlink()
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript(tables.SCHEMA)
            catch_up(db)
            return query(db)

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._places.local() / tables.FILE, timeout=60, isolation_level="IMMEDIATE")
        db.executescript(f"PRAGMA synchronous = OFF; {tables.SCHEMA}")
        return db

    def _notice_new_folders(self, db: sqlite3.Connection) -> None:
        """Enough for questions about numbers, since a proposal's number never changes."""
        log = self._places.log
        stamp = logfiles.settled(logfiles.stamp(log))
        changed = {uid for (uid,) in db.execute("SELECT uid FROM proposals WHERE number = 0")}
        # A folder seen while empty gains its first file without touching the log's own stamp.
        changed |= {uid for (uid,) in db.execute("SELECT uid FROM folders WHERE fingerprint = 0")}
        moved = stamp == logfiles.UNSETTLED or stamp != _mark(db, "log")
        if moved:
            known = db.execute("SELECT group_concat(uid, '/') FROM folders").fetchone()[0]
            changed |= set(logfiles.folder_names(log)) ^ set(known.split("/") if known else ())
        self._reindex(db, changed)
        if moved and stamp != logfiles.UNSETTLED:
            _set_mark(db, "log", stamp)

    def _notice_all_changes(self, db: sqlite3.Connection) -> None:
        self._notice_new_folders(db)
        changed = logfiles.restamped(self._places.log, db.execute("SELECT uid, stamp FROM folders").fetchall())
        damaged = db.execute("SELECT uid FROM proposals WHERE status = 'damaged'")  # it may be mended in place
        self._reindex(db, changed | {uid for (uid,) in damaged})

    def _reindex(self, db: sqlite3.Connection, uids: Iterable[str]) -> None:
        waiting = sorted(uids)
        is_rebuild = len(waiting) > _BATCH and not db.execute("SELECT 1 FROM folders").fetchone()
        with on_every_core(partial(_read_ahead, self._places.log), waiting if is_rebuild else []) as ahead:
            for start in range(0, len(waiting), _BATCH):
                with db:
                    db.execute("BEGIN IMMEDIATE")  # or a slow reader could overwrite a newer row
                    for uid in waiting[start : start + _BATCH]:
                        self._reindex_one(db, uid, next(ahead, None))

    def _reindex_one(self, db: sqlite3.Connection, uid: str, ahead: tuple[str, tables.Rows] | None = None) -> None:
        log, seen_at = self._places.log, time.time_ns()
        stamp, files = logfiles.stamp(log / uid), logfiles.fingerprint(log, uid)
        fingerprint = zlib.crc32(files.encode(errors="replace")) + (len(files) << 32)
        known = db.execute("SELECT fingerprint FROM folders WHERE uid = ?", [uid]).fetchone()
        if known != (fingerprint,) or not stamp:
            tables.delete(db, uid)
            if files and uid != RULES:
                still_true = ahead is not None and ahead[0] == files
                tables.insert(
                    db, ahead[1] if ahead and still_true else tables.rows_of(uid, logfiles.read_folder(log, uid))
                )
        if stamp:
            db.execute("REPLACE INTO folders VALUES (?, ?, ?)", [uid, logfiles.settled(stamp, seen_at), fingerprint])
        else:
            db.execute("DELETE FROM folders WHERE uid = ?", [uid])


def _read_ahead(log: Path, uid: str) -> tuple[str, tables.Rows]:
    """A folder's rows, with the fingerprint that it had before they were read."""
    return logfiles.fingerprint(log, uid), tables.rows_of(uid, logfiles.read_folder(log, uid))


def _mark(db: sqlite3.Connection, name: str) -> Any:
    return (db.execute("SELECT value FROM marks WHERE name = ?", [name]).fetchone() or [None])[0]


def _set_mark(db: sqlite3.Connection, name: str, value: int) -> None:
    with db:
        db.execute("REPLACE INTO marks VALUES (?, ?)", [name, value])

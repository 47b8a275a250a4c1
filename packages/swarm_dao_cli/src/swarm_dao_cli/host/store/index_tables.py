"""The index's tables: what a proposal puts in them, and the queries on them."""

import json
import sqlite3
from typing import NamedTuple

from swarm_dao_core.record.summary import Page, Query, Summary, name_of

# Raise the number whenever the tables, the summaries or the events change; the index is then built afresh.
FILE = "index-6.sqlite"
SCHEMA = """
CREATE TABLE IF NOT EXISTS folders (uid TEXT PRIMARY KEY, stamp INTEGER, fingerprint INTEGER) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS empty_folders ON folders (uid) WHERE fingerprint = 0;
CREATE TABLE IF NOT EXISTS proposals (
    uid TEXT PRIMARY KEY, number INTEGER, status TEXT, type TEXT, outcome TEXT, title TEXT, updated TEXT,
    summary TEXT);
CREATE INDEX IF NOT EXISTS by_activity ON proposals (updated);
CREATE INDEX IF NOT EXISTS by_number ON proposals (number, uid, status, type, outcome, title);
CREATE INDEX IF NOT EXISTS by_status ON proposals (status, outcome);
CREATE INDEX IF NOT EXISTS by_predecessor ON proposals (json_extract(summary, '$.supersedesUid'));
CREATE INDEX IF NOT EXISTS by_change ON proposals (json_extract(summary, '$.hasChange'));
CREATE INDEX IF NOT EXISTS by_override ON proposals (json_extract(summary, '$.awaitsReview'));
CREATE TABLE IF NOT EXISTS scopes (uid TEXT, prefix TEXT, PRIMARY KEY (uid, prefix)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, tokenize = ascii, detail = none, columnsize = 0);
CREATE TABLE IF NOT EXISTS measures (uid TEXT PRIMARY KEY, counts TEXT);
CREATE TABLE IF NOT EXISTS totals (name TEXT PRIMARY KEY, total INTEGER) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON measures BEGIN
    INSERT INTO totals SELECT key, value FROM json_each(new.counts) WHERE 1
    ON CONFLICT (name) DO UPDATE SET total = total + excluded.total; END;
CREATE TRIGGER IF NOT EXISTS taken AFTER DELETE ON measures BEGIN
    INSERT INTO totals SELECT key, -value FROM json_each(old.counts) WHERE 1
    ON CONFLICT (name) DO UPDATE SET total = total + excluded.total; END;
"""


def delete(db: sqlite3.Connection, uid: str) -> None:
    for (rowid,) in db.execute("SELECT rowid FROM proposals WHERE uid = ?", [uid]).fetchall():
        db.execute("DELETE FROM words WHERE rowid = ?", [rowid])
        db.execute("DELETE FROM proposals WHERE uid = ?", [uid])
        db.execute("DELETE FROM scopes WHERE uid = ?", [uid])
        db.execute("DELETE FROM measures WHERE uid = ?", [uid])


class Rows(NamedTuple):
    """What one folder puts in each table."""

    proposal: tuple[object, ...]
    scopes: list[tuple[str, str]]
    words: str
    measures: str | None


def rows_of(uid: str, files: dict[str, bytes]) -> Rows:
    from swarm_dao_core.paths import fixed_prefix
    from swarm_dao_core.record.fold import fold_files
    from swarm_dao_core.record.measures import measures_of
    from swarm_dao_core.record.rows import summarise_folder
    from swarm_dao_core.record.search import words_of
    from swarm_dao_core.text import printable

    folded = fold_files(uid, files)
    row, proposal = summarise_folder(folded), folded.proposal
    title = printable(row["title"]).casefold()
    return Rows(
        (uid, row["id"], row["status"], row["type"], row["outcome"], title, row.get("updatedAt"), json.dumps(row)),
        [(uid, prefix) for prefix in {printable(fixed_prefix(pattern)) for pattern in row["affectedPaths"]}],
        " ".join(words_of(proposal)) if proposal else "",
        json.dumps(measures_of(proposal)) if proposal and not folded.history.faults else None,
    )


def insert(db: sqlite3.Connection, rows: Rows) -> None:
    added = db.execute("INSERT INTO proposals VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows.proposal)
    db.executemany("INSERT INTO scopes VALUES (?, ?)", rows.scopes)
    db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", [added.lastrowid, rows.words])
    if rows.measures:
        db.execute("INSERT INTO measures VALUES (?, ?)", [rows.proposal[0], rows.measures])


def numbered(db: sqlite3.Connection, number: int) -> list[str]:
    return [uid for (uid,) in db.execute("SELECT uid FROM proposals WHERE number = ? ORDER BY uid", [number])]


def find(db: sqlite3.Connection, query: Query) -> Page:
    from swarm_dao_core.paths import fixed_prefix

    conditions = {
        # The plus keeps a search of titles on the one index that holds them.
        f"{'+' * bool(query.title_words)}status IN (SELECT value FROM json_each(?))": list(query.statuses),  # noqa: S608
        "type = ?": query.type,
        "outcome = ?": query.outcome,
        "json_extract(summary, '$.supersedesUid') = ?": query.supersedes,
        "json_extract(summary, '$.hasChange') = ?": query.has_change,
        "json_extract(summary, '$.awaitsReview') = ?": query.awaits_review,
        "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(title, value))": list(query.title_words),
        "rowid IN (SELECT rowid FROM words WHERE words MATCH ?)": " ".join(f'"{word}"*' for word in query.words),
        # Two globs can only share a path if the fixed start of one begins the other's.
        """uid IN (SELECT uid FROM json_each(?) CROSS JOIN scopes
            WHERE substr(prefix, 1, length(value)) = substr(value, 1, length(prefix)))""": [
            fixed_prefix(pattern) for pattern in query.near
        ],
    }
    given = {sql: json.dumps(value) if isinstance(value, list) else value for sql, value in conditions.items() if value}
    where, values = " AND ".join(given) or "1", list(given.values())
    order = "updated DESC" if query.by_activity else "number DESC, uid DESC"
    found = db.execute(
        f"""SELECT summary, (SELECT count(*) FROM proposals AS others WHERE others.number = proposals.number)
        FROM proposals WHERE {where} ORDER BY {order} LIMIT ?""",  # noqa: S608 - our own text
        [*values, query.limit or -1],
    )
    rows: list[Summary] = []
    for summary, sharing in found.fetchall()[::-1]:
        rows.append(row := json.loads(summary))
        if sharing > 1 and row["id"]:
            row["name"] = name_of(row["id"], row["uid"], numbered(db, row["id"]))
    if not query.limit or len(rows) < query.limit:
        return Page(rows, len(rows))
    return Page(rows, db.execute(f"SELECT count(*) FROM proposals WHERE {where}", values).fetchone()[0])  # noqa: S608

"""Making a database anew from records, and making what comes of it consistent."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from zwitscher.files import force_to_disk
from zwitscher.messages import content_id
from zwitscher.species import UNIDENTIFIED
from zwitscher.storage.backups import LEAP
from zwitscher.storage.reading import columns_in, quoted, sequence_in
from zwitscher.storage.records import CHANGES, OF_EVENTS, OWNED, Rows, Table, tables_in
from zwitscher.store.database import upgrade
from zwitscher.store.schema import REVISION

OVERLAID_AT_ONCE = 5000
# As `after`: any row may have changed, or gone.
EVER = -(2**63)

_INDEXES = "SELECT name, sql FROM sqlite_master WHERE sql LIKE 'CREATE INDEX %'"
_DISCARDED = """
    SELECT id FROM events WHERE deleted
    AND NOT EXISTS (SELECT 1 FROM evidence WHERE event_id = events.id)
    AND NOT EXISTS (SELECT 1 FROM lessons WHERE event_id = events.id)
"""
_WITHOUT_THEIR_MEDIA = """
    SELECT id FROM observations WHERE {kind} = 'stored' AND NOT EXISTS (
        SELECT 1 FROM evidence JOIN media USING (event_id)
        WHERE observation_id = observations.id AND kind = '{kind}' AND path IS NOT NULL
    )
"""
_UNDONE = """
    DELETE FROM observations WHERE sequence < 0 AND evidence_count > 0
    AND NOT EXISTS (SELECT 1 FROM evidence WHERE observation_id = observations.id)
"""
_NOTHING_BUT_A_NUMBER = """
    INSERT INTO observations (id, sequence, station, scientific_name, common_name, confidence,
        modality, start, end, status, closed, range_check, model, evidence_count, grounds,
        was_confirmed)
    VALUES (?, 0, ?, ?, ?, 0, 'heard', 0, 0, 'deleted', 1, 'expected', 'none', 0, 'none', 0)
"""


class Rebuilding:
    """Nobody else has the file open, and after a failure it is thrown away."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._revision: str | None = None

    def load(
        self, revision: str, content: Iterable[Table | Rows], after: int | None = None
    ) -> None:
        """Rows replace those with the same key. `after` is that of a backup of changes."""
        with self._opened(revision) as db:
            # Sorting once is far quicker than keeping indexes up to date.
            indexes = db.execute(_INDEXES).fetchall() if after is None else []
            for name, _ in indexes:
                db.execute(f'DROP INDEX "{name}"')
            insert = ""
            for part in content:
                if isinstance(part, Table):
                    _clear(db, part, after)
                    insert = _insert(part)
                else:
                    db.executemany(insert, part)
            for _, definition in indexes:
                db.execute(definition)

    def overlay(self, revision: str, table: Table, rows: Iterator[Any], after: int | None) -> None:
        """Salvaged rows. Those of the backup are surer, unless they changed `after` it."""
        name, columns = table.table, quoted(table.columns)
        with self._opened(revision) as db:
            if name not in tables_in(db) or table.columns != columns_in(db, name):
                return  # its very definition is damaged
            if table.whole:
                _clear(db, table._replace(whole=after == EVER or name not in CHANGES), after)
            db.execute(f'CREATE TEMP TABLE found AS SELECT {columns} FROM "{name}" WHERE false')
            copy = f'INTO "{name}" ({columns}) SELECT * FROM found'
            while batch := list(islice(rows, OVERLAID_AT_ONCE)):
                db.executemany(_insert(table._replace(table="found")), batch)
                if after is not None:
                    changed = "true" if after == EVER else CHANGES.get(name, "true")
                    db.execute(f"INSERT OR REPLACE {copy} WHERE {changed}", {"after": after})
                db.execute(f"INSERT OR IGNORE {copy}")
                db.execute("DELETE FROM found")
            if after == EVER and table.whole and name == "evidence":
                db.execute(_UNDONE)

    def finish(self, media_in: Path, station: str, *, leap: bool) -> int:
        """Returns how many clips and photos are missing.

        With `leap`, change numbers go on above any that a client may have seen.
        """
        with self._opened(REVISION) as db:
            _drop_loose_ends(db)
            if leap:
                _leap(db, station)
            missing = _forget_missing_files(db, media_in)
            db.executescript("DELETE FROM litter; PRAGMA journal_mode = WAL")
        force_to_disk(self._path)
        return missing

    @contextmanager
    def _opened(self, revision: str) -> Iterator[sqlite3.Connection]:
        if revision != self._revision:
            upgrade(self._path, revision)
            self._revision = revision
        with closing(sqlite3.connect(self._path)) as db:
            # Only with recursive triggers does a replaced row leave the rollups.
            db.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                "PRAGMA recursive_triggers = ON; PRAGMA cache_size = -24000"
            )
            try:
                yield db
            finally:
                db.commit()  # without a journal, nothing can be taken back


def _clear(db: sqlite3.Connection, table: Table, after: int | None) -> None:
    """Remove the rows that are about to be given anew."""
    name = table.table
    if name not in tables_in(db) or not set(table.columns) <= set(columns_in(db, name)):
        raise ValueError(f"the table {name} is not as this release has it")
    if table.whole:
        db.execute(f'DELETE FROM "{name}"')
    elif table.since is not None:
        db.execute(f'DELETE FROM "{name}" WHERE "end" >= ?', [table.since])
    elif after is not None and name in OWNED:
        db.execute(f"DELETE FROM {name} WHERE {CHANGES[name]}", {"after": after})


def _insert(table: Table) -> str:
    places = ", ".join("?" * len(table.columns))
    return f'INSERT OR REPLACE INTO "{table.table}" ({quoted(table.columns)}) VALUES ({places})'


def _drop_loose_ends(db: sqlite3.Connection) -> None:
    """Rows that point to a lost one go. A station is no more than its name, so it comes back."""
    buried = "SELECT id FROM observations WHERE status = 'deleted'"
    for table in OWNED:
        db.execute(f"DELETE FROM {table} WHERE observation_id IN ({buried})")
    for table in OF_EVENTS:
        db.execute(f"DELETE FROM {table} WHERE event_id IN ({_DISCARDED})")
    links = 'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)'
    while broken := db.execute('SELECT "table" FROM pragma_foreign_key_check LIMIT 1').fetchall():
        ((table,),) = broken
        for column, parent, key in db.execute(links, [table]).fetchall():
            loose = f'FROM "{table}" WHERE "{column}" NOT IN (SELECT "{key}" FROM "{parent}")'
            if parent == "stations":
                db.execute(f'INSERT INTO stations (name) SELECT DISTINCT "{column}" {loose}')
            else:
                db.execute(f'DELETE {loose} AND "{column}" IS NOT NULL')


def _leap(db: sqlite3.Connection, station: str) -> None:
    """The clock keeps the numbers rising even if nothing is known of the earlier ones."""
    if not (latest := sequence_in(db)):
        db.execute("INSERT OR IGNORE INTO stations (name) VALUES (?)", [station])
        db.execute(_NOTHING_BUT_A_NUMBER, [content_id(station), station, *UNIDENTIFIED])
    beyond = max(latest + LEAP, int(1000 * time.time()))
    db.execute("UPDATE observations SET sequence = ? WHERE sequence = ?", [beyond, latest])
    # The API remembers embeddings by their ids.
    db.execute("DELETE FROM sqlite_sequence WHERE name = 'embeddings'")
    db.execute("INSERT INTO sqlite_sequence VALUES ('embeddings', ?)", [beyond])


def _forget_missing_files(db: sqlite3.Connection, folder: Path) -> int:
    def is_there(path: str) -> bool:
        inside = not path.startswith("/") and ".." not in path.split("/")
        return inside and (folder / path).is_file()

    db.create_function("is_there", 1, is_there)
    forget = "SET path = NULL, withheld = 'lost' WHERE path IS NOT NULL AND NOT is_there(path)"
    missing = sum(
        db.execute(f"UPDATE {each} {forget}").rowcount for each in ("media", "discoveries")
    )
    db.execute(
        "DELETE FROM rescorings WHERE state = 'waiting' AND NOT EXISTS "
        "(SELECT 1 FROM media WHERE event_id = rescorings.event_id AND path IS NOT NULL)"
    )
    for kind in ("clip", "photo"):
        db.execute(
            f"UPDATE observations SET {kind} = 'lost' "
            f"WHERE id IN ({_WITHOUT_THEIR_MEDIA.format(kind=kind)})"
        )
    return missing

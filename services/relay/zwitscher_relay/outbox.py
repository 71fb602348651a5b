"""Relay's own small database: letters that wait, the visits that were told of, and notes.

They share a file so that one transaction covers "this visit is told" and the letters that tell it.
"""

import json
import logging
import sqlite3
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from zwitscher.observations import Observation
from zwitscher.times import MILLISECOND, from_milliseconds, now, to_milliseconds

log = logging.getLogger(__name__)

MOST_LETTERS = 20_000
"""For each destination. A busy day in spring has about a tenth of that."""
LETTERS_KEPT = timedelta(days=7)

# Small pages, and no sync at a commit: a power cut can undo the last ones, and a crash none.
_SCHEMA = """
PRAGMA page_size = 1024;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -256;
CREATE TABLE IF NOT EXISTS letters (
    id INTEGER PRIMARY KEY AUTOINCREMENT, destination TEXT NOT NULL, subject TEXT,
    written INTEGER NOT NULL, content TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS letters_by_destination ON letters (destination);
CREATE UNIQUE INDEX IF NOT EXISTS letters_by_subject ON letters (destination, subject)
    WHERE subject IS NOT NULL;
CREATE TABLE IF NOT EXISTS told (
    id TEXT PRIMARY KEY, species TEXT NOT NULL, start INTEGER NOT NULL, "end" INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS told_by_end ON told ("end");
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class Letter:
    id: int
    written: datetime
    content: dict[str, Any]

    @property
    def age(self) -> timedelta:
        return now() - self.written


class Outbox:
    """Safe from any thread. It holds no secret and no media."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = threading.RLock()
        path = folder / "outbox.db"
        try:
            self._db = _open(path)
        except sqlite3.OperationalError:  # a full disk, say, and no fault of the file's
            raise
        except sqlite3.DatabaseError:
            log.warning("%s is damaged. It is set aside, and what waited in it is not sent.", path)
            path.replace(path.with_suffix(".damaged"))
            self._db = _open(path)

    @contextmanager
    def together(self) -> Iterator[None]:
        """One transaction, which writes nothing if nothing changes."""
        with self._lock, self._db:
            self._db.execute("BEGIN")
            yield

    def post(self, destination: str, content: dict[str, Any], subject: str | None = None) -> None:
        """While a letter on a `subject` waits, no other on it is taken."""
        self._run(
            "INSERT OR IGNORE INTO letters VALUES (NULL, ?, ?, ?, ?)",
            *(destination, subject, to_milliseconds(now()), json.dumps(content)),
        )

    def first(self, destination: str, without: Collection[int] = ()) -> Letter | None:
        rows = self._run(
            "SELECT id, written, content FROM letters WHERE destination = ? "
            "AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT 1",
            *(destination, json.dumps(list(without))),
        )
        return next((Letter(n, from_milliseconds(at), json.loads(x)) for n, at, x in rows), None)

    def amend(self, letter: Letter, **content: object) -> None:
        letter.content.update(content)
        text = json.dumps(letter.content)
        self._run("UPDATE letters SET content = ? WHERE id = ?", text, letter.id)

    def remove(self, letter: Letter) -> None:
        self._run("DELETE FROM letters WHERE id = ?", letter.id)

    def waiting(self) -> Counter[str]:
        return Counter(dict(self._run("SELECT destination, count(*) FROM letters GROUP BY 1")))

    def keep_only(self, destinations: Collection[str]) -> None:
        for gone in self.waiting().keys() - destinations:
            self._run("DELETE FROM letters WHERE destination = ?", gone)

    def trim(self) -> Counter[str]:
        """Drop what is too old, and the oldest of too many. Returns how many each has lost."""
        oldest, before = to_milliseconds(now() - LETTERS_KEPT), self.waiting()
        self._run("DELETE FROM letters WHERE written < ?", oldest)
        self._run('DELETE FROM told WHERE "end" < ?', oldest)
        for destination, count in self.waiting().items():
            self._run(
                "DELETE FROM letters WHERE id IN "
                "(SELECT id FROM letters WHERE destination = ? ORDER BY id LIMIT ?)",
                *(destination, max(count - MOST_LETTERS, 0)),
            )
        return before - self.waiting()

    def follow(self, step: timedelta) -> None:
        """A step of the clock makes nothing older."""
        moved = step // MILLISECOND
        with self.together():
            self._run("UPDATE letters SET written = written + ?", moved)
            self._run('UPDATE told SET start = start + ?1, "end" = "end" + ?1', moved)

    def told_as(self, visit: Observation) -> str | None:
        """The species under which it was told of, or one that it has swallowed or split from."""
        rows = self._run("SELECT species FROM told WHERE id = ?", visit.id) or self._run(
            'SELECT species FROM told WHERE species = ? AND "end" > ? AND start < ?',
            *(visit.scientific_name, to_milliseconds(visit.start), to_milliseconds(visit.end)),
        )
        return str(rows[0][0]) if rows else None

    def mark_told(self, visit: Observation) -> None:
        span = map(to_milliseconds, (visit.start, visit.end))
        self._run("REPLACE INTO told VALUES (?, ?, ?, ?)", visit.id, visit.scientific_name, *span)

    def recall(self, name: str, default: Any = None) -> Any:
        rows = self._run("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else default

    def note(self, name: str, value: object) -> None:
        if value != self.recall(name):
            self._run("REPLACE INTO notes VALUES (?, ?)", name, json.dumps(value))

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()


def _open(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        db.executescript(_SCHEMA)
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError
    except sqlite3.DatabaseError:
        db.close()
        raise
    return db

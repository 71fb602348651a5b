"""A source's rows on disk, in the order of time. So all is read before anything is written."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from zwitscher.times import now, to_milliseconds
from zwitscher_cli.importing.account import Account
from zwitscher_cli.importing.room import SORTED_BYTES_A_ROW, need_room
from zwitscher_cli.importing.rows import DAY, Fate, Row, Skipped, Traits

# A computer or recorder that has lost the time begins again in 1970 or 1980.
EARLIEST = 11 * 366 * DAY
ROOM_LOOKED_AT_EVERY = 10_000
_COLUMNS = ", ".join(f'"{field}"' for field in Row._fields)


def open_scratch(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path)
    db.executescript(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -20000"
    )
    return db


def clock_fault(start: int) -> str:
    """Empty if the time may be true."""
    if EARLIEST <= start <= to_milliseconds(now()) + DAY:
        return ""
    return f"it lies {'before 1981' if start < EARLIEST else 'in the future'}, so a clock was wrong"


class Staging:
    def __init__(self, scratch: sqlite3.Connection, database: Path) -> None:
        self._db, self._database = scratch, database
        self._traits: dict[Traits, int] = {}
        self._db.execute(
            f"CREATE TABLE rows (number, {_COLUMNS}, PRIMARY KEY (start, confidence DESC, number))"
            " WITHOUT ROWID"
        )

    def fill(self, rows: Iterable[Row | Skipped], account: Account) -> None:
        places = ", ".join("?" * (len(Row._fields) + 1))
        self._db.executemany(f"INSERT INTO rows VALUES ({places})", self._values(rows, account))
        self._db.commit()

    @property
    def stations(self) -> set[str]:
        return {traits.station for traits in self._traits}

    def sample(self, size: int) -> list[Row]:
        """From all of its time."""
        (first,), (last,) = (
            self._db.execute(f"SELECT coalesce({edge}(start), 0) FROM rows").fetchone()
            for edge in ("min", "max")
        )
        times = range(first, last + 1, (last - first) // size + 1)
        return list({row for time in times for row in self._rows(f"start >= {time}", "LIMIT 5")})

    def drain(self) -> Iterator[Row]:
        """Of rows that begin together, the best comes first."""
        yield from self._rows("true")
        self._db.execute("DELETE FROM rows")

    def _rows(self, condition: str, limit: str = "") -> Iterator[Row]:
        traits, order = list(self._traits), "start, confidence DESC, number"
        query = f"SELECT {_COLUMNS} FROM rows WHERE {condition} ORDER BY {order} {limit}"
        for start, end, shared, *rest in self._db.execute(query):
            yield Row(start, end, traits[shared], *rest)

    def _values(
        self, rows: Iterable[Row | Skipped], account: Account
    ) -> Iterator[tuple[object, ...]]:
        latest, traits = to_milliseconds(now()) + DAY, self._traits
        for row in rows:
            account.read += 1
            if not account.read % ROOM_LOOKED_AT_EVERY:
                need_room(self._database, scratch=ROOM_LOOKED_AT_EVERY * SORTED_BYTES_A_ROW)
            if isinstance(row, Skipped):
                account.skip(row)
            elif EARLIEST <= row.start <= latest:
                shared = traits.setdefault(row.traits, len(traits))
                yield account.read, row.start, row.end, shared, *row[3:]
            else:
                account.skip(Skipped(Fate.NO_TIME, row.place, clock_fault(row.start)))

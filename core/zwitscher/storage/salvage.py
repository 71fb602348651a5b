"""Reading what can still be read of a damaged database."""

import sqlite3
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any

from zwitscher.storage.reading import columns_in, quoted
from zwitscher.storage.records import Table
from zwitscher.storage.validity import validity_in

KEY_BYTES = 20
_UNREADABLE = (sqlite3.DatabaseError, MemoryError, UnicodeError)  # a length or name is nonsense


def salvage(db: sqlite3.Connection, name: str) -> tuple[Table, Iterator[Any]]:
    """A table, which is `whole` if no damage shows in it, and its valid rows."""
    db.text_factory = lambda text: text.decode(errors="surrogateescape")  # which is not valid
    table = Table(name, columns_in(db, name), whole=False)
    everything = f'SELECT {quoted(table.columns)} FROM "{name}" NOT INDEXED'
    with suppress(*_UNREADABLE):
        (verdict,) = db.execute(f'PRAGMA quick_check("{name}")').fetchone()
        if verdict == "ok" and all(map(validity_in(table), db.execute(everything))):
            return table._replace(whole=True), db.execute(everything)
    return table, _Walk(db, table).rows()


class _Walk:
    """Through a table by its key, taken as a number, however unevenly the keys are spread.

    It leaps over a bad page in growing steps, and then reads back to it from the other side.
    """

    def __init__(self, db: sqlite3.Connection, table: Table) -> None:
        self._db, self._table, self._is_valid = db, table, validity_in(table)
        self._key, self._is_text = "rowid", False
        if db.execute("SELECT 1 FROM pragma_table_list(?) WHERE wr", [table.table]).fetchall():
            query = "SELECT name, type = 'TEXT' FROM pragma_table_info(?) WHERE pk = 1"
            for key, is_text in db.execute(query, [table.table]):  # none, if its name is garbled
                self._key, self._is_text = quoted([key]), is_text

    def rows(self) -> Iterator[Any]:
        """Some come more than once."""
        stretches = [(-1, (256**KEY_BYTES if self._is_text else 2**63) - 1, False)]
        while stretches:
            near, far, going_back = stretches.pop()
            step, length, reached = 0, abs(far - near), None
            while reached is None and step < length:
                step = min(step + step // 4 + 1, length)
                start = near + step if near < far else near - step
                reached = yield from self._read(start, far, rising=near < far)
            if length and (not going_back or 1 < step < length):
                stretches.append((start, max(near, 0), True))
            if reached is not None:
                stretches.append((reached, far, False))

    def _read(self, start: int, end: int, *, rising: bool) -> Generator[Any, None, int | None]:
        """Returns how far it came, if it read anything."""
        key, place = self._key, "CAST(? AS TEXT)" if self._is_text else "?"
        beyond, order, sign = (">=", "ASC", 1) if rising else ("<=", "DESC", -1)
        query = (
            f'SELECT {key}, {quoted(self._table.columns)} FROM "{self._table.table}" NOT INDEXED '
            f"WHERE {key} {beyond} {place} ORDER BY {key} {order}"
        )
        reached = None
        with suppress(*_UNREADABLE):
            for limit in (1, -1):  # the driver looks ahead, and withholds the row before a bad one
                given = start.to_bytes(KEY_BYTES).rstrip(b"\0") if self._is_text else start
                for row in self._db.execute(f"{query} LIMIT {limit}", [given]):
                    if self._is_valid(row[1:]):
                        yield row[1:]
                        if sign * (at := self._number(row[0])) > sign * end:
                            return end
                        reached = at if sign * at >= sign * start else reached
            return end
        return reached

    def _number(self, key: Any) -> int:
        if not self._is_text:
            return int(key)
        return int.from_bytes(key.encode()[:KEY_BYTES].ljust(KEY_BYTES, b"\0"))

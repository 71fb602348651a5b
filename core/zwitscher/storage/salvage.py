"""Reading what can still be read of a damaged database."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from zwitscher.storage.reading import columns_in, quoted
from zwitscher.storage.records import Table

# A table is read in so many parts, each from both ends, so a bad page costs little but itself.
PARTS = 4096
SMALLEST_ROW_BYTES = 40
_KINDS: dict[str, type | tuple[type, ...]] = {
    "TEXT": str,
    "INTEGER": int,
    "BOOLEAN": int,
    "FLOAT": (int, float),
    "BLOB": bytes,
}


def salvage(db: sqlite3.Connection, name: str) -> tuple[Table, Iterator[Any]]:
    """A table, which is `whole` if no damage shows in it, and its rows."""
    facts = db.execute('SELECT type, "notnull" FROM pragma_table_info(?)', [name]).fetchall()
    table = Table(name, columns_in(db, name), whole=False)
    everything = f'SELECT {quoted(table.columns)} FROM "{name}" NOT INDEXED'

    def is_plausible(row: tuple[object, ...]) -> bool:
        return all(_is_plausible(value, *fact) for value, fact in zip(row, facts, strict=True))

    with suppress(sqlite3.DatabaseError, MemoryError):
        (verdict,) = db.execute(f'PRAGMA quick_check("{name}")').fetchone()
        if verdict == "ok" and all(map(is_plausible, db.execute(everything))):
            return table._replace(whole=True), db.execute(everything)
    return table, filter(is_plausible, _around_damage(db, name, everything))


def _around_damage(db: sqlite3.Connection, name: str, everything: str) -> Iterator[Any]:
    key, fences = _fences(db, name)
    for part in pairwise(fences):
        for direction in ("ASC", "DESC"):
            query = f"{everything} WHERE {key} >= ? AND {key} < ? ORDER BY {key} {direction}"
            with suppress(sqlite3.DatabaseError, MemoryError):  # a length may be nonsense
                yield from db.execute(query, part)
                break


def _fences(db: sqlite3.Connection, name: str) -> tuple[str, list[Any]]:
    """The table's key, and values that divide it. Numbers sort before texts, and blobs last."""
    (definition,) = db.execute("SELECT sql FROM sqlite_master WHERE name = ?", [name]).fetchone()
    if "WITHOUT ROWID" in definition:
        (key,) = db.execute("SELECT name FROM pragma_table_info(?) WHERE pk = 1", [name]).fetchone()
        return f'"{key}"', [-(2**63), *(f"{part:03x}" for part in range(PARTS)), b""]
    (size,) = db.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    step = size // SMALLEST_ROW_BYTES // PARTS + 1
    return "rowid", [*range(0, step * PARTS, step), 2**63 - 1]


def _is_plausible(value: object, kind: str, required: bool) -> bool:
    if isinstance(value, str) and ("\0" in value or "\N{REPLACEMENT CHARACTER}" in value):
        return False
    return not required if value is None else isinstance(value, _KINDS.get(kind, object))

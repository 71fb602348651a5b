"""A database's rows as lines of JSON, which are made without a copy of it on the card.

A heading comes first. Each table has a line with its columns, and then lines of rows. The last
line counts the rows. Indexes and rollups are left out, since they follow from the rest.
"""

import json
import sqlite3
import time
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from zwitscher.storage.reading import columns_in, quoted, revision_in, sequence_in

ROWS_A_LINE = 200
LONGEST_LINE_BYTES = 16_000_000
NOT_RECORDS = {"alembic_version", "sqlite_sequence", "tallies", "kinds", "fates", "litter"}

OWNED = ("evidence", "reviews")
OF_EVENTS = ("tracks", "media", "embeddings", "rescorings")
_CHANGED = "SELECT id FROM observations WHERE sequence > :after"
_THEIR_EVENTS = f"SELECT event_id FROM evidence WHERE observation_id IN ({_CHANGED})"
# What belongs to the observations that have changed. Other tables are small, and go whole.
CHANGES = {
    "observations": "sequence > :after",
    **dict.fromkeys(OWNED, f"observation_id IN ({_CHANGED})"),
    "events": f"deleted OR id IN ({_THEIR_EVENTS})",
    **dict.fromkeys(OF_EVENTS, f"event_id IN ({_THEIR_EVENTS})"),
}


class Heading(NamedTuple):
    revision: str
    time: float
    sequence: int
    after: int | None
    """Only the changes after this number are in it."""


class Table(NamedTuple):
    table: str
    columns: list[str]
    whole: bool


Rows = list[list[Any]]


def tables_in(db: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return [name for (name,) in db.execute(query) if name not in NOT_RECORDS]


def write(db: sqlite3.Connection, after: int | None = None) -> Iterator[bytes]:
    yield _line(Heading(revision_in(db), time.time(), sequence_in(db), after)._asdict())
    count = 0
    for name in tables_in(db):
        table = Table(name, columns_in(db, name), whole=after is None or name not in CHANGES)
        yield _line(table._asdict())
        wanted = "true" if table.whole else CHANGES[name]
        query = f'SELECT {quoted(table.columns)} FROM "{name}" WHERE {wanted}'
        cursor = db.execute(query, {"after": after})
        while rows := cursor.fetchmany(ROWS_A_LINE):
            count += len(rows)
            yield _line(rows)
    yield _line({"rows": count})


def heading(line: bytes) -> Heading:
    try:
        return Heading(**json.loads(line))
    except TypeError:
        raise ValueError("it has no heading") from None


def read(lines: Iterable[bytes]) -> Iterator[Table | Rows]:
    """What follows the heading. Raises `ValueError` unless all of it is there."""
    count, expected = 0, None
    for line in lines:
        match json.loads(line, object_hook=_blob):
            case list(rows):
                count += len(rows)
                yield rows
            case {"table": str(name), "columns": list(columns), "whole": bool(whole)}:
                yield Table(name, columns, whole)
            case {"rows": total}:
                expected = total
    if count != expected:
        raise ValueError("rows are missing")


def _line(content: object) -> bytes:
    text = json.dumps(
        content, separators=(",", ":"), default=lambda blob: {"base64": b64encode(blob).decode()}
    )
    return f"{text}\n".encode()


def _blob(value: dict[str, Any]) -> object:
    return b64decode(value["base64"]) if "base64" in value else value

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

from zwitscher.storage.reading import columns_in, import_stamp_in, quoted, revision_in, sequence_in

ROWS_A_LINE = 200
LONGEST_LINE_BYTES = 16_000_000
NOT_RECORDS = {"alembic_version", "sqlite_sequence", "tallies", "kinds", "fates", "litter"}

OWNED = ("evidence", "reviews")
OF_EVENTS = ("tracks", "media", "embeddings", "rescorings")
_CHANGED = "SELECT id FROM observations WHERE sequence > :after"
_THEIR_EVENTS = f"SELECT event_id FROM evidence WHERE observation_id IN ({_CHANGED})"
# What belongs to the observations that have changed. Other tables go whole, but for `gaps`.
CHANGES = {
    "observations": "sequence > :after",
    **dict.fromkeys(OWNED, f"observation_id IN ({_CHANGED})"),
    "events": f"deleted OR id IN ({_THEIR_EVENTS})",
    **dict.fromkeys(OF_EVENTS, f"event_id IN ({_THEIR_EVENTS})"),
}
# Gaps have no change numbers, but seldom change once they are a day old. These sums would tell.
_SETTLED_BY = 'SELECT coalesce(max("end"), 0) - 86400000 FROM gaps'
_SUMS = """
    SELECT ?1, count(*), sum(id), sum(start % 1000000007), sum("end" % 1000000007),
        sum(length(reason) * id) FROM gaps NOT INDEXED WHERE "end" < ?1
"""


class Heading(NamedTuple):
    revision: str
    time: float
    sequence: int
    after: int | None
    """Only the changes after this number are in it."""
    import_stamp: int
    settled_gaps: list[int]
    """A time, and the sums of the gaps that ended before it."""


class Table(NamedTuple):
    table: str
    columns: list[str]
    whole: bool
    since: int | None = None
    """It has just the rows that end at this time or later."""


Rows = list[list[Any]]


def tables_in(db: sqlite3.Connection) -> list[str]:
    """Observations and their evidence first, since they tell what has changed."""
    # Not from `sqlite_master`, whose last rows an import moves to the file's fragile end.
    query = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND name NOT LIKE 'sqlite%'"
    names = {name for (name,) in db.execute(query)} - NOT_RECORDS
    return [name for name in CHANGES if name in names] + sorted(names - CHANGES.keys())


def write(db: sqlite3.Connection, previous: Heading | None = None) -> Iterator[bytes]:
    """Everything, or what has changed since a previous backup."""
    after = previous.sequence if previous else None
    settled = _sums(db, *db.execute(_SETTLED_BY).fetchone())
    first = Heading(
        revision_in(db), time.time(), sequence_in(db), after, import_stamp_in(db), settled
    )
    yield _line(first._asdict())
    count = 0
    for name in tables_in(db):
        table = Table(name, columns_in(db, name), whole=after is None or name not in CHANGES)
        wanted = "true" if table.whole else CHANGES[name]
        if name == "gaps" and previous:
            since = previous.settled_gaps[0]
            if _sums(db, since) == previous.settled_gaps:
                table, wanted = table._replace(whole=False, since=since), '"end" >= :since'
        yield _line(table._asdict())
        query = f'SELECT {quoted(table.columns)} FROM "{name}" WHERE {wanted}'
        cursor = db.execute(query, {"after": after, "since": table.since})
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
            case {
                "table": str(name),
                "columns": list(columns),
                "whole": bool(whole),
                "since": since,
            }:
                yield Table(name, columns, whole, since)
            case {"rows": total}:
                expected = total
    if count != expected:
        raise ValueError("rows are missing")


def _sums(db: sqlite3.Connection, before: int) -> list[int]:
    return list(db.execute(_SUMS, [before]).fetchone())


def _line(content: object) -> bytes:
    text = json.dumps(
        content, separators=(",", ":"), default=lambda blob: {"base64": b64encode(blob).decode()}
    )
    return f"{text}\n".encode()


def _blob(value: dict[str, Any]) -> object:
    return b64decode(value["base64"]) if "base64" in value else value

"""Inserting thousands of observations at once. Counting each by itself would take most time."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import sqlalchemy as sa

from zwitscher.store import quarters
from zwitscher.store.quarters import EMPTY_STRIP, IN_A_WEEK, QUARTER
from zwitscher.times import MILLISECOND

_TRIGGERS = """
    SELECT name, sql FROM sqlite_master WHERE name IN ('tallies_after_insert', 'kinds_after_insert')
"""
_KINDS = """
    INSERT INTO kinds (scientific_name, facets, common_name, number, best)
    SELECT scientific_name, facets, common_name, count(*), max(confidence)
    FROM observations NOT INDEXED WHERE rowid > ? GROUP BY scientific_name, facets
    ON CONFLICT (scientific_name, facets)
    DO UPDATE SET number = number + excluded.number, best = max(best, excluded.best)
"""
_QUARTERS = f"""
    SELECT scientific_name, station, start / {QUARTER // MILLISECOND}
    FROM observations NOT INDEXED WHERE rowid > ? AND status = 'confirmed'
"""
_STRIP = "SELECT visits FROM tallies WHERE week = ? AND scientific_name = ? AND station = ?"
_TALLY = """
    INSERT INTO tallies (week, scientific_name, station, visits) VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET visits = excluded.visits
"""


def stamp(db: sa.Connection) -> None:
    """Tells the backups that this transaction changes what no change number shows."""
    db.exec_driver_sql(f"PRAGMA user_version = {secrets.randbits(31)}")


@contextmanager
def counted_together(db: sa.Connection) -> Iterator[None]:
    """Within a transaction that only inserts. Nobody else ever finds the triggers missing."""
    before = db.exec_driver_sql("SELECT coalesce(max(rowid), 0) FROM observations").scalar_one()
    triggers = db.exec_driver_sql(_TRIGGERS).all()
    for name, _ in triggers:
        db.exec_driver_sql(f"DROP TRIGGER {name}")
    yield
    db.exec_driver_sql(_KINDS, (before,))
    _tally(db, before)
    for _, creation in triggers:
        db.exec_driver_sql(creation)


def _tally(db: sa.Connection, after_rowid: int) -> None:
    cursor = db.connection.cursor()
    cursor.execute(_QUARTERS, (after_rowid,))
    visits = defaultdict(list)
    for name, station, quarter in cursor.fetchall():
        visits[quarter // IN_A_WEEK, name, station].append(quarter % IN_A_WEEK)
    for key, of_week in visits.items():
        cursor.execute(_STRIP, key)
        (numbers,) = quarters.decode(cursor.fetchone() or [EMPTY_STRIP])
        numbers += np.bincount(of_week, minlength=IN_A_WEEK)
        cursor.execute(_TALLY, (*key, quarters.encode(numbers)))

"""Storing the spans in which a source was analysed, and those in which it was not."""

from collections.abc import Iterable
from datetime import datetime

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from zwitscher.effort import ADJOINING
from zwitscher.messages import Effort, Gap, Result, Sense
from zwitscher.store import quarters
from zwitscher.store.quarters import IN_A_WEEK, QUARTER, quarter_of, start_of
from zwitscher.store.schema import coverage, efforts, gaps

Span = tuple[datetime, datetime]


def store_gap(db: sa.Connection, gap: Gap) -> None:
    _join(db, gaps, gap, reason=gap.reason)


def store_effort(db: sa.Connection, effort: Effort) -> None:
    _join(db, efforts, effort, modality=effort.modality)
    touched = range(quarter_of(effort.time - ADJOINING), quarter_of(effort.end + ADJOINING) + 1)
    for week in quarters.weeks_of(touched):
        first = week * IN_A_WEEK
        within = range(max(first, touched.start), min(first + IN_A_WEEK, touched.stop))
        key = {"week": week, "modality": effort.modality}
        strip = db.scalar(sa.select(coverage.c.seconds).filter_by(**key))
        (seconds,) = quarters.decode([strip or quarters.EMPTY_STRIP])
        seconds[within.start - first : within.stop - first] = _covered(db, effort.modality, within)
        row = {"seconds": quarters.encode(seconds)}
        db.execute(insert(coverage).values(key | row).on_conflict_do_update(set_=row))


def _join(db: sa.Connection, table: sa.Table, span: Result, **alike: str) -> None:
    """Spans of one source that adjoin or overlap become one, so a repetition adds nothing."""
    same = {"station": span.station, "source": span.source, **alike}
    adjoining = table.delete().filter_by(**same).returning(table.c.start, table.c.end)
    adjoining = adjoining.where(
        table.c.end >= span.time - ADJOINING, table.c.start <= span.end + ADJOINING
    )
    starts, ends = zip((span.time, span.end), *db.execute(adjoining), strict=True)
    db.execute(table.insert().values(start=min(starts), end=max(ends), **same))


def _covered(db: sa.Connection, modality: Sense, within: range) -> quarters.Numbers:
    """The seconds of each quarter in which any source was analysed."""
    start, end = start_of(within.start), start_of(within.stop)
    query = sa.select(efforts.c.start, efforts.c.end).filter_by(modality=modality)
    spans = db.execute(query.where(efforts.c.end > start, efforts.c.start < end))
    edges = np.arange(len(within) + 1) * QUARTER.total_seconds()
    until_each_edge = np.zeros(len(edges))
    for begins, ends in _united(map(tuple, spans)):
        seconds = (begins - start).total_seconds(), (ends - start).total_seconds()
        until_each_edge += edges.clip(*seconds)
    return np.diff(until_each_edge).round().astype(np.int32)


def _united(spans: Iterable[Span]) -> list[Span]:
    united: list[Span] = []
    for start, end in sorted(spans):
        if united and start <= united[-1][1]:
            united[-1] = united[-1][0], max(end, united[-1][1])
        else:
            united.append((start, end))
    return united

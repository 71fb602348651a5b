"""Storing the spans in which a source was analysed, and those in which it was not.

A source's spans never overlap. Where two reports do, the one of higher rank holds, so neither
their order nor their repetition matters.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from zwitscher.effort import ADJOINING
from zwitscher.messages import Effort, Gap, Sense, SpeciesEvent
from zwitscher.sound import LONGEST_WINDOW
from zwitscher.store import quarters
from zwitscher.store.quarters import IN_A_WEEK, QUARTER, quarter_of, start_of
from zwitscher.store.schema import coverage, efforts, events, gaps

ANALYSED, UNEXPLAINED = "analysed", "not_running"
# Late sound may still be analysed after all, and vision knows better than its camera.
_LOWEST_RANK_FIRST = (
    UNEXPLAINED,
    "source_interrupted",
    ANALYSED,
    "source_flat",
    "night",
    "lost_in_transit",
    "no_model",
    "overloaded",
)


class Span(NamedTuple):
    start: datetime
    end: datetime
    fate: str


class Timeline:
    """One source's spans, within one transaction."""

    def __init__(self, db: sa.Connection, station: str, source: str, modality: Sense) -> None:
        self._db = db
        self._modality: Sense = modality
        self._key = {"station": station, "source": source, "modality": modality}

    def add(self, span: Span, *, fill: bool = False) -> None:
        """With `fill`, the time between it and the source's other spans becomes a gap."""
        before, reports = self._touching(span.start, span.end), [span]
        if fill and not before:
            reports.append(self._hole_around(span))
        if fill and (len(reports) > 1 or span.fate != ANALYSED):
            reports += self._shown_by_events(reports[-1])
            before = self._touching(min(reports).start, max(each.end for each in reports))
        self._replace(before, resolved([*before, *reports]))

    def move(self, since: datetime, until: datetime, step: timedelta) -> None:
        """What lies between these times was dated by a clock that has been put right."""
        before = self._touching(since, until)
        known = sorted(each for each in before if each.fate != UNEXPLAINED)
        early = [each._replace(end=min(each.end, since)) for each in known]
        late = [each._replace(start=max(each.start, until)) for each in known]
        self._replace(before, resolved([*early, *late]))
        for start, end, fate in known:
            if (start := max(start, since)) < (end := min(end, until)):
                self.add(Span(start + step, end + step, fate), fill=True)

    def forget(self, start: datetime, end: datetime) -> None:
        """That this time was analysed."""
        before = [each for each in self._touching(start, end) if each.fate == ANALYSED]
        early = [each._replace(end=min(each.end, start)) for each in before]
        late = [each._replace(start=max(each.start, end)) for each in before]
        self._replace(
            before, [each for each in (*early, *late) if each.end - each.start > ADJOINING]
        )

    def _touching(self, start: datetime, end: datetime) -> list[Span]:
        spans: list[Span] = []
        for table in (efforts, gaps):
            later = self._select(table).where(table.c.end >= start - ADJOINING)
            with self._db.execute(later.order_by(table.c.end)) as rows:
                spans += takewhile(lambda each: each.start <= end + ADJOINING, map(_span, rows))
        return spans

    def _hole_around(self, span: Span) -> Span:
        """Holes are filled as they arise, so there is one only beside a first or last span."""
        ends, starts = [], []
        for table in (efforts, gaps):
            end, own = table.c.end, self._select(table).limit(1)
            earlier = own.where(end < span.start).order_by(end.desc())
            ends += [row.end for row in self._db.execute(earlier)]
            starts += [
                row.start for row in self._db.execute(own.where(end > span.end).order_by(end))
            ]
        return Span(max(ends, default=span.start), min(starts, default=span.end), UNEXPLAINED)

    def _shown_by_events(self, hole: Span) -> list[Span]:
        """A classifier that is killed has not reported its last minutes, but its events have."""
        since = events.c.analysed_since
        query = sa.select(since, sa.func.max(events.c.end)).filter_by(**self._key).group_by(since)
        query = query.where(since.is_not(None), events.c.start < hole.end)
        query = query.where(events.c.end.between(hole.start, hole.end + LONGEST_WINDOW))
        return [
            Span(max(start, hole.start), end, ANALYSED) for start, end in self._db.execute(query)
        ]

    def has_gap_after(self, moment: datetime) -> bool:
        return self._db.scalar(self._select(gaps).where(gaps.c.end > moment).limit(1)) is not None

    def _select(self, table: sa.Table) -> sa.Select[datetime, datetime, str]:
        fate = gaps.c.reason if table is gaps else sa.literal(ANALYSED)
        return sa.select(table.c.start, table.c.end, fate).filter_by(**self._key)

    def _replace(self, before: list[Span], after: list[Span]) -> None:
        gone, new = set(before) - set(after), set(after) - set(before)
        for _, end, fate in gone:
            table = efforts if fate == ANALYSED else gaps
            self._db.execute(table.delete().filter_by(**self._key, end=end))
        for start, end, fate in new:
            row = {**self._key, "start": start, "end": end}
            if fate == ANALYSED:
                self._db.execute(efforts.insert(), row)
            else:
                self._db.execute(gaps.insert(), row | {"reason": fate})
        # An effort that grows has only one edge that is new.
        edges = [
            {t for each in side if each.fate == ANALYSED for t in each[:2]} for side in (gone, new)
        ]
        if changed := edges[0] ^ edges[1]:
            _count_coverage(self._db, self._modality, min(changed), max(changed))


def store_gap(db: sa.Connection, gap: Gap, *, fill: bool = False) -> None:
    timeline = Timeline(db, gap.station, gap.source, gap.modality)
    timeline.add(Span(gap.time, gap.end, gap.reason), fill=fill)


def store_effort(db: sa.Connection, effort: Effort, *, fill: bool = False) -> None:
    timeline = Timeline(db, effort.station, effort.source, effort.modality)
    timeline.add(Span(effort.time, effort.end, ANALYSED), fill=fill)


def forget_effort(db: sa.Connection, effort: Effort) -> None:
    Timeline(db, effort.station, effort.source, effort.modality).forget(effort.time, effort.end)


def correct_gaps(db: sa.Connection, event: SpeciesEvent) -> None:
    """For an event that comes after its time was taken for a gap."""
    timeline = Timeline(db, event.station, event.source, event.modality)
    if event.analysed_since and timeline.has_gap_after(event.time):
        timeline.add(Span(event.analysed_since, event.end, ANALYSED), fill=True)


def resolved(reports: list[Span]) -> list[Span]:
    """Spans that do not overlap, in order."""
    changes: defaultdict[datetime, Counter[str]] = defaultdict(Counter)
    for start, end, fate in (each for each in reports if each.start < each.end):
        changes[start][fate] += 1
        changes[end][fate] -= 1
    spans: list[Span] = []
    covering: Counter[str] = Counter()
    for start, end in pairwise(sorted(changes)):
        covering += changes[start]
        if not covering:
            continue
        fate = max(covering, key=_LOWEST_RANK_FIRST.index)
        if fate == UNEXPLAINED and end - start <= ADJOINING:
            continue
        if spans and spans[-1].fate == fate and start - spans[-1].end <= ADJOINING:
            start = spans.pop().start
        spans.append(Span(start, end, fate))
    return spans


def _span(row: Iterable[object]) -> Span:
    return Span._make(row)


def _count_coverage(db: sa.Connection, modality: Sense, start: datetime, end: datetime) -> None:
    touched = range(quarter_of(start), quarter_of(end) + 1)
    for week in quarters.weeks_of(touched):
        first = week * IN_A_WEEK
        within = range(max(first, touched.start), min(first + IN_A_WEEK, touched.stop))
        key = {"week": week, "modality": modality}
        strip = db.scalar(sa.select(coverage.c.seconds).filter_by(**key))
        (seconds,) = quarters.decode([strip or quarters.EMPTY_STRIP])
        seconds[within.start - first : within.stop - first] = _covered(db, modality, within)
        if strip or seconds.any():
            row = {"seconds": quarters.encode(seconds)}
            db.execute(insert(coverage).values(key | row).on_conflict_do_update(set_=row))


def _covered(db: sa.Connection, modality: Sense, within: range) -> quarters.Numbers:
    """The seconds of each quarter in which any source was analysed."""
    start, end = start_of(within.start), start_of(within.stop)
    query = sa.select(efforts.c.start, efforts.c.end).filter_by(modality=modality)
    spans = db.execute(query.where(efforts.c.end > start, efforts.c.start < end))
    edges = np.arange(len(within) + 1) * QUARTER.total_seconds()
    until_each_edge = np.zeros(len(edges))
    for begins, ends, _ in resolved([Span(*each, ANALYSED) for each in spans]):
        seconds = (begins - start).total_seconds(), (ends - start).total_seconds()
        until_each_edge += edges.clip(*seconds)
    return np.diff(until_each_edge).round().astype(np.int32)

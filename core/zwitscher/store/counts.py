"""Confirmed visits and the effort behind them, by the hours, days and seasons of a time zone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import sqlalchemy as sa

from zwitscher.species import UNIDENTIFIED
from zwitscher.store import quarters
from zwitscher.store.quarters import IN_A_WEEK, Numbers, midnight, quarter_of
from zwitscher.store.schema import coverage, kinds, observations, tallies
from zwitscher.store.search import Search, having_facets, species_meant
from zwitscher.store.summaries import (
    CalendarDay,
    Habits,
    Hour,
    HourOfDay,
    SpeciesOfDay,
    SpeciesTotal,
    WeekOfYear,
)
from zwitscher.times import WEEKS

DAY = timedelta(days=1)
# Each row is a week, a key and a strip.
_VISITS = sa.select(tallies.c.week, tallies.c.scientific_name, tallies.c.visits)
_EFFORT = sa.select(coverage.c.week, coverage.c.modality, coverage.c.seconds)


class Counts:
    def __init__(self, engine: sa.Engine, common_names: Callable[[], Mapping[str, str]]) -> None:
        self._engine = engine
        self._common_names = common_names

    def species(self, name: str | None = None) -> list[SpeciesTotal]:
        """The most frequent first."""
        with self._engine.connect() as db:
            query = _recorded(_visit_start(), _visit_start(last=True))
            if name is not None:
                meant = species_meant(db, Search(species=name), self._common_names())
                query = query.where(kinds.c.scientific_name.in_(meant))
            totals = [SpeciesTotal(**self._named(row)) for row in db.execute(query).mappings()]
        return sorted(totals, key=lambda each: -each.visits)

    def day(self, day: date, zone: tzinfo) -> tuple[list[Hour], list[SpeciesOfDay]]:
        """The species come in the order of their first visits."""
        start, end = midnight(day, zone), midnight(day + DAY, zone)
        edges = [*_hour_starts(start, end, zone), quarter_of(end)]
        column = observations.c
        today, earlier = (column.start >= start) & (column.start < end), column.start < start
        query = _recorded(_visit_start(today), _visit_start(today, last=True))
        query = query.add_columns(_visit_start(earlier, last=True).label("previous"))
        with self._engine.connect() as db:
            visits, effort = _sums(db, _VISITS, edges), _attention(db, edges)
            rows = db.execute(query.where(kinds.c.scientific_name.in_(visits))).mappings().all()
        hours = [
            Hour(label=f"{begins.astimezone(zone):%H:%M}", start=begins, end=ends, **attention)
            for (begins, ends), attention in zip(
                pairwise(map(quarters.start_of, edges)), effort, strict=True
            )
        ]
        new_year, species = midnight(date(day.year, 1, 1), zone), []
        for row in sorted(rows, key=lambda row: row["first"]):
            by_hour, previous = visits[_nocase(row["scientific_name"])].tolist(), row["previous"]
            named = row["scientific_name"] != UNIDENTIFIED.scientific_name
            species.append(
                SpeciesOfDay(
                    **self._named(row) | {"visits": sum(by_hour)},
                    by_hour=by_hour,
                    first_ever=named and previous is None,
                    first_of_year=named and (previous is None or previous < new_year),
                )
            )
        return hours, species

    def calendar(self, year: int, zone: tzinfo, name: str | None = None) -> list[CalendarDay]:
        first, after = date(year, 1, 1), date(year + 1, 1, 1)
        days = [first + number * DAY for number in range((after - first).days)]
        edges = [quarter_of(midnight(day, zone)) for day in (*days, after)]
        with self._engine.connect() as db:
            query = _VISITS
            if name is not None:
                meant = species_meant(db, Search(species=name), self._common_names())
                query = query.where(tallies.c.scientific_name.in_(meant))
            by_species, effort = _sums(db, query, edges), _attention(db, edges)
        none = np.zeros(len(days), np.int32)
        visits = sum(by_species.values(), none).tolist()
        by_species.pop(_nocase(UNIDENTIFIED.scientific_name), None)
        species = sum((each > 0 for each in by_species.values()), none).tolist()
        return [
            CalendarDay(date=day, visits=visits[at], species=species[at], **effort[at])
            for at, day in enumerate(days)
        ]

    def habits(self, scientific_name: str, zone: tzinfo) -> Habits:
        queries = {
            "visits": _VISITS.filter_by(scientific_name=scientific_name),
            "listened": _EFFORT.filter_by(modality="heard"),
            "watched": _EFFORT.filter_by(modality="seen"),
        }
        with self._engine.connect() as db:
            folded = {name: _folded(db.execute(each).all(), zone) for name, each in queries.items()}
        rhythm = [
            HourOfDay(hour=hour, **{name: each[0][hour] for name, each in folded.items()})
            for hour in range(24)
        ]
        season = [
            WeekOfYear(week=week, **{name: each[1][week] for name, each in folded.items()})
            for week in WEEKS
        ]
        listened, watched = (sum(folded[name][0]) for name in ("listened", "watched"))
        days = folded["visits"][2]
        return Habits(listened=listened, watched=watched, days=days, rhythm=rhythm, season=season)

    def _named(self, row: sa.RowMapping) -> dict[str, Any]:
        translated = self._common_names().get(row["scientific_name"], row["english_name"])
        return {**row, "common_name": translated}


def _recorded(first: sa.ScalarSelect[Any], last: sa.ScalarSelect[Any]) -> sa.Select[Any]:
    query = sa.select(
        kinds.c.scientific_name,
        kinds.c.common_name.label("english_name"),
        sa.func.sum(kinds.c.number).label("visits"),
        first.label("first"),
        last.label("last"),
    )
    return query.where(having_facets(Search())).group_by(kinds.c.scientific_name)


def _visit_start(*conditions: sa.ColumnElement[bool], last: bool = False) -> sa.ScalarSelect[Any]:
    """Of the first or last visit of the species in a row of `kinds`."""
    column = observations.c
    query = sa.select(column.start).filter_by(status="confirmed")
    query = query.where(column.scientific_name == kinds.c.scientific_name, *conditions)
    return query.order_by(column.start.desc() if last else column.start).limit(1).scalar_subquery()


def _hour_starts(start: datetime, end: datetime, zone: tzinfo) -> Iterator[int]:
    """A change of the clocks begins an hour too, though on Lord Howe Island only half a one."""
    previous = None
    for quarter in range(quarter_of(start), quarter_of(end)):
        local = quarters.start_of(quarter).astimezone(zone)
        if (hour := (local.hour, local.utcoffset())) != previous:
            yield quarter
        previous = hour


def _attention(db: sa.Connection, edges: Sequence[int]) -> list[dict[str, int]]:
    seconds, none = _sums(db, _EFFORT, edges), np.zeros(len(edges) - 1, np.int32)
    both = zip(*(seconds.get(each, none).tolist() for each in ("heard", "seen")), strict=True)
    return [{"listened": listened, "watched": watched} for listened, watched in both]


def _sums(
    db: sa.Connection, strips: sa.Select[int, str, str], edges: Sequence[int]
) -> dict[str, Numbers]:
    """For each key that has any, in lower case: the sum between each edge and the next."""
    weeks, week = quarters.weeks_of(range(edges[0], edges[-1])), strips.selected_columns.week
    rows = db.execute(strips.where(week.between(weeks.start, weeks.stop - 1)).order_by(week)).all()
    keys = {key: at for at, key in enumerate({_nocase(key) for _, key, _ in rows})}
    sums, all_edges = np.zeros((len(keys), len(edges) - 1), np.int32), np.array(edges)
    for number, of_week in groupby(rows, lambda row: row[0]):
        _, names, texts = zip(*of_week, strict=True)
        cuts = (all_edges - number * IN_A_WEEK).clip(0, IN_A_WEEK)
        if len(spans := np.flatnonzero(np.diff(cuts))):
            parts = np.add.reduceat(quarters.decode(texts)[:, : cuts[-1]], cuts[spans], 1, np.int32)
            places = np.array([keys[_nocase(name)] for name in names])
            np.add.at(sums, (places[:, None], spans), parts)
    return {key: sums[at] for key, at in keys.items() if sums[at].any()}


def _nocase(name: str) -> str:
    """In lower case as SQLite has it, which knows only that of ASCII."""
    return name.encode().lower().decode()


def _folded(
    rows: Sequence[sa.Row[int, str, str]], zone: tzinfo
) -> tuple[list[int], list[int], int]:
    """The sums by hour of the day and by week of the year, and the number of days with any."""
    first_day, grid = quarters.by_local_hour([(week, strip) for week, _, strip in rows], zone)
    days = np.datetime64(first_day) + np.arange(len(grid))
    months = days.astype("datetime64[M]")
    # As `times.week_of`, for all days at once.
    weeks = months.astype(int) % 12 * 4 + np.minimum((days - months).astype(int) // 7, 3) + 1
    by_day = grid.sum(axis=1)
    season = np.bincount(weeks, by_day, WEEKS.stop)
    return (
        grid.sum(axis=0).astype(int).tolist(),
        season.astype(int).tolist(),
        int((by_day > 0).sum()),
    )

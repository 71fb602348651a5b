"""Days, the calendar and species: confirmed visits beside the effort, on the station's clock."""

import datetime as dt
from collections.abc import Callable
from typing import Annotated, Literal

from astral import Observer, sun
from fastapi import APIRouter, HTTPException, Path, Query
from pydantic import BaseModel, ConfigDict, Field

from zwitscher.observations import Observation
from zwitscher.settings import Settings
from zwitscher.store.summaries import CalendarDay, Habits, Hour, SpeciesOfDay, SpeciesTotal
from zwitscher.sun import observer_at
from zwitscher.times import now
from zwitscher_api.context import Station
from zwitscher_api.filters import FIRST_DAY, LAST_DAY, StationDay
from zwitscher_api.observation_routes import NOT_FOUND

router = APIRouter()


class Day(BaseModel):
    date: dt.date
    timezone: str
    sunrise: dt.datetime | None = Field(description="Null without a location, or if there is none.")
    sunset: dt.datetime | None
    hours: list[Hour] = Field(description="23 or 25 on the days when the clocks change.")
    species: list[SpeciesOfDay] = Field(description="In the order of their first visits.")


class CalendarWanted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    year: int | None = Field(
        None, ge=FIRST_DAY.year, le=LAST_DAY.year, description="This year, if left out."
    )
    species: str | None = Field(None, max_length=200, description="A scientific or common name.")


class Calendar(BaseModel):
    year: int
    timezone: str
    days: list[CalendarDay] = Field(description="Every day of the year.")


class SpeciesList(BaseModel):
    items: list[SpeciesTotal] = Field(description="The most frequent first.")


class SpeciesInFull(Habits, SpeciesTotal):
    timezone: str
    best_recordings: list[Observation]
    best_photos: list[Observation]


@router.get("/days/{date}")
def get_day(station: Station, date: StationDay | Literal["today"]) -> Day:
    """One of the station's days, hour by hour."""
    settings = station.settings()
    day = _today(settings) if date == "today" else date
    hours, species = station.history.counts.day(day, settings.zone)
    return Day(
        date=day,
        timezone=str(settings.zone),
        sunrise=_time_of(sun.sunrise, day, settings),
        sunset=_time_of(sun.sunset, day, settings),
        hours=hours,
        species=species,
    )


@router.get("/calendar")
def get_calendar(station: Station, wanted: Annotated[CalendarWanted, Query()]) -> Calendar:
    """A year, day by day, of all species or of one."""
    settings = station.settings()
    year = wanted.year or _today(settings).year
    days = station.history.counts.calendar(year, settings.zone, wanted.species or None)
    return Calendar(year=year, timezone=str(settings.zone), days=days)


@router.get("/species")
def list_species(station: Station) -> SpeciesList:
    """Every species with a confirmed visit."""
    return SpeciesList(items=station.history.counts.species())


@router.get("/species/{scientific_name:path}", responses=NOT_FOUND)
def get_species(
    station: Station,
    scientific_name: Annotated[str, Path(max_length=200)],
    limit: Annotated[int, Query(ge=1, le=50, description="Of recordings, and of photos.")] = 6,
) -> SpeciesInFull:
    """Its totals, daily rhythm and season over all years, and its best recordings and photos."""
    history, zone = station.history, station.settings().zone
    if not scientific_name or not (found := history.counts.species(scientific_name)):
        raise HTTPException(404, "This species has no confirmed visit.")
    name = found[0].scientific_name
    return SpeciesInFull(
        **dict(found[0]),
        **dict(history.counts.habits(name, zone)),
        timezone=str(zone),
        best_recordings=history.best_of(name, "clip", limit),
        best_photos=history.best_of(name, "photo", limit),
    )


def _today(settings: Settings) -> dt.date:
    return now().astimezone(settings.zone).date()


def _time_of(
    event: Callable[[Observer, dt.date, dt.tzinfo], dt.datetime], day: dt.date, settings: Settings
) -> dt.datetime | None:
    if (location := settings.location) is None:
        return None
    try:
        moment = event(observer_at(location), day, settings.zone)
    except ValueError:  # the sun stays up, or down
        return None
    return moment.astimezone(dt.UTC).replace(microsecond=0)

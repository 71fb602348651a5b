"""What the counts of days, years and species look like from outside. Confirmed visits only."""

import datetime as dt

from pydantic import BaseModel, Field


class Attention(BaseModel):
    listened: int = Field(description="Seconds in which any microphone was analysed.")
    watched: int = Field(description="Seconds in which any camera was analysed.")


class SpeciesTotal(BaseModel):
    scientific_name: str
    common_name: str = Field(description="In the station's language.")
    english_name: str
    visits: int
    first: dt.datetime = Field(description="The start of its first visit.")
    last: dt.datetime = Field(description="The start of its last visit.")


class Hour(Attention):
    label: str = Field(description="Its start on the station's clock, such as `02:00`.")
    start: dt.datetime
    end: dt.datetime


class SpeciesOfDay(SpeciesTotal):
    by_hour: list[int] = Field(description="Its visits in each of the day's `hours`.")
    first_of_year: bool
    first_ever: bool


class CalendarDay(Attention):
    date: dt.date
    visits: int
    species: int = Field(description="How many, without unidentified birds.")


class HourOfDay(Attention):
    hour: int = Field(description="On the station's clock, from 0 to 23.")
    visits: int


class WeekOfYear(Attention):
    week: int = Field(description="From 1 to 48: a month's begin on its 1st, 8th, 15th and 22nd.")
    visits: int


class Habits(Attention):
    """Of one species, over all years."""

    days: int = Field(description="On how many days it came.")
    rhythm: list[HourOfDay]
    season: list[WeekOfYear]

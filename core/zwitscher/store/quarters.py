"""Quarter hours of UTC, of which every time zone's hours and days are made.

Counts are kept by the quarter hour and sorted into local days only when they are read, so a new
time zone needs nothing counted again. A week of them is one text, a *strip*, with a character for
each: `0` for none, and onwards through Unicode. Ten years of a species are then 522 rows.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from zwitscher.times import EPOCH

QUARTER = timedelta(minutes=15)
IN_AN_HOUR = 4
IN_A_DAY = 24 * IN_AN_HOUR
IN_A_WEEK = 7 * IN_A_DAY
EMPTY_STRIP = "0" * IN_A_WEEK

Numbers = NDArray[np.int32]


def quarter_of(moment: datetime) -> int:
    return (moment - EPOCH) // QUARTER


def start_of(quarter: int) -> datetime:
    return EPOCH + quarter * QUARTER


def midnight(day: date, zone: tzinfo) -> datetime:
    """When the day begins there, in UTC."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


def weeks_of(quarters: range) -> range:
    return range(quarters.start // IN_A_WEEK, (quarters.stop - 1) // IN_A_WEEK + 1)


def decode(strips: Sequence[str]) -> Numbers:
    """A row for each strip."""
    characters = np.frombuffer("".join(strips).encode("utf-32-le"), "<i4")
    return characters.reshape(-1, IN_A_WEEK) - np.int32(ord("0"))


def encode(numbers: Numbers) -> str:
    return (numbers + ord("0")).astype("<i4").tobytes().decode("utf-32-le")


def on_the_clock(weeks: Sequence[int], zone: tzinfo) -> Numbers:
    """For each quarter of these weeks, its number as the zone's clocks would count it."""
    local = np.array(weeks, np.int32)[:, None] * IN_A_WEEK + np.arange(IN_A_WEEK, dtype=np.int32)
    for row, week in zip(local, weeks, strict=True):
        row += _offsets(week, zone)
    return local


@lru_cache(maxsize=4096)
def _offsets(week: int, zone: tzinfo) -> int | Numbers:
    """One number for a week in which the clocks do not change."""

    def offset(quarter: int) -> int:
        return (start_of(quarter).astimezone(zone).utcoffset() or timedelta()) // QUARTER

    quarters = range(week * IN_A_WEEK, (week + 1) * IN_A_WEEK)
    if (first := offset(quarters[0])) == offset(quarters[-1]):
        return first
    return np.array([offset(each) for each in quarters], np.int32)

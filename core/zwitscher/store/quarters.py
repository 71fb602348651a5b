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
    numbers: Numbers = characters - ord("0")
    return numbers.reshape(-1, IN_A_WEEK)


def encode(numbers: Numbers) -> str:
    return (numbers + ord("0")).astype("<i4").tobytes().decode("utf-32-le")


def by_local_hour(strips: Sequence[tuple[int, str]], zone: tzinfo) -> tuple[date, Numbers]:
    """The sum of strips, given with their weeks: the first day, and a row of 24 hours a day."""
    weeks = [week for week, _ in strips] or [0]
    first_day = 7 * min(weeks) - 1  # no zone is more than a day from UTC
    local = np.zeros((7 * max(weeks) + 8 - first_day) * IN_A_DAY, np.int32)
    for week, strip in strips:
        (numbers,), offsets = decode([strip]), _offsets(week, zone)
        start = week * IN_A_WEEK - first_day * IN_A_DAY
        if isinstance(offsets, int):
            local[start + offsets : start + offsets + IN_A_WEEK] += numbers
        else:
            np.add.at(local, start + offsets + np.arange(IN_A_WEEK), numbers)
    hours = local.reshape(-1, 24, IN_AN_HOUR) @ np.ones(IN_AN_HOUR, np.int32)
    return EPOCH.date() + timedelta(days=first_day), hours.astype(np.int32)


@lru_cache(maxsize=4096)
def _offsets(week: int, zone: tzinfo) -> int | Numbers:
    """One number for a week in which the clocks do not change."""

    def offset(quarter: int) -> int:
        return (start_of(quarter).astimezone(zone).utcoffset() or timedelta()) // QUARTER

    quarters = range(week * IN_A_WEEK, (week + 1) * IN_A_WEEK)
    if (first := offset(quarters[0])) == offset(quarters[-1]):
        return first
    return np.array([offset(each) for each in quarters], np.int32)

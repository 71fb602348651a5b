"""Time as the station keeps it: UTC, to the millisecond."""

import time
from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
_END_OF_TIME = datetime(2200, 1, 1, tzinfo=UTC)

WEEKS = range(1, 49)
ALL_YEAR = -1


def now() -> datetime:
    return datetime.fromtimestamp(time.time(), UTC)


def to_milliseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def from_milliseconds(milliseconds: int) -> datetime:
    return EPOCH + milliseconds * MILLISECOND


def week_of(day: date) -> int:
    """BirdNET's week: four to a month, so not the ISO week."""
    return (day.month - 1) * 4 + min((day.day - 1) // 7 + 1, 4)


def _as_kept(moment: datetime) -> datetime:
    if not EPOCH <= moment < _END_OF_TIME:
        raise ValueError("the year must be between 1970 and 2199")
    return from_milliseconds(to_milliseconds(moment))


Instant = Annotated[AwareDatetime, AfterValidator(_as_kept)]

"""The parameters of a list of observations, and the search that they mean."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta, tzinfo
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from zwitscher.messages import Verdict
from zwitscher.observations import Modality, Observation, Status
from zwitscher.store.quarters import midnight
from zwitscher.store.search import Search
from zwitscher.times import Instant, from_milliseconds, to_milliseconds

FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(2199, 12, 31)


def _written_as_a_date(value: object) -> object:
    """Or a number would be taken for seconds since 1970."""
    if isinstance(value, str) and not re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        raise ValueError("a day is written like 2026-05-04")
    return value


StationDay = Annotated[date, Field(ge=FIRST_DAY, le=LAST_DAY), BeforeValidator(_written_as_a_date)]


class Selection(BaseModel):
    """Among the confirmed observations."""

    model_config = ConfigDict(extra="forbid")  # a mistyped filter must not return everything

    species: str | None = Field(None, max_length=200, description="A scientific or common name.")
    q: str | None = Field(
        None, max_length=200, description="Part of a name: Latin, English or the station's."
    )
    station: str | None = Field(None, max_length=64)
    modality: Modality | None = None
    verdict: Verdict | Literal["none"] | None = Field(None, description="The owner's.")
    starred: bool | None = None
    has_clip: bool | None = None
    has_photo: bool | None = None
    since: Instant | None = Field(None, description="Those that start at this time or later.")
    until: Instant | None = Field(None, description="Those that start before this time.")
    day: StationDay | None = Field(None, description="Those that start on this day at the station.")
    from_day: StationDay | None = None
    to_day: StationDay | None = Field(None, description="The last day that is included.")
    min_confidence: float = Field(0, ge=0, le=1)

    def search(self, zone: tzinfo) -> Search:
        starts = [midnight(day, zone) for day in (self.day, self.from_day) if day]
        ends = [midnight(day + timedelta(days=1), zone) for day in (self.day, self.to_day) if day]
        return Search(
            part_of_name=self.q,
            since=max(filter(None, [self.since, *starts]), default=None),
            until=min(filter(None, [self.until, *ends]), default=None),
            **self.model_dump(include=_AS_THEY_ARE),
        )


class Filters(Selection):
    status: list[Status] = Field(
        ["confirmed"], description="`verdict=rejected` finds retracted ones without it."
    )
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,13}-[0-9a-z]{1,64}$", description="The previous page's `next`."
    )

    def search(self, zone: tzinfo) -> Search:
        rejected = self.verdict == "rejected" and self.status == ["confirmed"]
        return replace(
            super().search(zone),
            statuses=["retracted"] if rejected else self.status,
            before=_position(self.cursor) if self.cursor else None,
        )


_AS_THEY_ARE = set(
    "species station modality verdict starred has_clip has_photo min_confidence".split()
)


def cursor_after(observation: Observation) -> str:
    return f"{to_milliseconds(observation.start)}-{observation.id}"


def _position(cursor: str) -> tuple[datetime, str]:
    start, _, observation_id = cursor.partition("-")
    return from_milliseconds(int(start)), observation_id

"""From the time on a local clock to UTC."""

import re
import sys
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

import typer
from pydantic import TypeAdapter, ValidationError

from zwitscher.errors import ZwitscherError, explain
from zwitscher.settings import TimeZone
from zwitscher.times import MILLISECOND, to_milliseconds
from zwitscher_cli.importing.rows import DAY, SECOND, Fate, SkipError
from zwitscher_cli.terminal import say

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)
# Rows of several microphones are written a little out of order.
_DISORDER = 120 * SECOND


def zone_named(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead)
    try:
        return ZoneInfo(TypeAdapter(TimeZone).validate_python(name))
    except ValidationError as error:
        raise ZwitscherError(f"{name!r} is {explain(error)}") from None


class Clock:
    """Asks for its zone only when a time has none."""

    def __init__(self, zone_name: str | None, suggestion: str | None) -> None:
        self.zone_if_known = zone_named(zone_name) if zone_name else None
        self._suggestion = suggestion
        self._steady_midnight = lru_cache(1024)(self._midnight_if_steady)
        self._latest_twice: dict[date, int] = {}
        self._set_back: set[date] = set()
        self._twice = self._never = 0

    @property
    def zone(self) -> tzinfo:
        self.zone_if_known = self.zone_if_known or self._ask()
        return self.zone_if_known

    def _ask(self) -> tzinfo:
        if not (sys.stdin and sys.stdin.isatty()):
            example = self._suggestion or "Europe/Berlin"
            raise ZwitscherError(
                "The times have no time zone. Name that of the recorder's clock, "
                f"as in --timezone {example} or --timezone UTC."
            )
        while True:
            question = "The times have no time zone. Which was the recorder's clock set to?"
            try:
                return zone_named(typer.prompt(question, self._suggestion, err=True).strip())
            except ZwitscherError as error:
                say(str(error))

    def of_row(self, day: date, since_midnight: int) -> int:
        """Call it in the order of writing, which tells the two passes of an autumn hour apart."""
        if (midnight := self._steady_midnight(day)) is not None:
            return midnight + since_midnight
        first, second = self._readings(day, since_midnight)
        if first >= second:
            self._never += first > second
            return first
        self._twice += 1
        if since_midnight < self._latest_twice.get(day, 0) - _DISORDER:
            self._set_back.add(day)
        self._latest_twice[day] = since_midnight
        return second if day in self._set_back else first

    def of_recording(self, start: datetime) -> int:
        if start.tzinfo:
            return to_milliseconds(start)
        since_midnight = (start - datetime.combine(start, time())) // MILLISECOND
        first, second = self._readings(start.date(), since_midnight)
        if first != second:
            raise SkipError(
                f"{start} came {'twice' if first < second else 'never'} in {self.zone}, as the "
                "clocks changed. Name the recorder's offset, as in --timezone UTC+1.",
                Fate.NO_TIME,
            )
        return first

    def remarks(self) -> list[str]:
        twice = (
            f"Rows in an hour that came twice as the clocks went back: {self._twice:,}. "
            "They count as its first pass until their times step back."
        )
        never = (
            f"Rows in an hour that the clocks skipped: {self._never:,}. "
            "They count as winter time. Is the time zone right?"
        )
        return [text for text, rows in ((twice, self._twice), (never, self._never)) if rows]

    def _midnight_if_steady(self, day: date) -> int | None:
        edges = {*self._readings(day, 0), *(each - DAY for each in self._readings(day, DAY))}
        return edges.pop() if len(edges) == 1 else None

    def _readings(self, day: date, since_midnight: int) -> tuple[int, int]:
        """By the offsets before and after a change of the clocks."""
        local = datetime.combine(day, time(), self.zone) + since_midnight * MILLISECOND
        return to_milliseconds(local), to_milliseconds(local.replace(fold=1))

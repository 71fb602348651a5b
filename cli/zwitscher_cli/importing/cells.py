"""Dates, times and scores, as programs write them and as spreadsheets write them again."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from functools import cached_property, lru_cache
from unicodedata import normalize

from zwitscher.errors import ZwitscherError
from zwitscher_cli.importing.command import DateOrder
from zwitscher_cli.importing.rows import SECOND, SkipError

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MIDNIGHT = re.compile(r"[ t](00?:00|12:00(?=.*am))(:00(\.0+)?)? ?(am)?$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
# 25-05-04 may as well begin with its year.
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|(?<!-)\d\d)")
_DAY_AND_NAME = re.compile(r"(?P<day>\d\d?)\W+(?P<month>[a-z]{3})[a-z]*\W+(?P<year>\d{4}|\d\d)")
_NAME_AND_DAY = re.compile(r"(?P<month>[a-z]{3})[a-z]*\W+(?P<day>\d\d?)\W+(?P<year>\d{4}|\d\d)")
_CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?")


def shown(cell: object) -> str:
    return repr(cell)[:60]


def score(cell: str | float | None) -> float:
    try:
        value = float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        value = _spelt_score(str(cell))
    if not 0 <= value <= 1:
        raise SkipError(f"the confidence {shown(cell)} is no number from 0 to 1")
    return round(value, 4)


def _spelt_score(cell: str) -> float:
    text = _plain(cell).replace(",", ".")
    with suppress(ValueError):
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    return -1.0


@lru_cache(maxsize=100_000)
def since_midnight(cell: str) -> int:
    if clock := _CLOCK.fullmatch(_plain(cell)):
        hours, minutes, seconds, half = clock.groups()
        if seconds is None:
            raise SkipError(
                f"the time {shown(cell)} has lost its seconds. Import the original file, or "
                "format the column as hh:mm:ss and save it again"
            )
        hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
        if int(hours) <= (12 if half else 23):
            return ((hour * 60 + int(minutes)) * 60 + int(seconds)) * SECOND
    raise SkipError(f"the time {shown(cell)} is not like 05:12:09")


class Dates:
    """Reads the dates of one source. All of them together may tell what 04/05/2025 means."""

    def __init__(
        self, order: DateOrder | None, with_weeks: Callable[[], Iterable[tuple[str, str]]] = list
    ) -> None:
        self._given, self._with_weeks = order, with_weeks
        self.read = lru_cache(4096)(self._read)

    def _read(self, cell: str) -> date:
        readings = _readings(cell)
        if len(set(readings.values())) > 1 or (self._given and len(readings) == 1):
            if (order := self._given or self._order) is None:
                raise ZwitscherError(
                    f"The date {shown(cell)} may have its day or its month first, and the other "
                    "rows do not tell. Add --date-order dmy or --date-order mdy."
                )
            readings = {order: readings[order]} if order in readings else {}
        if not readings:
            raise SkipError(f"the date {shown(cell)} is not like 2025-05-04")
        return next(iter(readings.values()))

    @cached_property
    def _order(self) -> DateOrder | None:
        told: set[DateOrder] = set()
        for cell, week in self._with_weeks():
            fitting = readings = _readings(cell)
            if len(readings) > 1:
                fitting = {k: v for k, v in readings.items() if str(v.isocalendar().week) == week}
            if len(fitting) == 1:
                told |= fitting.keys()
        return told.pop() if len(told) == 1 else None


@lru_cache(maxsize=4096)
def _readings(cell: str) -> dict[DateOrder, date]:
    """What it means in each order in which it means anything."""
    text = _MIDNIGHT.sub("", _plain(cell))
    parts: dict[DateOrder, tuple[str, ...]] = {}
    if found := _YEAR_FIRST.fullmatch(text):
        parts = dict.fromkeys(DateOrder, tuple(filter(None, found.groups())))
    elif found := _YEAR_LAST.fullmatch(text):
        one, mark, other, year = found.groups()
        month_first = (year, other, one) if mark == "." else (year, one, other)
        parts = {DateOrder.DAY_FIRST: (year, other, one), DateOrder.MONTH_FIRST: month_first}
    elif (found := _DAY_AND_NAME.fullmatch(text) or _NAME_AND_DAY.fullmatch(text)) and (
        found["month"] in _MONTHS
    ):
        month = str(_MONTHS.index(found["month"]) + 1)
        parts = dict.fromkeys(DateOrder, (found["year"], month, found["day"]))
    readings = {}
    for order, (year, month, day) in parts.items():
        with suppress(ValueError):
            if 1900 < (full_year := int(year) + 2000 * (len(year) == 2)) < 2200:
                readings[order] = date(full_year, int(month), int(day))
    return readings


def _plain(cell: object) -> str:
    return normalize("NFKC", str(cell)[:100]).strip().lstrip("'").lower()

"""Telling fusion how long each source was analysed, seldom enough to spare the SD card."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from zwitscher.messages import Effort, Sense

# Clocks are adjusted by a millisecond at a time, so spans that meet may not meet exactly.
ADJOINING = timedelta(milliseconds=100)
# A killed service leaves at most this much uncounted.
REPORT_SECONDS = 300.0
# So that a new station soon shows that it is at work.
FIRST_REPORT_SECONDS = 20.0


class EffortMeter:
    """Call `tick` about once a second, and `report` at shutdown."""

    def __init__(self, modality: Sense, deliver: Callable[[Effort], None]) -> None:
        self._modality = modality
        self._deliver = deliver
        self._open: dict[tuple[str, str], tuple[datetime, datetime]] = {}
        self._due_at: float | None = None

    def note(self, station: str, source: str, start: datetime, end: datetime) -> None:
        key = station, source
        if key in self._open and abs(start - self._open[key][1]) > ADJOINING:
            self._report(key)
        first = self._open[key][0] if key in self._open else start
        self._open[key] = min(first, start), end
        self._due_at = self._due_at or time.monotonic() + FIRST_REPORT_SECONDS

    def tick(self) -> None:
        if self._due_at and time.monotonic() >= self._due_at:
            self.report()

    def report(self) -> None:
        self._due_at = time.monotonic() + REPORT_SECONDS
        for key in list(self._open):
            self._report(key)

    def _report(self, key: tuple[str, str]) -> None:
        (station, source), (start, end) = key, self._open.pop(key)
        self._deliver(
            Effort(station=station, source=source, time=start, end=end, modality=self._modality)
        )

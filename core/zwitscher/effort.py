"""Telling fusion what became of each source's time, seldom enough to spare the SD card."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Generic, TypeVar

from zwitscher.messages import Effort, Gap

# Clocks are adjusted by a millisecond at a time, so spans that meet may not meet exactly.
ADJOINING = timedelta(milliseconds=100)
REPORT_EVERY = timedelta(minutes=5)
# So that a new station soon shows that it is at work, and an outage is soon on record.
FIRST_REPORT = timedelta(seconds=20)

Span = TypeVar("Span", Effort, Gap)


class Meter(Generic[Span]):
    """Joins each source's short spans into long ones. Call `report` at shutdown."""

    def __init__(self, deliver: Callable[[Span], None]) -> None:
        self._deliver: Callable[[Span], None] = deliver
        self._open: dict[str, Span] = {}
        self._due_at: dict[str, datetime] = {}

    def note(self, span: Span) -> Span:
        """Returns the span together with all before it that adjoins and is not yet reported."""
        source = span.source
        if earlier := self._continued_by(span):
            span = span.model_copy(update={"time": min(earlier.time, span.time)})
        else:
            self.end(source)
            self._due_at[source] = span.time + FIRST_REPORT
        self._open[source] = span
        if span.end >= self._due_at[source]:
            self.end(source)
            self._open[source] = span.model_copy(update={"time": span.end})
            self._due_at[source] = span.end + REPORT_EVERY
        return span

    def since(self, span: Span) -> datetime:
        """From when the span will reach once it is noted."""
        return (self._continued_by(span) or span).time

    def end(self, source: str) -> None:
        if (span := self._open.pop(source, None)) and span.time < span.end:
            self._deliver(span)

    def report(self) -> None:
        for source in list(self._open):
            self.end(source)

    def _continued_by(self, span: Span) -> Span | None:
        if (earlier := self._open.get(span.source)) is None:
            return None
        times = {"time", "end"}
        alike = earlier.model_dump(exclude=times) == span.model_dump(exclude=times)
        return earlier if alike and abs(span.time - earlier.end) <= ADJOINING else None

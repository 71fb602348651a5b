"""Fusion's sense of time: by which clock it dates results, and how far each source has got."""

import logging
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from zwitscher.clock import Clock, is_synchronised, read_clock, uptime
from zwitscher.effort import ADJOINING
from zwitscher.messages import Problem, Progress, Result
from zwitscher.sound import CHUNK_SECONDS
from zwitscher_fusion.dating import Dating
from zwitscher_fusion.ledger import Ledger

log = logging.getLogger(__name__)

# A window is reported only after its end, so absence is known this much later.
REPORTING_DELAY = timedelta(seconds=CHUNK_SECONDS + 1)
SILENT_SECONDS = 8.0
WORRYING_ERROR = timedelta(minutes=1)

AnyResult = TypeVar("AnyResult", bound=Result)


class Held(NamedTuple):
    progress: Progress
    came_at: float


class Timekeeper:
    def __init__(self, ledger: Ledger, no_news: Callable[[set[int]], None]) -> None:
        self._ledger, self._no_news = ledger, no_news
        self._dating: Dating | None = None
        """Unknown until the database can be written."""
        self._settled: tuple[Clock, datetime] | None = None
        self._held: dict[tuple[str, str, str], Held] = {}

    @property
    def _clock(self) -> Clock:
        return self._dating.clock if self._dating else read_clock()

    def now(self) -> datetime:
        return self._clock.now()

    def known_until(self) -> datetime:
        """Up to when all that was there has been reported. A source that lags holds it back."""
        lately = time.monotonic() - REPORTING_DELAY.total_seconds()
        reached = (
            each.progress.end for each in self._held.copy().values() if each.came_at > lately
        )
        return min([self.now() - REPORTING_DELAY, *reached])

    def dated(self, result: AnyResult) -> AnyResult:
        """With its times told as those of the records are."""
        self._follow_clock()
        if result.clock and result.clock.boot != self._clock.boot:  # it has waited in a spool
            return result.by(self._ledger.clock_of(result.clock.boot))
        if self._settled:
            clock, until = self._settled
            if (settled := result.by(clock)).end <= until:
                return settled
        return result.by(self._clock)

    def note(self, progress: Progress) -> None:
        """The first word of an unbroken span is stored at once, which puts its gap on record."""
        progress = self.dated(progress)
        key = progress.station, progress.source, progress.modality
        held = self._held.get(key)
        if held is None or progress.time > held.progress.end + ADJOINING:
            self._store(key)
            self._ledger.record_effort(progress)
        self._held[key] = Held(progress, time.monotonic())

    def tick(self) -> None:
        self._follow_clock()
        for key, held in list(self._held.items()):
            if time.monotonic() - held.came_at > SILENT_SECONDS:
                self._store(key)

    def close(self) -> None:
        for key in list(self._held):
            self._store(key)

    def problems(self) -> Iterator[Problem]:
        if read_clock().step_to(self._clock) > WORRYING_ERROR:
            yield Problem(
                code="clock_behind",
                what="The clock is behind the latest records, so new ones have estimated times.",
                fix="Connect it to the internet or set its clock. They are then put right.",
            )

    def details(self) -> dict[str, object]:
        return {"clock_synchronised": is_synchronised()}

    def _store(self, key: tuple[str, str, str]) -> None:
        if held := self._held.get(key):
            self._ledger.record_effort(held.progress)
            del self._held[key]

    def _follow_clock(self) -> None:
        # In this order, so that a step between the two cannot vouch for the time before it.
        synchronised, moment = is_synchronised(), uptime()
        old = self._dating = self._dating or self._ledger.dating(read_clock(), moment)
        new = old.following(read_clock(), moment, synchronised=synchronised)
        if new == old:
            return
        self.close()
        self._no_news(self._ledger.redate(old, new, moment))
        self._dating = new
        if step := old.clock.step_to(new.clock):
            was_right = old.unsure_from is None
            self._settled = (old.clock, old.clock.at(moment)) if was_right else None
            moved = "" if was_right else " Records made by the wrong time have moved with it."
            log.info("The clock stepped by %+.1f s.%s", step.total_seconds(), moved)

"""The shell that every service shares: its loop, status, heartbeat and shutdown."""

import logging
import signal
import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from zwitscher.bus import Bus, Will
from zwitscher.errors import ZwitscherError
from zwitscher.memory import release_freed_memory
from zwitscher.messages import ModelStatus, Problem, ServiceState, ServiceStatus, SettingsChanged
from zwitscher.settings import Settings

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
STATUS_SECONDS = 3.0
SILENT_SECONDS = 4 * STATUS_SECONDS
FAULT_SHOWN_SECONDS = 30.0
BEHIND_SHOWN_SECONDS = 15.0
DRAIN_SECONDS = 2.0
HUNG_SECONDS = 120
LAG_SHOWN_SECONDS = 60.0
LAGS_KEPT = 20


class Service:
    """Subclasses subscribe in `__init__` and override the hooks they need.

    Handlers and hooks all run on one thread, so a service's state needs no locks.
    """

    name: ClassVar[str]

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.changing_settings = threading.Lock()
        self.counters: Counter[str] = Counter(malformed=0)
        self.bus = Bus(settings, self.name, self.will(), self.counters)
        self.bus.on_subscribed = self._on_subscribed
        self.bus.subscribe(SettingsChanged, lambda _: self._reload_settings())
        self._stopping = False
        self._fault: tuple[float, Problem] | None = None
        self._reported: tuple[Problem, ...] = ()
        self._reported_state: ServiceState = "offline"
        self._next_report = 0.0
        self._lags: deque[tuple[float, float]] = deque(maxlen=LAGS_KEPT)

    def connected(self) -> None:
        """Runs at every connect. A broker may have forgotten all that was retained."""

    def settings_changed(self) -> None:
        """Runs when `self.settings` holds new values."""

    def tick(self) -> None:
        """Runs about once a second."""

    def close(self) -> None:
        """Runs at shutdown, while the broker is still connected."""

    def starting(self) -> bool:
        return False

    def problems(self) -> list[Problem]:
        return []

    def details(self) -> dict[str, object]:
        return {}

    def models(self) -> list[ModelStatus]:
        return []

    def note_lag(self, captured: datetime) -> None:
        """Say that what was captured then has just been dealt with. Safe from any thread."""
        self._lags.append((time.monotonic(), max(time.time() - captured.timestamp(), 0)))

    def will(self) -> Will:
        gone = ServiceStatus(station=self.settings.station, source=self.name, state="offline")
        return Will(gone.topic, gone.encode())

    def run(self, heartbeat: Path | None = None) -> None:
        """Serve until SIGTERM or SIGINT, touching `heartbeat` as long as the loop turns."""
        for stop_signal in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop_signal, lambda *_: self.stop())
        release_freed_memory()
        self.bus.connect()
        next_tick = time.monotonic()
        while not self._stopping:
            if (wait := next_tick - time.monotonic()) > 0:
                self._survive(lambda: self.bus.dispatch(wait))
                continue
            signal.alarm(HUNG_SECONDS)  # if it ever rings, the process ends and is restarted
            self._survive(self.tick)
            self._survive(self.report)
            if heartbeat:
                self._survive(heartbeat.touch)
            next_tick = time.monotonic() + TICK_SECONDS
        deadline = time.monotonic() + DRAIN_SECONDS
        while self._survive(lambda: self.bus.dispatch(0.05)) and time.monotonic() < deadline:
            pass
        self._survive(self.close)
        self.bus.close()

    def stop(self) -> None:
        self._stopping = True
        self.bus.call_soon(lambda: None)

    def status(self) -> ServiceStatus:
        problems = self.problems()
        if self._fault and time.monotonic() - self._fault[0] < FAULT_SHOWN_SECONDS:
            problems.append(self._fault[1])
        behind = time.monotonic() - self.bus.behind_at < BEHIND_SHOWN_SECONDS
        if behind and all(each.code != "overloaded" for each in problems):
            problems.append(self._falling_behind())
        state: ServiceState = "problem" if problems else "starting" if self.starting() else "ok"
        return ServiceStatus(
            station=self.settings.station,
            source=self.name,
            state=state,
            problems=tuple(problems),
            counters=dict(self.counters),
            details=self.details(),
            lag_seconds=self._lag(),
            models=tuple(self.models()),
        )

    def report(self, *, at_once: bool = False) -> None:
        """Publish the status when it is due or has changed, and log new problems."""
        status = self.status()
        for problem in status.problems:
            if problem not in self._reported:
                log.warning("%s %s", problem.what, problem.fix)
        changed = (status.state, status.problems) != (self._reported_state, self._reported)
        if at_once or changed or time.monotonic() >= self._next_report:
            self.bus.send(status)
            self._next_report = time.monotonic() + STATUS_SECONDS
        self._reported_state, self._reported = status.state, status.problems

    def _on_subscribed(self) -> None:
        self.connected()
        self.report(at_once=True)
        self._reload_settings()  # they may have changed while the broker was away

    def _reload_settings(self) -> None:
        with self.changing_settings:
            previous, self.settings = self.settings, self.settings.reloaded()
            if self.settings.model_dump() != previous.model_dump():
                self.settings_changed()

    def _falling_behind(self) -> Problem:
        return Problem(
            code="falling_behind",
            values={"service": self.name},
            what=f"The {self.name} service cannot keep up.",
            fix="It recovers by itself. If this comes often, use fewer sources.",
        )

    def _lag(self) -> float | None:
        since = time.monotonic() - LAG_SHOWN_SECONDS
        lags = [lag for moment, lag in self._lags.copy() if moment > since]
        return round(statistics.median(lags), 3) if lags else None

    def _survive(self, step: Callable[[], object]) -> object:
        """A step that fails is counted and shown as a problem. It never stops the service."""
        try:
            return step()
        except Exception as error:
            cause = str(error).partition("\n")[0]
            problem = Problem(
                code="service_failed",
                values={"service": self.name, "cause": cause},
                what=f"{self.name} failed: {cause}",
                fix="Its log has the details.",
            )
            if problem not in self._reported and not isinstance(error, ZwitscherError):
                log.exception("Unexpected error")
            self.counters["errors"] += 1
            self._fault = (time.monotonic(), problem)
            return True

"""The classifier's part: it starts the work at night, or when the owner asks for it."""

import os
import subprocess
import sys
import time
from datetime import datetime, timedelta

from zwitscher.messages import Problem, Refusal
from zwitscher.messages.repertoires import RepertoireBegun, RepertoireWanted
from zwitscher.repertoires.shelf import LAST_NIGHT
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.sun import is_night
from zwitscher.times import EPOCH, from_milliseconds, now

# A station that has just started has its models to load.
SETTLING_SECONDS, LOOK_SECONDS = 600, 60
SOONEST, LATEST = timedelta(hours=20), timedelta(hours=26)
NIGHT_HOURS = {23, 0, 1, 2}
MOST_ASKED = 16
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


def is_due(settings: Settings, last: datetime, moment: datetime) -> bool:
    """Once a night, and by day if there was no night or the station slept through it."""
    if settings.location:
        dark = is_night(settings.location, moment)
    else:
        dark = moment.astimezone(settings.zone).hour in NIGHT_HOURS
    return abs(moment - last) >= (SOONEST if dark else LATEST)  # the clock may have been set back


class Keeper:
    """The work is done in a process of its own, which gives all its memory back."""

    def __init__(self, service: Service) -> None:
        self.asked: list[str] = []
        self._service = service
        self._child: subprocess.Popen[bytes] | None = None
        self._in_work: list[str] = []
        self._next_look = time.monotonic() + SETTLING_SECONDS
        self._last = EPOCH
        if (stamp := service.settings.data / LAST_NIGHT).exists():
            self._last = from_milliseconds(stamp.stat().st_mtime_ns // 1_000_000)
        self._faults: list[Problem] = []
        service.bus.subscribe(RepertoireWanted, self._on_wanted)

    def tick(self) -> None:
        settings = self._service.settings
        if not settings.keep_repertoires:
            self.close()
            self.asked, self._child, self._faults = [], None, []
        elif self._child:
            if (status := self._child.poll()) is not None:
                self._finish(status)
        elif self.asked:
            self._start(self.asked[:1])
        elif time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + LOOK_SECONDS
            if is_due(settings, self._last, now()):
                self._last = now()
                self._start([])

    def problems(self) -> list[Problem]:
        return self._faults

    def close(self) -> None:
        """What is left of the work is done after the next start."""
        if self._child:
            self._child.kill()
            self._child.wait()

    def _on_wanted(self, wanted: RepertoireWanted) -> None:
        address, send = wanted.return_address(), self._service.bus.send
        if wanted.scientific_name not in self.asked:
            if len(self.asked) >= MOST_ASKED:
                send(Refusal(**address, reason="Too many are in work.", lasting=False))
                return
            self.asked.append(wanted.scientific_name)
        self.tick()
        self._service.report(at_once=True)
        send(RepertoireBegun(**address))

    def _start(self, species: list[str]) -> None:
        settings, self._in_work = self._service.settings, species
        program = sys.executable, "-P", "-m", "zwitscher_audio_classifier.repertoires"
        self._child = subprocess.Popen(
            [*program, settings.data, settings.timezone or "UTC", *species],
            env=os.environ | ONE_THREAD,
        )

    def _finish(self, status: int) -> None:
        self.asked = [each for each in self.asked if each not in self._in_work]
        failure = Problem(
            code="repertoire_failed",
            values={"status": str(status)},
            what=f"The work on the repertoires ended with status {status}.",
            fix="The log has the cause. It is tried again the next night.",
        )
        self._child, self._faults = None, [failure] if status else []
        self._service.report(at_once=True)

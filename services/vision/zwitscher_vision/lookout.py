"""All cameras' watchers, with the queue before them and the classifier's thread behind them."""

import os
import time
from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from zwitscher.clock import Clock
from zwitscher.messages import Frame, Gap, GapReason, Photo, Result, StillWanted
from zwitscher.pictures import decoded
from zwitscher.service import Service
from zwitscher.spool import Spool
from zwitscher_vision.eyes import Eyes, Verdict
from zwitscher_vision.trail import Shot, Trail
from zwitscher_vision.watcher import EVERYWHERE, Watcher

MOST_FRAMES_WAITING = 6
BEHIND_FRAMES = 3
BEHIND_SHOWN_SECONDS = 5.0
# A camera sends nothing while nothing moves, so it is asked whether a sitting bird is still there.
STILL_SECONDS = 5.0
SILENT_CAMERA_SECONDS = 20.0
CLASSIFIER_NICENESS = 10
MOST_NOT_BIRDS = 20


@dataclass
class Camera:
    watcher: Watcher
    clock: Clock | None
    """That of its first frame. All later ones are told by it, so that no step breaks a track."""
    received: Frame | None = None
    received_at: float = 0.0
    asked_at: float = 0.0
    handled: Frame | None = None
    waiting: deque[Frame] = field(default_factory=deque)

    @property
    def silence(self) -> float:
        return time.monotonic() - self.received_at

    @property
    def now(self) -> float:
        """By the camera's own frames, so that no other clock needs to agree with it."""
        if self.handled is None:
            return 0.0
        return self.handled.time.timestamp() + (0 if self.waiting else self.silence)


class Lookout:
    def __init__(self, service: Service, spool: Spool, eyes: Eyes) -> None:
        self._service = service
        self._spool = spool
        self._eyes = eyes
        self.cameras: dict[str, Camera] = {}
        # On Linux this lowers one thread, so that sound and tracking go before it.
        self._classifier = ThreadPoolExecutor(1, initializer=partial(os.nice, CLASSIFIER_NICENESS))
        self._in_work: tuple[Camera, Trail, Shot, Future[Verdict]] | None = None
        self._behind_until = self._giving_way_until = 0.0
        self._not_birds: Counter[str] = Counter()

    @property
    def giving_way(self) -> bool:
        return time.monotonic() < self._giving_way_until

    def give_way(self) -> None:
        """Sound is being given up, so pictures are too, and first."""
        self._giving_way_until = self._behind_until = time.monotonic() + BEHIND_SHOWN_SECONDS

    def use(self, eyes: Eyes) -> None:
        self._eyes = eyes
        for camera in self.cameras.values():
            camera.watcher.eyes = eyes

    def details(self) -> dict[str, object]:
        return {
            "blind": self._eyes.blind,
            "behind": time.monotonic() < self._behind_until,
            "not_birds": dict(self._not_birds.most_common(MOST_NOT_BIRDS)),
            "following": sum(len(each.watcher.following) for each in self.cameras.values()),
        }

    def receive(self, frame: Frame) -> None:
        """Frames queue here and not on the bus, so that it is the oldest which are given up."""
        if frame.source not in self.cameras:
            watcher = Watcher(frame.station, frame.source, self._eyes)
            self.cameras[frame.source] = Camera(watcher, frame.clock)
        camera = self.cameras[frame.source]
        frame = frame.by(camera.clock)
        previous, camera.received, camera.received_at = camera.received, frame, time.monotonic()
        if previous and previous.run == frame.run and frame.sequence > previous.sequence + 1:
            self._report_gap(frame, previous.time, frame.time, "lost_in_transit")
        if self._eyes.blind or self.giving_way:
            reason: GapReason = "no_model" if self._eyes.blind else "overloaded"
            self._report_gap(frame, (previous or frame).time, frame.time, reason)
            return
        camera.waiting.append(frame)
        if len(camera.waiting) > BEHIND_FRAMES:
            self._behind_until = time.monotonic() + BEHIND_SHOWN_SECONDS
        if len(camera.waiting) > MOST_FRAMES_WAITING:
            shed = camera.waiting.popleft()
            self._report_gap(frame, shed.time, camera.waiting[0].time, "overloaded")
        else:
            self._service.bus.call_soon(lambda: self._look(camera))

    def tick(self) -> None:
        for source, camera in self.cameras.items():
            if camera.watcher.following and camera.silence > SILENT_CAMERA_SECONDS:
                camera.watcher.interrupt()
            self._deliver(camera.watcher.wait(camera.now))
            unasked = min(camera.silence, time.monotonic() - camera.asked_at)
            if camera.watcher.following and unasked > STILL_SECONDS:
                camera.asked_at = time.monotonic()
                station = self._service.settings.station
                self._service.bus.send(StillWanted(station=station, source=source))
        self._service.counters["unjudged"] = sum(
            camera.watcher.unjudged for camera in self.cameras.values()
        )
        self._classify()

    def close(self) -> None:
        """Every bird's last word goes out, with the verdicts that there are."""
        self._classifier.shutdown()
        self._take_verdict()
        for camera in self.cameras.values():
            self._deliver(camera.watcher.close())

    def _look(self, camera: Camera) -> None:
        frame = camera.waiting.popleft()
        if (picture := decoded(frame.media)) is None:
            self._service.counters["malformed"] += 1
            return
        watcher = camera.watcher
        if camera.handled and camera.handled.run != frame.run:
            watcher.interrupt()
        camera.handled = frame
        watcher.view = self._service.settings.views.get(frame.source, EVERYWHERE)
        self._service.counters["frames"] += 1
        self._deliver(watcher.look(picture, frame.regions, frame.time.timestamp()))
        if frame.last:
            watcher.interrupt()
        self._classify()

    def _classify(self) -> None:
        if self._in_work and not self._in_work[-1].done():
            return
        self._take_verdict()
        for source, camera in list(self.cameras.items()):
            self.cameras[source] = self.cameras.pop(source)  # the cameras take turns
            if waiting := camera.watcher.next_shot(camera.now):
                trail, shot = waiting
                work = self._classifier.submit(camera.watcher.examine, trail, shot)
                self._in_work = camera, trail, shot, work
                work.add_done_callback(lambda _: self._service.bus.call_soon(self._classify))
                return

    def _take_verdict(self) -> None:
        if self._in_work is None:
            return
        (camera, trail, shot, work), self._in_work = self._in_work, None
        trail.in_work = False  # also if the classifier has failed
        verdict = work.result()
        self._service.counters["crops"] += 1
        if verdict.instead:
            self._not_birds[verdict.instead] += 1
        self._deliver(camera.watcher.judged(trail, shot, verdict))

    def _deliver(self, results: list[Result]) -> None:
        for result in results:
            withheld = isinstance(result, Photo) and result.withheld
            self._service.counters["photos_withheld" if withheld else f"{result.kind}s"] += 1
            self._spool.deliver(_told_by(self.cameras[result.source].clock, result))

    def _report_gap(self, frame: Frame, start: datetime, end: datetime, reason: GapReason) -> None:
        if start < end:
            where = frame.model_dump(include={"station", "source"})
            self._deliver([Gap(**where, time=start, end=end, modality="seen", reason=reason)])


def _told_by(clock: Clock | None, result: Result) -> Result:
    event = {"event": _told_by(clock, result.event)} if isinstance(result, Photo) else {}
    return result.model_copy(update={"clock": clock, **event})

"""One camera: its chosen pictures as messages, and the spans in which it was not watched."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from zwitscher.clock import read_clock, uptime
from zwitscher.effort import REPORT_EVERY
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Frame, Gap, GapReason, Problem, Still
from zwitscher.messages.live import LEASE_SECONDS, Preview
from zwitscher.pictures import to_jpeg
from zwitscher.settings import View
from zwitscher.sources.addresses import Source
from zwitscher.sources.lease import Lease
from zwitscher.sources.reader import Reader
from zwitscher_capture_video.clock import StreamClock
from zwitscher_capture_video.frames import full_picture
from zwitscher_capture_video.packets import Packet, read_packets, seconds_of
from zwitscher_capture_video.watcher import NO_PICTURE, Moment, Watcher

BREAK_SECONDS = 3.0
# Longer than any camera's wait for a keyframe.
GARBLED_SECONDS = 30.0
REST_POLL_SECONDS = 1.0
WOKEN_SECONDS = 20.0
PREVIEW_EVERY_SECONDS = 0.18
PREVIEW_SIDE = 960
PREVIEW_QUALITY = 70
STRETCHES_KEPT = 8


class Camera(Reader):
    """`view`, `behind` and `resting` may be set from another thread."""

    medium = "picture"

    def __init__(
        self,
        station: str,
        source: Source,
        send: Callable[[Frame | Preview], None],
        report_gap: Callable[[Gap], None],
    ) -> None:
        super().__init__(source)
        self.view = View()
        self.behind = False
        self.resting = False
        self.watched = Lease(LEASE_SECONDS)
        self.woken = Lease(WOKEN_SECONDS)
        self._previewed: object = None
        self._previewed_at = 0.0
        self._station = station
        self._send = send
        self._report_gap = report_gap
        self._watcher = Watcher()
        self._run = ""
        self._size: tuple[int, ...] | None = None
        self._accounted_until: float | None = None
        self._stretches: deque[tuple[float, float]] = deque(maxlen=STRETCHES_KEPT)
        self._sent_at = 0.0

    def want_still(self) -> None:
        self._watcher.still_wanted = True

    def stretches(self) -> list[tuple[float, float]]:
        """From when to when, in uptime, its pictures have come without a break. The latest few."""
        return list(self._stretches.copy()) if self.sent and self.state != "garbled" else []

    def details(self) -> dict[str, object]:
        return super().details() | {"size": self._size}

    @property
    def state(self) -> str:
        return "resting" if self.resting and self.is_alive() else super().state

    def problem(self) -> Problem | None:
        if self.state == "garbled":
            fix = "Set it to H.264, without encryption."
            return self._problem("source_garbled", "sends nothing that can be decoded", fix)
        return super().problem()

    def _working_state(self) -> str:
        if self._watcher.unseen_seconds > GARBLED_SECONDS:
            return "garbled"
        return "watching" if self.sent else "opening"

    def _read(self) -> None:
        night = self.resting
        while True:
            if night:
                self._rest()
            if self._stopping.is_set():
                return
            with closing(read_packets(self.source)) as packets:
                night = self._watch(self._until_it_fails(packets), rested=night)
            if not night:
                break
        if self.source.kind == "file" and not (self.sent or self._fault or self._resumed_at):
            raise ZwitscherError(NO_PICTURE)

    def _rest(self) -> None:
        self._account_for_a_break(uptime(), by_night=True)
        while self.resting and not self._stopping.is_set():
            self._last_arrival, self._fault = time.monotonic(), None
            self._stopping.wait(REST_POLL_SECONDS)
            if uptime() - (self._accounted_until or 0) > REPORT_EVERY.total_seconds():
                self._account_for(uptime(), "night")
        self._account_for(uptime(), "night")

    def _watch(self, packets: Iterable[Packet], *, rested: bool) -> bool:
        """Until they end, or until night falls, and then the answer is True."""
        watcher = self._watcher = Watcher()
        clock, origin, latest = StreamClock(), None, 0.0
        is_file = self.source.kind == "file"
        for packet in self._at_real_speed(packets) if is_file else packets:
            latest = max(latest, seconds_of(packet))
            first, origin = origin is None, clock.origin(latest, time.monotonic(), uptime())
            leap = abs(origin + latest - (self._accounted_until or 0))
            if first or (leap > BREAK_SECONDS and not is_file):
                self._account_for_a_break(origin + latest, by_night=rested and first)
                self._stretches.append((origin + latest,) * 2)
                self._run, self._sent_at, watcher.still_wanted = "", 0.0, True
            self._accounted_until = origin + latest
            self._stretches[-1] = self._stretches[-1][0], origin + latest
            watcher.view, watcher.behind = self.view, self.behind
            for moment in watcher.feed(packet):
                self._publish(moment, origin)
            if self.watched:
                self._preview(watcher)
            if self.resting:
                break
        night = self.resting
        if origin is not None and (is_file or night):
            for moment in watcher.finish():
                self._publish(moment, origin)
        return night

    def _at_real_speed(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        start, has_begun = None, False
        for packet in packets:
            start = start or self._playing_since()
            due = start + seconds_of(packet)
            if not has_begun and self._was_missed(due, or_useless=not packet.is_keyframe):
                continue
            has_begun = True
            if (early := due - time.monotonic()) > 0:
                self._last_arrival = due  # a file may show one picture for long
                if self._stopping.wait(early):
                    return
            yield packet

    def _publish(self, moment: Moment, origin: float) -> None:
        size = moment.picture.shape[1::-1]
        first = not self._run or size != self._size
        if first:
            self._run, self._size = secrets.token_hex(4), size
        # The clock's corrections must not turn the order of two pictures.
        self._sent_at = max(origin + moment.seconds, self._sent_at + 0.002)
        clock = read_clock()
        self._send(
            (Still if moment.still or first else Frame)(
                station=self._station,
                source=self.source.name,
                time=clock.at(self._sent_at),
                clock=clock,
                run=self._run,
                sequence=self.sent,
                regions=moment.regions,
                last=moment.last,
                media=to_jpeg(moment.picture),
            )
        )
        self.sent += 1

    def _preview(self, watcher: Watcher) -> None:
        watcher.stay_awake()
        frame, due = watcher.newest, self._previewed_at + PREVIEW_EVERY_SECONDS
        if frame and frame is not self._previewed and time.monotonic() >= due:
            self._previewed, self._previewed_at = frame, time.monotonic()
            jpeg = to_jpeg(full_picture(frame, PREVIEW_SIDE), PREVIEW_QUALITY)
            self._send(Preview(station=self._station, source=self.source.name, media=jpeg))

    def _account_for_a_break(self, until: float, *, by_night: bool) -> None:
        """The moment that it takes to close or open a camera belongs to the night."""
        brief = until - (self._accounted_until or 0) <= BREAK_SECONDS
        self._account_for(until, "night" if by_night and brief else "source_interrupted")

    def _account_for(self, until: float, reason: GapReason) -> None:
        since, self._accounted_until = self._accounted_until, until
        if since is not None and until > since:
            clock = read_clock()
            self._report_gap(
                Gap(
                    station=self._station,
                    source=self.source.name,
                    time=clock.at(since),
                    end=clock.at(until),
                    clock=clock,
                    modality="seen",
                    reason=reason,
                )
            )

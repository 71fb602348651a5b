"""Packets in, the pictures worth sending out. No I/O, and no clock but the stream's."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
import cv2

from zwitscher.boxes import Box
from zwitscher.pictures import Picture
from zwitscher.settings import View
from zwitscher_capture_video.backlog import Backlog
from zwitscher_capture_video.frames import full_picture, thumbnail
from zwitscher_capture_video.motion import Motion
from zwitscher_capture_video.pace import Pace
from zwitscher_capture_video.packets import Packet

# Just under a quarter and half a second, so that the usual frame rates meet them.
LOOK_SECONDS, DOZING_LOOK_SECONDS = 0.23, 0.47
AWAKE_SECONDS = 1.5
AWAKE_AFTER_HINT_SECONDS = 0.3
STILL_EVERY_SECONDS = 30.0
WANTED_STILL_EVERY_SECONDS = 1.0
NO_PICTURE = "it holds no picture that can be decoded"
NEVER = -float("inf")

# On pictures this small, OpenCV's threads spend more in waiting than they save.
cv2.setNumThreads(1)


@dataclass(frozen=True)
class Moment:
    seconds: float
    """From the start of the stream."""
    picture: Picture
    regions: tuple[Box, ...]
    still: bool
    """It would have been chosen even if nothing had moved."""
    last: bool = False


class Watcher:
    """Follows one unbroken stream. Its three public attributes may be set at any time."""

    def __init__(self) -> None:
        self.view = View()
        self.behind = False
        self.still_wanted = False
        self._backlog = Backlog()
        self._motion: Motion | None = None
        self._pace = Pace()
        self._frame: av.VideoFrame | None = None
        self._size = (0, 0, 0)
        self._seconds = 0.0
        self._decoded_to = self._looked_at = self._awake_until = self._still_at = NEVER

    @property
    def unseen_seconds(self) -> float:
        """How much of the stream has come since the last picture that could be decoded."""
        return self._backlog.seconds - max(self._decoded_to, 0)

    @property
    def newest(self) -> av.VideoFrame | None:
        return self._frame

    def stay_awake(self) -> None:
        """Decode a few pictures a second for the next moment, even if nothing moves."""
        until = self._backlog.seconds + AWAKE_AFTER_HINT_SECONDS
        self._awake_until = max(self._awake_until, until)

    def feed(self, packet: Packet) -> Iterator[Moment]:
        self._backlog.add(packet)
        if self._must_decode():
            yield from self._look_through(self._backlog.decode())

    def finish(self) -> Iterator[Moment]:
        """What was still undecoded, and then the final picture in any case."""
        yield from self._look_through(self._backlog.decode(to_the_end=True))
        if self._frame:
            yield from self._look(self._frame, last=True)

    def _must_decode(self) -> bool:
        backlog, now = self._backlog, self._backlog.seconds
        if backlog.hints_at_change:
            self.stay_awake()
        if backlog.hints_at_change or self._still_is_asked_for():
            return True
        unseen = now - self._decoded_to
        if now < self._awake_until:
            return unseen >= LOOK_SECONDS
        if backlog.has_keyframe_after(self._looked_at):
            return unseen >= DOZING_LOOK_SECONDS
        if backlog.keyframe_comes_soon_after(self._looked_at):
            return False
        # A look at the first moment from which all else can be left out saves the most.
        return unseen >= DOZING_LOOK_SECONDS or backlog.keyframe_comes_soon_after(now)

    def _look_through(self, frames: Iterator[av.VideoFrame]) -> Iterator[Moment]:
        """At the newest, and at enough of those before it that no short visit slips between."""
        held = None
        for frame in frames:
            overdue = self._seconds - self._looked_at >= LOOK_SECONDS
            if held and overdue and self._decoded_to - self._seconds >= LOOK_SECONDS / 2:
                yield from self._look(held, newest=False)
            held = self._frame = frame
            self._decoded_to = self._backlog.seconds
            if frame.pts is not None and frame.time_base:
                self._seconds = max(self._seconds, frame.time)
        if held:
            yield from self._look(held)

    def _look(
        self, frame: av.VideoFrame, *, newest: bool = True, last: bool = False
    ) -> Iterator[Moment]:
        seconds = self._looked_at = self._seconds
        small, size = thumbnail(frame), (frame.width, frame.height, frame.rotation)
        if self._motion is None or size != self._size:
            self._size, self._motion, self._still_at = size, Motion(small, seconds), NEVER
        regions = self._motion.regions(small, seconds, self.view)
        if regions:
            self._awake_until = self._backlog.seconds + AWAKE_SECONDS
        elif self._motion.in_doubt:
            self.stay_awake()
        asked_for = newest and self._still_is_asked_for()
        still = asked_for or seconds - self._still_at >= STILL_EVERY_SECONDS
        due = self._pace.due(seconds, regions, behind=self.behind, anyway=still or last)
        if due is None:
            return
        if still:
            self._still_at, self.still_wanted = seconds, False
        picture = full_picture(frame)
        across, down = picture.shape[1] / small.shape[1], picture.shape[0] / small.shape[0]
        boxes = (
            Box(*map(round, (left * across, top * down, right * across, bottom * down)))
            for left, top, right, bottom in due
        )
        yield Moment(seconds, picture, tuple(boxes), still, last)

    def _still_is_asked_for(self) -> bool:
        return (
            self.still_wanted
            and self._backlog.seconds - self._still_at >= WANTED_STILL_EVERY_SECONDS
        )

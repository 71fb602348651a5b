"""Who is looking at which source. What they are sent is held in memory, for a moment."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from zwitscher.messages import Message
from zwitscher.messages.live import Followed, Following, Preview, Spectrum

MOST_VIEWERS = 8
# What may wait for a slow viewer: a second of spectrogram, or the newest picture.
BACKLOG: dict[type[Message], int] = {Spectrum: 10, Preview: 1}
BOXES_LAST_SECONDS = 2.0


class TooManyViewersError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class _Viewer:
    kind: type[Message]
    source: str
    waiting: asyncio.Queue[Message]
    loop: asyncio.AbstractEventLoop

    def offer(self, message: Message) -> None:
        if self.waiting.full():
            self.waiting.get_nowait()
        self.waiting.put_nowait(message)


class Viewers:
    def __init__(self, send: Callable[[Message], None]) -> None:
        self.renew = send
        """Sends a lease to the capture services."""
        self._viewers: list[_Viewer] = []
        self._following: dict[str, Following] = {}

    @contextmanager
    def seat(self, kind: type[Message], source: str) -> Iterator[asyncio.Queue[Message]]:
        if len(self._viewers) >= MOST_VIEWERS:
            raise TooManyViewersError
        viewer = _Viewer(kind, source, asyncio.Queue(BACKLOG[kind]), asyncio.get_running_loop())
        self._viewers.append(viewer)
        try:
            yield viewer.waiting
        finally:
            self._viewers.remove(viewer)

    def pass_on(self, message: Message) -> None:
        """Safe from any thread, and never waits."""
        for viewer in self._viewers.copy():
            if isinstance(message, viewer.kind) and message.source == viewer.source:
                viewer.loop.call_soon_threadsafe(viewer.offer, message)

    def note(self, following: Following) -> None:
        """Safe from any thread."""
        self._following[following.source] = following

    def boxes_on(self, picture: Message) -> tuple[Followed, ...]:
        """Empty if vision has stopped answering."""
        latest = self._following.get(picture.source)
        if latest and abs((picture.time - latest.time).total_seconds()) < BOXES_LAST_SECONDS:
            return latest.boxes
        return ()

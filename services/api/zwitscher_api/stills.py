"""Each camera's latest still. It may show people, so it is held in memory and nowhere else."""

import asyncio
import time
from collections.abc import Callable

from zwitscher.messages import Still

FRESH_SECONDS = 1.0
# Long enough for a camera that was just added, or woken, to connect and send a keyframe.
PATIENCE_SECONDS = 6.0
ASK_SECONDS = 1.0
POLL_SECONDS = 0.05


class Stills:
    def __init__(self, ask: Callable[[str], None]) -> None:
        self._ask = ask
        self._latest: dict[str, tuple[bytes, float]] = {}

    def note(self, still: Still) -> None:
        """Safe from any thread."""
        self._latest[still.source] = still.media, time.monotonic()

    async def fresh(self, camera: str) -> bytes | None:
        """Asks the camera if need be. An old picture would hide that the camera has failed."""
        asked_at = ask_at = time.monotonic()
        jpeg = self._since(camera, asked_at - FRESH_SECONDS)
        while not jpeg and time.monotonic() < asked_at + PATIENCE_SECONDS:
            if time.monotonic() >= ask_at:  # again, since it may not have been there yet
                ask_at += ASK_SECONDS
                self._ask(camera)
            await asyncio.sleep(POLL_SECONDS)
            jpeg = self._since(camera, asked_at)
        return jpeg

    def _since(self, camera: str, moment: float) -> bytes | None:
        jpeg, arrived = self._latest.get(camera, (None, moment))
        return jpeg if arrived >= moment else None

"""The live feed. Catching up and keeping up are the same thing: all changes after a number."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import takewhile

from sqlalchemy.exc import DBAPIError

from zwitscher.store.history import History

AT_ONCE = 500
# In case fusion's notice was lost with the broker.
LOOK_ANYWAY_SECONDS = 5.0

Change = tuple[int, str]


class Feed:
    """Reads each change once for all clients. A slow one falls back on the database, alone."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._recent: deque[Change] = deque()
        self._latest = history.latest_sequence()
        self._recent_after = self._latest
        self._poked = asyncio.Event()
        self._news = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    def poke(self) -> None:
        """Say that the database has changed. Safe from any thread."""
        if self._loop:
            self._loop.call_soon_threadsafe(self._poked.set)

    async def keep_up(self) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            while True:
                timer = self._loop.call_later(LOOK_ANYWAY_SECONDS, self._poked.set)
                await self._poked.wait()
                timer.cancel()
                self._poked.clear()
                with suppress(DBAPIError):  # it is being mended, and the feed must outlast that
                    await self._take_in()
        finally:
            self._loop = None

    async def follow(self, after: int) -> AsyncIterator[str]:
        while True:
            if after < self._recent_after:
                known = self._recent_after
                changes = await self._read(after)
                after = after if changes else known
            elif after < self._latest:
                changes = self._recent_since(after)
            else:
                await self._news.wait()
                continue
            for after, text in changes:  # noqa: B007
                yield text

    def _recent_since(self, after: int) -> list[Change]:
        """From the end, since most clients lack only the last one."""
        return list(takewhile(lambda change: change[0] > after, reversed(self._recent)))[::-1]

    async def _take_in(self) -> None:
        changes = await self._read(self._latest)
        if not changes:
            return
        self._recent.extend(changes)
        self._latest = changes[-1][0]
        while len(self._recent) > AT_ONCE:
            self._recent_after = self._recent.popleft()[0]
        self._news.set()
        self._news = asyncio.Event()
        if len(changes) == AT_ONCE:
            self._poked.set()

    async def _read(self, after: int) -> list[Change]:
        changes = await asyncio.to_thread(self._history.changes, after, AT_ONCE)
        return [(each.sequence, each.model_dump_json()) for each in changes]

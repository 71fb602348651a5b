"""Uploads inside the API: how many may be in work, whom it asks, and what waits to be kept."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from fastapi import HTTPException

from zwitscher.memory import release_freed_memory
from zwitscher.messages import Request, Sense
from zwitscher.messages.uploads import Finding
from zwitscher.requests import MOST_IN_WORK, AnyReply, RefusedError, UnavailableError
from zwitscher.settings import Location
from zwitscher_api.health import Health

# Each asks one thing at a time, so a service always has a place left for a review or explanation.
MOST_AT_ONCE = MOST_IN_WORK - 1
KEEPABLE_SECONDS = 15 * 60
MOST_WAITING_BYTES = 24_000_000
MOST_WAITING = 50
RETRY_AFTER = {"Retry-After": "5"}


class Ask(Protocol):
    def __call__(self, request: Request, reply_kind: type[AnyReply]) -> Future[AnyReply]: ...


@dataclass(frozen=True)
class Identified:
    modality: Sense
    time: datetime
    location: Location | None
    model: str
    findings: tuple[Finding, ...]
    media: bytes
    """Samples or a JPEG. It is unchecked, and so only ever in memory."""


class Uploads:
    """For the web server's event loop only."""

    def __init__(self, ask: Ask, health: Callable[[], Health]) -> None:
        # One file at a time is received and unpacked, which is what the memory limit has room for.
        self.unpacking = asyncio.Lock()
        self._ask = ask
        self._health = health
        self._in_work = 0
        self._waiting: dict[str, tuple[Identified, float]] = {}

    @contextmanager
    def admitted(self) -> Iterator[None]:
        if self._in_work >= MOST_AT_ONCE:
            detail = f"The station works on at most {MOST_AT_ONCE} uploads at once."
            raise HTTPException(429, detail, RETRY_AFTER)
        self._in_work += 1
        try:
            yield
        finally:
            self._in_work -= 1
            release_freed_memory()

    def require(self, *services: str) -> None:
        health = self._health()
        for service in filter(health.is_offline, services):
            raise HTTPException(503, f"The {service} service is not running.", RETRY_AFTER)

    async def ask(self, service: str, request: Request, reply_kind: type[AnyReply]) -> AnyReply:
        self.require(service)
        try:
            return await asyncio.wrap_future(self._ask(request, reply_kind))
        except RefusedError as error:
            raise HTTPException(409, str(error)) from None
        except UnavailableError as error:
            raise HTTPException(503, str(error), RETRY_AFTER) from None

    def hold(self, identified: Identified) -> str:
        """Returns its token. The oldest make room."""
        token = secrets.token_urlsafe(16)
        self._waiting[token] = identified, time.monotonic() + KEEPABLE_SECONDS
        asyncio.get_running_loop().call_later(KEEPABLE_SECONDS, self._waiting.pop, token, None)
        while len(self._waiting) > MOST_WAITING or self._waiting_bytes() > MOST_WAITING_BYTES:
            del self._waiting[next(iter(self._waiting))]
        return token

    def held(self, token: str) -> Identified:
        identified, until = self._waiting.get(token, (None, 0.0))
        if identified is None or time.monotonic() > until:
            raise HTTPException(410, "The station no longer holds this upload. Send it again.")
        return identified

    def _waiting_bytes(self) -> int:
        return sum(len(identified.media) for identified, _ in self._waiting.values())

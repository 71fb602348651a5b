"""Limits on connections, which uvicorn does not set: it would wait for ever, for any number."""

import asyncio
import re
import time
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from zwitscher_api.guard import MOST_UPLOAD_BYTES

MOST_CONNECTIONS = 512
MOST_HEAD_BYTES = 16 * 1024
MOST_HEADERS = 100
REQUEST_SECONDS = 15.0
UNREAD_SECONDS = 60.0
LOOK_SECONDS = 1.0


class _Parser(h11.Connection):
    def next_event(self) -> Any:
        """h11 takes headers of any size if they arrive in one piece, and keeps each as objects."""
        if self.their_state is h11.IDLE:
            head = re.split(rb"\n\r?\n", self.trailing_data[0], maxsplit=1)[0]
            if len(head) > MOST_HEAD_BYTES or head.count(b"\n") > MOST_HEADERS:
                raise h11.RemoteProtocolError("too many headers")
        return super().next_event()


class Connection(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.conn = _Parser(h11.SERVER)
        self._waiting_since = self._read_at = time.monotonic()
        self._unread = 0
        self._next_look = self.loop.call_later(LOOK_SECONDS, self._look)
        self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._waiting_since = time.monotonic()
        super().on_response_complete()

    @property
    def _is_waiting(self) -> bool:
        """For the client. An upload has passed the guard, and has time limits of its own."""
        if self.transport.get_protocol() is not self:  # it has become a WebSocket
            return False
        if self.cycle is None or self.cycle.response_complete:
            return True
        return self.cycle.more_body and self.scope["path"] not in MOST_UPLOAD_BYTES

    def _make_room(self) -> None:
        """The one that has been idle longest goes, so that idle ones cannot keep the owner out."""
        if len(self.connections) > MOST_CONNECTIONS:
            idle = (
                each
                for each in self.connections
                if isinstance(each, Connection) and each._is_waiting
            )
            oldest = min(idle, key=lambda each: each._waiting_since)
            self.connections.discard(oldest)
            oldest.transport.abort()

    def _look(self) -> None:
        """It goes on after an upgrade, so that a WebSocket that is not read ends too."""
        now, unread = time.monotonic(), self.transport.get_write_buffer_size()
        if unread < self._unread or not unread:
            self._read_at = now
        self._unread = unread
        if now - self._read_at > UNREAD_SECONDS:
            self.transport.abort()
        elif self._is_waiting and now - self._waiting_since > REQUEST_SECONDS:
            self.transport.close()
        if unread or not self.transport.is_closing():
            self._next_look = self.loop.call_later(LOOK_SECONDS, self._look)

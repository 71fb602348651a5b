"""One source, read on a thread of its own and reopened for as long as it takes."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, TypeVar

from zwitscher.errors import ZwitscherError
from zwitscher.messages import Problem
from zwitscher.sources.addresses import Source
from zwitscher.sources.bookmark import Bookmark

log = logging.getLogger(__name__)

STALL_SECONDS = 10.0
HUNG_SECONDS = 60.0
FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 10.0

Item = TypeVar("Item")


class Reader(threading.Thread, ABC):
    medium: ClassVar[str]

    def __init__(self, source: Source) -> None:
        super().__init__(name=source.name, daemon=True)
        self.source = source
        self.sent = 0
        self._stopping = threading.Event()
        self._last_arrival = self._last_attempt = time.monotonic()
        self._fault: str | None = None
        self.bookmark: Bookmark | None = None
        self._resumed_at: float | None = None

    @abstractmethod
    def _read(self) -> None:
        """Open the source and pass on what it gives, counting it in `sent`, until it ends."""

    @abstractmethod
    def _working_state(self) -> str:
        """The state while something arrives, or is yet to."""

    @property
    def state(self) -> str:
        """Judged by what has come, whatever the connection claims."""
        if self.ident is None:
            return "waiting"
        if not self.is_alive():
            return "finished"
        if self._fault:
            return "missing"
        if time.monotonic() - self._last_arrival > STALL_SECONDS / 2:
            return "stalled"
        return self._working_state()

    def problem(self) -> Problem | None:
        if fault := self._fault:
            return self._problem("source_failed", f"failed: {fault}", cause=fault)
        if self.state == "stalled":
            return self._problem("source_stalled", f"has stalled: no {self.medium} arrives")
        return None

    def details(self) -> dict[str, object]:
        return {
            "name": self.source.name,
            "kind": self.source.kind,
            "address": self.source.shown_address,
            "state": self.state,
        }

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        self._last_arrival = time.monotonic()
        delay = FIRST_RETRY_SECONDS
        while not self._stopping.is_set():
            before, self._last_attempt = self.sent, time.monotonic()
            try:
                self._read()
            except Exception as error:
                self._note_fault(error)
            if self.source.kind == "file" and (self.sent or self._resumed_at):
                log.info("Stopped playing %s", self.source.name)
                return
            delay = FIRST_RETRY_SECONDS if self.sent > before else delay
            self._stopping.wait(delay)
            delay = min(2 * delay, LONGEST_RETRY_SECONDS)

    @property
    def hung(self) -> bool:
        """In a call that has no timeout, as those to a USB device have none."""
        silence = time.monotonic() - max(self._last_arrival, self._last_attempt)
        return self.is_alive() and silence > HUNG_SECONDS

    def _playing_since(self) -> float:
        """On the monotonic clock. Like a live source, a file goes on while capture restarts."""
        now = time.monotonic()
        since = self.bookmark.began(now) if self.bookmark else now
        self._resumed_at = now if since < now else None
        return since

    def _was_missed(self, due: float, *, or_useless: bool = False) -> bool:
        return self._resumed_at is not None and (due < self._resumed_at or or_useless)

    def _problem(self, code: str, what: str, fix: str | None = None, **values: str) -> Problem:
        source = self.source
        values |= {"source": source.name, "kind": source.kind, "address": source.shown_address}
        fix = fix or source.advice()
        return Problem(code=code, values=values, what=f"{source.title} {what}.", fix=fix)

    def _until_it_fails(self, items: Iterable[Item]) -> Iterator[Item]:
        """A fault ends them quietly, so that what came before it is still used."""
        try:
            for item in items:
                if self._stopping.is_set():
                    return
                self._last_arrival, self._fault = time.monotonic(), None
                yield item
        except Exception as error:
            self._note_fault(error)

    def _note_fault(self, error: Exception) -> None:
        """A decoder's surprise must not end the reading for good. Its text may hold a login."""
        expected = isinstance(error, ZwitscherError)
        self._fault = str(error) if expected else f"unexpected {type(error).__name__}"


def stop_all(readers: Sequence[Reader]) -> None:
    for reader in readers:
        reader.stop()
    for reader in readers:
        if reader.is_alive():
            reader.join(timeout=0.5)

"""Results wait on disk until fusion has stored them, whichever process dies meanwhile."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from zwitscher.files import write_whole
from zwitscher.messages import (
    Clip,
    Effort,
    Gap,
    MalformedMessageError,
    Photo,
    Problem,
    Result,
    SpeciesEvent,
)

log = logging.getLogger(__name__)

RESULT_KINDS: dict[str, type[Result]] = {
    kind.kind: kind for kind in (SpeciesEvent, Clip, Photo, Gap, Effort)
}
RESEND_SECONDS = 5.0
RESEND_AT_ONCE = 50
# Beyond these, media and then all results are sent once and not kept: about 250 and 450 MB.
MOST_WITH_MEDIA = 5_000
MOST = 50_000
# On a disk that is full or read-only, they wait in memory: about 10 and 30 MB.
MOST_IN_MEMORY_WITH_MEDIA = 200
MOST_IN_MEMORY = 20_000
WORRYING = 100


class Spool:
    def __init__(self, folder: Path, send: Callable[[Result], None]) -> None:
        self._folder = folder
        self._send = send
        left_over = [path for kind in RESULT_KINDS for path in folder.glob(f"*.{kind}")]
        left_over.sort(key=lambda path: path.stat().st_mtime_ns)
        self._waiting = {path.stem: path.name for path in left_over}
        self._in_memory: dict[str, bytes] = {}
        self._due_at: dict[str, float] = {}
        for draft in folder.glob(".*"):  # of a process that was killed as it wrote
            with suppress(OSError):
                draft.unlink()

    def __len__(self) -> int:
        return len(self._waiting)

    def problems(self) -> list[Problem]:
        what = "Results are waiting for fusion to store them."
        fix = "See that fusion is running, and that the disk has room."
        return [Problem(code="results_waiting", what=what, fix=fix)] if len(self) > WORRYING else []

    def deliver(self, result: Result) -> None:
        if len(self) < (MOST_WITH_MEDIA if result.media else MOST):
            self._keep(result)
        self._send(result)

    def confirm(self, result_id: str) -> None:
        self._due_at.pop(result_id, None)
        self._in_memory.pop(result_id, None)
        if name := self._waiting.pop(result_id, None):
            with suppress(OSError):  # at worst it is sent again after a restart
                (self._folder / name).unlink()

    def resend(self) -> None:
        """Send the oldest unconfirmed results again, a few at a time."""
        now = time.monotonic()
        due = (each for each in self._waiting if self._due_at.get(each, now) <= now)
        for result_id in list(islice(due, RESEND_AT_ONCE)):
            self._due_at[result_id] = now + RESEND_SECONDS
            self._resend(result_id)

    def _keep(self, result: Result) -> None:
        name, content = f"{result.id}.{result.kind}", result.encode()
        # An effort comes day and night, and one that is lost makes no more than a gap.
        if isinstance(result, Effort) or not self._write(name, content):
            most = MOST_IN_MEMORY_WITH_MEDIA if result.media else MOST_IN_MEMORY
            if len(self._in_memory) >= most:
                return
            self._in_memory[result.id] = content
        self._waiting[result.id] = name
        self._due_at[result.id] = time.monotonic() + RESEND_SECONDS

    def _write(self, name: str, content: bytes) -> bool:
        """Not forced to the card: most are confirmed and gone before they would reach it."""
        try:
            write_whole(self._folder / name, content, durable=False)
        except OSError:
            return False
        return True

    def _resend(self, result_id: str) -> None:
        path = self._folder / self._waiting[result_id]
        if (content := self._in_memory.get(result_id)) and self._write(path.name, content):
            del self._in_memory[result_id]
        try:
            self._send(RESULT_KINDS[path.suffix[1:]].decode(content or path.read_bytes()))
        except (FileNotFoundError, MalformedMessageError) as error:
            log.warning("Dropped %s from the spool: %s", path.name, error)
            self.confirm(result_id)

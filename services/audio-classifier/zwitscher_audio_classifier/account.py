"""What became of each source's time: it was analysed, or it is a gap with a reason. No I/O."""

import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Any

from zwitscher.effort import Meter
from zwitscher.messages import Effort, Gap, GapReason, GatedChunk, Progress, Result
from zwitscher.sound import CHUNK_SECONDS, FLAT_CHUNKS, FLAT_DECIBELS

SILENT_SECONDS = 3 * CHUNK_SECONDS


class Account:
    def __init__(self, deliver: Callable[[Result], None], send: Callable[[Progress], None]) -> None:
        self._deliver, self._send = deliver, send
        self._efforts: Meter[Effort] = Meter(deliver)
        self._gaps: Meter[Gap] = Meter(deliver)
        self._latest: dict[str, tuple[GatedChunk, float]] = {}
        self._flat_chunks: Counter[str] = Counter()

    def note_arrival(self, chunk: GatedChunk) -> None:
        flat = chunk.level_db < FLAT_DECIBELS
        self._flat_chunks[chunk.source] = self._flat_chunks[chunk.source] + 1 if flat else 0
        latest = self._latest.get(chunk.source)
        self._latest[chunk.source] = chunk, time.monotonic()
        if latest is None or chunk.follows(previous := latest[0].by(chunk.clock)):
            return
        self._efforts.end(chunk.source)
        if previous.end < chunk.time:
            lost = previous.run == chunk.run
            missed: dict[str, Any] = _span(chunk) | {"time": previous.end, "end": chunk.time}
            self._deliver(Gap(**missed, reason="lost_in_transit" if lost else "source_interrupted"))

    def is_flat(self, source: str) -> bool:
        """Hours of a dead microphone must not pass for hours without birds."""
        return self._flat_chunks[source] >= FLAT_CHUNKS

    def since(self, chunk: GatedChunk) -> datetime:
        """From when all that is not yet reported was analysed, once this chunk is."""
        return self._efforts.since(Effort(**_span(chunk)))

    def note_analysed(self, chunk: GatedChunk) -> None:
        self._gaps.end(chunk.source)
        self._send(Progress(**dict(self._efforts.note(Effort(**_span(chunk))))))

    def give_up(self, chunk: GatedChunk, reason: GapReason) -> None:
        self._efforts.end(chunk.source)
        self._gaps.note(Gap(**_span(chunk), reason=reason))

    def tick(self) -> None:
        for source, (_, came_at) in self._latest.items():
            if time.monotonic() - came_at > SILENT_SECONDS:
                self._efforts.end(source)
                self._gaps.end(source)

    def close(self) -> None:
        self._efforts.report()
        self._gaps.report()


def _span(chunk: GatedChunk) -> dict[str, Any]:
    where = {"station": chunk.station, "source": chunk.source, "modality": "heard"}
    return where | {"time": chunk.time, "end": chunk.end, "clock": chunk.clock}

"""One source of sound, cut into chunks with their times."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from zwitscher.clock import read_clock, uptime
from zwitscher.media.decode import chunks
from zwitscher.messages import Chunk, Problem
from zwitscher.messages.live import LEASE_SECONDS, Spectrum
from zwitscher.sound import FLAT_CHUNKS, FLAT_DECIBELS, SAMPLE_RATE, Samples, decibels
from zwitscher.sources.lease import Lease
from zwitscher.sources.reader import Reader
from zwitscher_capture_audio.clock import SampleClock
from zwitscher_capture_audio.sources import LIVE_BLOCK_SECONDS, SoundSource
from zwitscher_capture_audio.spectrum import Spectrogram

FLAT_ADVICE = "Check its cable, and in alsamixer that it is neither muted nor at zero gain."
LEVEL_BLOCKS = 5
LEVEL_LASTS_SECONDS = 1.5


class Listener(Reader):
    medium = "sound"

    def __init__(
        self, station: str, source: SoundSource, send: Callable[[Chunk | Spectrum], None]
    ) -> None:
        super().__init__(source)
        self.level_db: float | None = None
        self.watched = Lease(LEASE_SECONDS)
        self._spectrogram: Spectrogram | None = None
        self._latest_blocks: deque[Samples] = deque(maxlen=LEVEL_BLOCKS)
        self._heard_at = -float("inf")
        self._blocks = source.blocks
        self._station = station
        self._send = send
        self._flat_chunks = 0

    def problem(self) -> Problem | None:
        if self.state == "flat":
            return self._problem("source_flat", "gives a flat signal", FLAT_ADVICE)
        return super().problem()

    def details(self) -> dict[str, object]:
        return super().details() | {"level_db": self.level_db}

    def present_level(self) -> float | None:
        if time.monotonic() - self._heard_at > LEVEL_LASTS_SECONDS:
            return None
        return decibels(np.concatenate(list(self._latest_blocks.copy())))

    def _working_state(self) -> str:
        if self._flat_chunks >= FLAT_CHUNKS:
            return "flat"
        return "listening" if self.sent else "opening"

    def _read(self) -> None:
        counter = SampleClock()
        blocks = self._until_it_fails(self._blocks())
        is_file = self.source.kind == "file"
        sound = self._at_real_speed(chunks(blocks)) if is_file else chunks(map(self._show, blocks))
        for samples in sound:
            seconds = len(samples) / SAMPLE_RATE
            # The last chunk before a fault is cut long after its sound came.
            came = uptime() - (time.monotonic() - self._last_arrival)
            start, clock = counter.stamp(seconds, self._last_arrival, came), read_clock()
            self._send(
                Chunk(
                    station=self._station,
                    source=self.source.name,
                    time=clock.at(start),
                    clock=clock,
                    run=counter.run,
                    sequence=self.sent,
                    seconds=seconds,
                    media=samples.tobytes(),
                )
            )
            self.sent += 1
            self.level_db = decibels(samples)
            self._flat_chunks = self._flat_chunks + 1 if self.level_db < FLAT_DECIBELS else 0

    def _show(self, block: Samples) -> Samples:
        """Keep it for the level, and send its spectrum if somebody is looking."""
        if not len(block):
            return block
        self._latest_blocks.append(block)
        self._heard_at = time.monotonic()
        self._spectrogram = (self._spectrogram or Spectrogram()) if self.watched else None
        if self._spectrogram and (columns := self._spectrogram.columns(block)):
            name, level = self.source.name, decibels(block)
            self._send(Spectrum(station=self._station, source=name, level_db=level, media=columns))
        return block

    def _at_real_speed(self, sound: Iterable[Samples]) -> Iterator[Samples]:
        due, step = None, round(LIVE_BLOCK_SECONDS * SAMPLE_RATE)
        for samples in sound:
            due = due or self._playing_since()
            if self._was_missed(due):
                due += len(samples) / SAMPLE_RATE
                continue
            for start in range(0, len(samples), step):
                block = samples[start : start + step]
                due += len(block) / SAMPLE_RATE
                if self._stopping.wait(due - time.monotonic()):
                    return
                self._show(block)
            self._last_arrival = due
            yield samples

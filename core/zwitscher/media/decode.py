"""From decoded frames of any rate, format and channel count to the station's chunks."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import av
import numpy as np
import soxr

from zwitscher.sound import CHUNK_SAMPLES, NO_SAMPLES, SAMPLE_RATE, Samples

# BirdNET-Analyzer's rule for what is left over at the end.
SHORTEST_LAST_CHUNK = SAMPLE_RATE
# Float files may overshoot full scale, or hold unscaled integers. Beyond this they hold garbage.
LOUDEST_SAMPLE = 2.0**31


def mono_blocks(frames: Iterable[av.AudioFrame], block_seconds: float) -> Iterator[Samples]:
    """Mono samples at the station's rate. Longer blocks cost less and come later."""
    # A stream may change its form midway, as joined MP3 files do.
    for (rate, _, _), alike in groupby(frames, _form):
        blocks = map(_mixed_down, _gathered(alike, rate * block_seconds))
        yield from blocks if rate == SAMPLE_RATE else _resampled(blocks, rate)


def chunks(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Consecutive chunks. The last may be short; under a second, it counts only if it is alone."""
    waiting: list[Samples] = []
    length = 0
    shortest = 1
    for block in blocks:
        waiting.append(block)
        length += len(block)
        while length >= CHUNK_SAMPLES:
            joined = waiting[0] if len(waiting) == 1 else np.concatenate(waiting)
            yield joined[:CHUNK_SAMPLES]
            length -= CHUNK_SAMPLES
            waiting = [joined[CHUNK_SAMPLES:]] if length else []
            shortest = SHORTEST_LAST_CHUNK
    if length >= shortest:
        yield np.concatenate(waiting)


def beginning(blocks: Iterator[Samples], length: int) -> Samples:
    """Decoding stops there, however much more the file would unpack to."""
    taken = [NO_SAMPLES]
    for block in blocks:
        taken.append(block[:length])
        if (length := length - len(block)) <= 0:
            break
    return np.concatenate(taken)


def _form(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _gathered(frames: Iterable[av.AudioFrame], length: float) -> Iterator[av.AudioFrame]:
    """Join frames, which can be a millisecond short, into blocks of at least `length`."""
    fifo = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # time comes from counting samples
        fifo.write(frame)
        if fifo.samples >= length and (block := fifo.read()):
            yield block
    if block := fifo.read():
        yield block


def _mixed_down(block: av.AudioFrame) -> Samples:
    """In NumPy: PyAV's resampler starts threads for each file, and keeps them until collected."""
    raw = block.to_ndarray()
    first, *others = raw if block.format.is_planar else raw.reshape(block.samples, -1).T
    mono: Samples = first.astype(np.float32)
    for channel in others:
        np.add(mono, channel, out=mono, casting="unsafe")
    full_scale = 1 if raw.dtype.kind == "f" else 2 ** (8 * raw.itemsize - 1)
    mono *= 1 / (full_scale * (1 + len(others)))
    if raw.dtype.kind == "u":
        mono -= 1
    elif raw.dtype.kind == "f":
        mono[~(np.abs(mono) <= LOUDEST_SAMPLE)] = 0
    return mono


def _resampled(blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, num_channels=1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(NO_SAMPLES, last=True)

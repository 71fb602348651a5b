"""The columns of a live spectrogram, from blocks of any length. No I/O."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zwitscher.messages.live import BANDS, COLUMNS_PER_SECOND, FLOOR_DECIBELS, TOP_HERTZ
from zwitscher.sound import NO_SAMPLES, SAMPLE_RATE, Samples

FRAME = BANDS * SAMPLE_RATE // TOP_HERTZ
COLUMN = SAMPLE_RATE // COLUMNS_PER_SECOND
# A column is the mean of overlapping frames, so that no click falls between two.
FRAMES_PER_COLUMN = 4
HOP = COLUMN // FRAMES_PER_COLUMN
# Scaled so that a full-scale tone comes out as 0 dB.
WINDOW = (np.hanning(FRAME) * 4 / FRAME).astype(np.float32)


class Spectrogram:
    def __init__(self) -> None:
        self._left_over = NO_SAMPLES

    def columns(self, block: Samples) -> bytes:
        """Those that this block completes, in the form of `Spectrum`."""
        samples = np.concatenate([self._left_over, block])
        count = max(len(samples) - FRAME + HOP, 0) // COLUMN
        self._left_over = samples[count * COLUMN :]
        if not count:
            return b""
        frames = sliding_window_view(samples, FRAME)[: count * COLUMN : HOP]
        power = np.abs(np.fft.rfft(frames * WINDOW)[:, :BANDS]) ** 2
        level = 10 * np.log10(power.reshape(count, -1, BANDS).mean(axis=1) + 1e-20)
        return bytes(np.interp(level, (FLOOR_DECIBELS, 0), (0, 255)).round().astype(np.uint8))

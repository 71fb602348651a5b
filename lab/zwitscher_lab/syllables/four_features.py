"""The paper's Table 1: syllables from flatness, pitch, zero crossings and energy.

It gives the flatness of 0.1. The frames, the blocks and YIN's threshold are our choice.
"""

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from zwitscher.sound import SAMPLE_RATE, Samples
from zwitscher_audio_classifier.syllables.scene import (
    FRAME,
    FRAME_SECONDS,
    HEARD,
    HERTZ,
    HOP,
    RATE,
    Floats,
    runs,
    spectrogram,
)

BLOCK_FRAMES = 375
FLATNESS = 0.1
APERIODICITY = 0.8  # lenient, since stricter ones lose most syllables
LEAST_SECONDS = 0.02


def paper_syllables(samples: Samples) -> Floats:
    """A row of onset and offset for each, in seconds."""
    samples = _without_rumble(soxr.resample(samples, SAMPLE_RATE, RATE))
    frames = sliding_window_view(np.pad(samples, FRAME // 2), FRAME)[::HOP]
    power = spectrogram(samples)[:, HEARD] + 1e-20
    blocks = (slice(first, first + BLOCK_FRAMES) for first in range(0, len(power), BLOCK_FRAMES))
    mask = np.concatenate([_mask(frames[block], power[block]) for block in blocks])
    spans = runs(mask) * FRAME_SECONDS
    long_enough: Floats = spans[spans[:, 1] - spans[:, 0] >= LEAST_SECONDS]
    return long_enough


def _without_rumble(samples: Floats) -> Samples:
    """Not in the paper, but hum would pass for a pitch."""
    spectrum = np.fft.rfft(samples)
    spectrum[np.fft.rfftfreq(len(samples), 1 / RATE) < HERTZ[HEARD][0]] = 0
    return np.fft.irfft(spectrum, len(samples)).astype(np.float32)


def _mask(frames: Floats, power: Floats) -> NDArray[np.bool_]:
    tonal = np.exp(np.log(power).mean(axis=1)) / power.mean(axis=1) < FLATNESS
    pitched = _aperiodicity(frames, HERTZ[HEARD][power.sum(axis=0).argmax()]) < APERIODICITY
    crossings = np.diff(np.signbit(frames)).mean(axis=1)
    energy = power.sum(axis=1)
    loud = (crossings <= crossings.mean()) & (energy > energy.mean())
    mask: NDArray[np.bool_] = (tonal & pitched) | loud
    return mask


def _aperiodicity(frames: Floats, strongest_hertz: float) -> Floats:
    """YIN's least normalised difference, for pitches from an octave under the strongest bin."""
    half = FRAME // 2
    lags = np.arange(1, min(round(2 * RATE / strongest_hertz) + 2, half))
    differences = np.column_stack(
        [((frames[:, :half] - frames[:, lag : lag + half]) ** 2).sum(axis=1) for lag in lags]
    )
    least: Floats = ((differences * lags + 1e-20) / (differences.cumsum(axis=1) + 1e-20)).min(1)
    return least

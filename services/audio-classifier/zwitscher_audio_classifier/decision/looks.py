"""Hearing a window again in other ways. A bird survives them, and a model's whim seldom does."""

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from zwitscher.sound import CHUNK_SAMPLES, SAMPLE_RATE, Samples

FASTER = 1.05
HOP = 500
# A cell that is no louder than this many times its band's noise floor sinks to `LEAST_GAIN`.
FLOOR_FACTOR = 1.5
LEAST_GAIN = 0.25
# Sirens, dogs and engines are mostly below this, and songbirds above.
TREBLE_HERTZ = 2500

_WINDOW = np.sin((np.arange(2 * HOP) + 0.5) * np.pi / (2 * HOP)).astype(np.float32)


def without_noise_floor(heard: Samples) -> Samples:
    """The latest three seconds, with less of whatever is steady: wind, traffic, hum, crickets."""
    frames = sliding_window_view(np.pad(_latest(heard, CHUNK_SAMPLES), HOP, "reflect"), 2 * HOP)
    spectrum = np.fft.rfft(frames[::HOP] * _WINDOW)
    power = spectrum.real**2 + spectrum.imag**2
    middle = len(power) // 2
    floor = np.partition(power, middle, axis=0)[middle] / np.float32(np.log(2))  # mean of noise
    around = np.pad(power, 1, "edge")
    around = around[:-2] + around[1:-1] + around[2:]
    around = (around[:, :-2] + around[:, 1:-1] + around[:, 2:]) / 9
    gain = np.maximum(1 - FLOOR_FACTOR * floor / (around + 1e-20), LEAST_GAIN)
    quieter = np.fft.irfft(spectrum * gain) * _WINDOW
    return (quieter[1:, :HOP] + quieter[:-1, HOP:]).ravel().astype(np.float32)


def shifted(heard: Samples) -> Samples:
    """Starting a little earlier and played a little faster, so that all of it lies elsewhere."""
    longer = _latest(heard, round(CHUNK_SAMPLES * FASTER))
    faster: Samples = soxr.resample(longer, SAMPLE_RATE * FASTER, SAMPLE_RATE)
    return faster[:CHUNK_SAMPLES]


def treble(heard: Samples) -> Samples:
    hertz = np.fft.rfftfreq(CHUNK_SAMPLES, 1 / SAMPLE_RATE)
    spectrum = np.fft.rfft(_latest(heard, CHUNK_SAMPLES))
    return np.fft.irfft(spectrum * np.minimum(hertz / TREBLE_HERTZ, 1) ** 8).astype(np.float32)


def _latest(heard: Samples, length: int) -> Samples:
    """Too little is repeated, since a model takes the edge of a silence for a sound."""
    return np.resize(heard[-length:], length)

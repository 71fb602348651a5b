"""A stretch of sound as a spectrogram, with the steady noise that lies under it."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from zwitscher.sound import Samples

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

RATE = 24_000
FRAME, HOP = 256, 64
FRAME_SECONDS = HOP / RATE
HERTZ = np.fft.rfftfreq(FRAME, 1 / RATE)
HEARD = (HERTZ >= 350) & (HERTZ <= 11_000)
WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)

BLUR_FRAMES, BLUR_BINS = 3.0, 1.0
# Song can fill most of the time, so the noise is read from the quietest moments.
QUIET_SHARE = 0.1
QUIET_TO_MEAN = 1.55  # measured on white noise
DEEPEST_NOISE = 1e-8  # of the peak, for sound that was made or cleaned by a computer
SHORTEST_NOISE_SECONDS = 2.0


@dataclass(frozen=True)
class Scene:
    samples: Samples
    power: Floats
    """By frame and bin. Frame `i` is centred on sample `i * HOP`."""
    blurred: Floats
    noise: Floats
    """By bin."""

    @classmethod
    def of(cls, samples: Samples) -> Self:
        power = spectrogram(samples)
        blurred = np.empty_like(power)
        cv2.GaussianBlur(power, (0, 0), BLUR_BINS, blurred, BLUR_FRAMES)
        return cls(samples, power, blurred, _noise(blurred))


def spectrogram(samples: Samples) -> Floats:
    """Scaled so that the bins of a frame add up to its mean square."""
    frames = sliding_window_view(np.pad(samples, FRAME // 2, "reflect"), FRAME)[::HOP]
    spectrum = np.fft.rfft(frames * WINDOW)
    power: Floats = spectrum.real**2 + spectrum.imag**2
    power *= 2 / (FRAME * float(WINDOW @ WINDOW))
    return power


def runs(flags: NDArray[np.bool_]) -> Integers:
    """A row for each run of true values: its first index, and the one after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def power_ratio(decibels: float) -> float:
    return float(10 ** (decibels / 10))


def _noise(blurred: Floats) -> Floats:
    floor = max(float(blurred.max()) * DEEPEST_NOISE, 1e-20)
    # Digital silence beside a long stretch of sound is padding, and says nothing of its noise.
    sounding = runs(blurred.max(axis=1) > floor * DEEPEST_NOISE**0.5)
    long = [blurred[a:b:4] for a, b in sounding if (b - a) * FRAME_SECONDS > SHORTEST_NOISE_SECONDS]
    quiet = np.quantile(np.concatenate(long or [blurred[::4]]), QUIET_SHARE, axis=0)
    noise: Floats = np.maximum(quiet * QUIET_TO_MEAN, floor).astype(np.float32)
    return noise

"""A syllable as a small picture, and as a point whose distance to others says how unlike it is."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from zwitscher_audio_classifier.syllables.scene import HERTZ, Floats

Shape = NDArray[np.uint8]
"""By step of time and band, whatever the syllable's length and level."""

STEPS, BANDS = 16, 64
POINT_LENGTH = STEPS * BANDS + 1
FINER = 4
BINS = np.arange(4, 116)
RANGE_DB = 22.0
# Time runs slower where the syllable is loud, so that a vague edge or an echo moves little.
LOUDNESS_POWER = 0.15
# Most of the overall timbre is left out: it changes with effort, distance and a turn of the head.
TIMBRE_LEFT_OUT, TIMBRE_BANDS = 0.7, 3.0
DURATION_WEIGHT = 0.8
BAND_SHARE = 0.025

_BAND_BINS = np.linspace(BINS[0] ** 0.25, BINS[-1] ** 0.25, BANDS * FINER) ** 4
_TO_BANDS = np.eye(len(HERTZ), dtype=np.float32)[_BAND_BINS.round().astype(int)]
_TO_BANDS = _TO_BANDS.reshape(BANDS, FINER, -1).mean(axis=1).T


def shape_of(power: Floats) -> Shape:
    """From a syllable's own power, by frame and bin."""
    level = 1 + 10 * np.log10(power / power.max() + 1e-12) / RANGE_DB
    weights = (power.sum(axis=1) / power.max()) ** LOUDNESS_POWER + 1e-6
    clock = (np.cumsum(weights) - weights / 2) / weights.sum()
    moments = (np.arange(STEPS * FINER) + 0.5) / (STEPS * FINER)
    frames = np.interp(moments, clock, np.arange(len(power))).round().astype(int)
    steps = np.maximum(level, 0)[frames].reshape(STEPS, FINER, -1).mean(axis=1)
    picture = cv2.GaussianBlur(steps @ _TO_BANDS, (0, 0), sigmaX=1.0, sigmaY=0.4)
    shape: Shape = (255 * picture / max(picture.max(), 1e-9)).round().astype(np.uint8)
    return shape


def band_of(power: Floats) -> tuple[int, int]:
    """The lowest and highest frequency, without the last few hundredths of the amplitude."""
    spectrum = np.sqrt(power.mean(axis=0))
    low, high = np.searchsorted(np.cumsum(spectrum) / spectrum.sum(), [BAND_SHARE, 1 - BAND_SHARE])
    return round(HERTZ[low] - HERTZ[1] / 2), round(HERTZ[high] + HERTZ[1] / 2)


def points_of(shapes: Sequence[Shape], seconds: Sequence[float]) -> Floats:
    pictures = np.array(shapes, np.float32)
    pictures /= np.linalg.norm(pictures, axis=(1, 2), keepdims=True) + 1e-9
    timbre = cv2.GaussianBlur(pictures.mean(axis=1), (25, 1), TIMBRE_BANDS)
    pictures -= TIMBRE_LEFT_OUT * timbre[:, None]
    durations = DURATION_WEIGHT * np.log(np.array(seconds, np.float32))
    return np.column_stack([pictures.reshape(len(pictures), -1), durations])

"""Telling syllables from rustles, knocks and gusts, by energy, spectral flatness and pitch."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zwitscher_audio_classifier.syllables.scene import HEARD, Floats

# Spectral flatness, where 0 dB is the shape of the noise itself.
NOISE_FLATNESS_DB, BROAD_FLATNESS_DB = -0.7, -5.0
# How far under the usual syllable a sound may be: if tonal, if broad with a pitch, and if neither.
TONAL_DB, PITCHED_DB, PITCHLESS_DB = 27.0, 21.0, 8.0
CLEAR_PITCH = 3.4
PITCH_FRAME, PITCH_HOP = 512, 128
PITCH_BINS = slice(20, 200)  # harmonics from 470 to 4,700 Hz
PITCH_LAGS = slice(20, 200)  # pitches from 1,200 down to 120 Hz


@dataclass(frozen=True)
class Sound:
    samples: Floats
    over_noise: Floats
    """Its spectrum, divided by that of the noise."""
    decibels: float


def are_syllables(sounds: Sequence[Sound]) -> list[bool]:
    """The less a sound is like a voice, the nearer to the song's level it must be."""
    flatness = [_flatness(sound.over_noise[HEARD]) for sound in sounds]
    levels = np.array([sound.decibels for sound in sounds])[np.less(flatness, NOISE_FLATNESS_DB)]
    if not len(levels):
        return [False] * len(sounds)
    usual = float(np.median(levels[levels > levels.max() - TONAL_DB]))
    return [
        _is_syllable(sound, flat, usual - sound.decibels)
        for sound, flat in zip(sounds, flatness, strict=True)
    ]


def _is_syllable(sound: Sound, flatness: float, under_usual: float) -> bool:
    if flatness >= NOISE_FLATNESS_DB:
        return False
    if flatness < BROAD_FLATNESS_DB:
        return under_usual < TONAL_DB
    if under_usual < PITCHLESS_DB:
        return True
    return under_usual < PITCHED_DB and _pitch_clarity(sound.samples) > CLEAR_PITCH


def _flatness(spectrum: Floats) -> float:
    return float(10 * (np.log10(spectrum + 1e-9).mean() - np.log10(spectrum.mean() + 1e-9)))


def _pitch_clarity(samples: Floats) -> float:
    """How far the best period stands out of a frame's autocorrelation. Noise gives about 3."""
    samples = np.pad(np.diff(samples), (0, max(PITCH_FRAME + 1 - len(samples), 0)))
    frames = sliding_window_view(samples, PITCH_FRAME)[::PITCH_HOP] * np.hanning(PITCH_FRAME)
    power = np.abs(np.fft.rfft(frames, 2 * PITCH_FRAME)) ** 2 + 1e-30
    ripple = np.sqrt(power / np.maximum(cv2.blur(power, (61, 1)), 1e-30))[:, PITCH_BINS]
    harmonics = np.zeros_like(power)
    harmonics[:, PITCH_BINS] = ripple - ripple.mean(axis=1, keepdims=True)
    likeness = np.fft.irfft(harmonics)[:, PITCH_LAGS]
    return float(np.mean(likeness.max(axis=1) / np.sqrt(np.mean(likeness**2, axis=1) + 1e-30)))

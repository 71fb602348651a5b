"""Where a voice's syllables begin and end, from its loudness in its own frequencies."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from zwitscher_audio_classifier.syllables.scene import (
    HERTZ,
    HOP,
    RATE,
    Floats,
    Scene,
    power_ratio,
    runs,
)
from zwitscher_audio_classifier.syllables.voices import Voice

Span = tuple[int, int]
"""In milliseconds, as are all lengths here."""

STEP = RATE // 1000
MARGIN = 20
RUMBLE = 4.0  # times the usual noise of a bin
SMOOTHING_AT_ONE_KILOHERTZ, LEAST_SMOOTHING, MOST_SMOOTHING = 14.0, 2, 20
CLEAR_DB = 30.0
# The threshold lies this far over the noise, and this share of the way from there to the peak.
OVER_NOISE_DB, PEAK_WEIGHT = 2.0, 0.15
UNDER_PEAK_DB = 50.0
SHORTEST, SHORTEST_GAP, LONGEST_CLICK = 20, 7, 5
VALLEY_DB, VALLEY_STEP_DB = 14.0, 3.0
VALLEY_PIECE, VALLEY_GAP = 30, 8


def find_edges(scene: Scene, voice: Voice) -> list[Span]:
    first = max(voice.start * HOP // STEP - MARGIN, 0)
    samples = scene.samples[first * STEP : voice.end * HOP + MARGIN * STEP]
    if len(samples) < SHORTEST * STEP:
        return []
    own = voice.power.mean(axis=0)
    gains = own / (own + scene.noise)
    # Rumble would drown the rest.
    gains *= np.sqrt(np.minimum(RUMBLE * np.median(scene.noise[own > 0]) / scene.noise, 1))
    noise = gains**2 * scene.noise
    loudness = _loudness(samples, gains)
    # The narrower the band and the fainter the bird, the longer it takes to tell it from noise.
    kilohertz = float(noise.sum() ** 2 / (noise @ noise)) * HERTZ[1] / 1000
    clear = float(loudness.max() / noise.sum()) / power_ratio(CLEAR_DB)
    smoothing = SMOOTHING_AT_ONE_KILOHERTZ / kilohertz / max(clear, 1) ** 0.5
    width = int(np.clip(smoothing, LEAST_SMOOTHING, MOST_SMOOTHING))
    loudness = np.convolve(loudness, np.full(width, 1 / width), "same")
    peak, floor = float(loudness.max()), float(noise.sum())
    level = floor * power_ratio(OVER_NOISE_DB) * (peak / floor) ** PEAK_WEIGHT
    level = max(level, peak / power_ratio(UNDER_PEAK_DB))
    spans = [
        piece
        for start, end in _spans(loudness > level, SHORTEST_GAP + width // 2 - 1)
        for piece in _cut_at_valleys(loudness, start, end, level)
    ]
    return [(first + a, first + b) for a, b in spans if _is_syllable(loudness[a:b])]


def _loudness(samples: Floats, gains: Floats) -> Floats:
    """The mean square of each millisecond, after filtering."""
    length = 1 << (len(samples) + MARGIN * STEP).bit_length()
    response = np.interp(np.fft.rfftfreq(length, 1 / RATE), HERTZ, gains).astype(np.float32)
    filtered = np.fft.irfft(np.fft.rfft(samples, length) * response)
    loudness: Floats = (filtered[: len(samples) // STEP * STEP].reshape(-1, STEP) ** 2).mean(axis=1)
    return loudness


def _spans(loud: NDArray[np.bool_], shortest_gap: int) -> list[Span]:
    spans: list[Span] = []
    for start, end in runs(loud).tolist():
        gap = start - spans[-1][1] if spans else np.inf
        spans.append((spans.pop()[0] if gap < shortest_gap else start, end))
    return spans


def _cut_at_valleys(loudness: Floats, start: int, end: int, level: float) -> Iterator[Span]:
    """Echo fills the gaps between syllables, so they are looked for at higher levels too."""
    part = loudness[start:end]
    while end - start > 2 * VALLEY_PIECE and level * power_ratio(VALLEY_DB) < part.max():
        level *= power_ratio(VALLEY_STEP_DB)
        hills = [
            (a, b)
            for a, b in _spans(part > level, VALLEY_GAP)
            if b - a >= VALLEY_PIECE and part[a:b].max() > level * power_ratio(VALLEY_DB)
        ]
        if len(hills) > 1:
            hills[0], hills[-1] = (0, hills[0][1]), (hills[-1][0], len(part))
            for a, b in hills:
                yield from _cut_at_valleys(loudness, start + a, start + b, level)
            return
    yield start, end


def _is_syllable(loudness: Floats) -> bool:
    """Not a click, whose energy comes at once."""
    return (
        len(loudness) >= SHORTEST and loudness.sum() ** 2 / (loudness @ loudness) >= LONGEST_CLICK
    )

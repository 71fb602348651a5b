"""An example to see and to hear, cut from its recording."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import soxr

from zwitscher.media.opus import encode_opus
from zwitscher.repertoires.overview import Place
from zwitscher.sound import NO_SAMPLES, SAMPLE_RATE, Samples
from zwitscher_audio_classifier.syllables.scene import HEARD, HERTZ, HOP, RATE, spectrogram

MARGIN_SECONDS, LONGEST_SECONDS = 0.012, 1.0
FADE_SAMPLES = SAMPLE_RATE // 200
PEAK = 0.5
RANGE_DB = 50.0
OTHER_BANDS = 0.45  # dimmed, since they may hold another bird


@dataclass(frozen=True)
class Specimen:
    picture: bytes
    """JPEG: a column for each 2.7 ms, and 0 to 12 kHz from the bottom up."""
    sound: bytes
    """Ogg Opus, at an even level."""


def cut_specimens(
    blocks: Iterable[Samples], places: Iterable[Place]
) -> Iterator[tuple[Place, Specimen]]:
    """From one recording at 48 kHz, of which no more is read than is needed."""
    parts = dict.fromkeys(places, NO_SAMPLES)
    start = 0
    for block in blocks:
        for place in list(parts):
            first, last = _span(place)
            part = block[max(first - start, 0) : max(last - start, 0)]
            parts[place] = np.concatenate([parts[place], part])
            if last <= start + len(block):
                yield place, _specimen(parts.pop(place), place)
        if not parts:
            return
        start += len(block)
    yield from ((place, _specimen(part, place)) for place, part in parts.items() if len(part) > HOP)


def _span(place: Place) -> tuple[int, int]:
    end = min(place.offset, place.onset + LONGEST_SECONDS) + MARGIN_SECONDS
    return round((place.onset - MARGIN_SECONDS) * SAMPLE_RATE), round(end * SAMPLE_RATE)


def _specimen(samples: Samples, place: Place) -> Specimen:
    samples = np.nan_to_num(samples, posinf=0, neginf=0)
    samples -= samples.mean()
    from_edge = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    gains = np.minimum(from_edge / FADE_SAMPLES, 1) * PEAK / max(np.abs(samples).max(), 1e-9)
    return Specimen(_picture(samples, place), encode_opus((samples * gains).astype(np.float32)))


def _picture(samples: Samples, place: Place) -> bytes:
    decibels = 10 * np.log10(spectrogram(soxr.resample(samples, SAMPLE_RATE, RATE)) + 1e-20)
    own = np.abs(HERTZ - (place.low + place.high) / 2) < (place.high - place.low) / 2 + 500
    peak = decibels[:, own & HEARD].max()
    floor = float(np.clip(np.median(decibels), peak - RANGE_DB, peak - RANGE_DB / 3))
    level = np.clip((decibels - floor) / (peak - floor), 0, 1) * np.where(own, 1, OTHER_BANDS)
    picture = cv2.applyColorMap((255 * level.T[::-1]).astype(np.uint8), cv2.COLORMAP_MAGMA)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()

"""The one form in which sound travels: mono float32 at 48 kHz, three seconds a chunk."""

from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

SAMPLE_RATE = 48_000
CHUNK_SECONDS = 3.0
CHUNK_SAMPLES = int(CHUNK_SECONDS * SAMPLE_RATE)
# A clip is a chunk with this much of its neighbours on either side.
CLIP_MARGIN_SAMPLES = CHUNK_SAMPLES // 2
LONGEST_WINDOW_SECONDS = 15.0
LONGEST_WINDOW = timedelta(seconds=LONGEST_WINDOW_SECONDS)
# Below the last bit of 16-bit sound: no working microphone is this quiet for so long.
FLAT_DECIBELS = -94.0
FLAT_CHUNKS = 3

NO_SAMPLES: Samples = np.empty(0, np.float32)


def padded(samples: Samples, length: int = CHUNK_SAMPLES) -> Samples:
    """Fill a short last chunk up with silence, as BirdNET-Analyzer does."""
    return samples if len(samples) == length else np.pad(samples, (0, length - len(samples)))


def decibels(samples: Samples) -> float:
    """The level relative to full scale, without any constant offset."""
    return round(20 * float(np.log10(max(float(samples.std()), 1e-6))), 1)


class Lookback:
    """Remembers the end of what a source has played, as the lead of its next chunk."""

    def __init__(self) -> None:
        self._tail: Samples = NO_SAMPLES

    def lead_for(self, samples: Samples, length: int) -> Samples:
        """Up to `length` samples from just before `samples`, which are remembered in turn."""
        lead = self._tail
        played = samples if len(samples) >= length else np.concatenate([lead, samples])
        self._tail = played[max(len(played) - length, 0) :]
        return lead

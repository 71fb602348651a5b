"""Cutting a clip of any length for a model that takes one length."""

from zwitscher.sound import Samples, padded


def covering(samples: Samples, length: int, overlap: int = 0) -> list[Samples]:
    """Pieces that leave no sample out. The last ends with the clip; a short clip is padded."""
    last = max(len(samples) - length, 0)
    starts = [*range(0, last, length - overlap), last]
    return [padded(samples[start : start + length], length) for start in starts]

"""A recording taken apart: what stands out of its steady noise, and where the syllables are."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from zwitscher.sound import CHUNK_SAMPLES, SAMPLE_RATE, Samples
from zwitscher_lab.effects import TINY

FRAME, HOP = 1024, 256
USUAL_SHARE = 0.3  # of a bin's moments are taken for noise
OVER_NOISE = 12.0
HEARD_HZ = 250, 10_000
UNDER_PEAK_DB, PEAK_SECONDS = 14.0, 0.6
LEAST_FRAMES, MOST_FRAMES, MARGIN_FRAMES = 4, 280, 3


@dataclass(frozen=True)
class Parts:
    """`voice` and `noise` add up to the recording."""

    voice: Tensor
    noise: Tensor
    syllables: list[tuple[int, int]]
    """The first sample of each, and the one after its last."""
    strengths: list[float]

    @classmethod
    def of(cls, samples: Samples) -> "Parts":
        sound = torch.from_numpy(np.resize(samples, max(len(samples), CHUNK_SAMPLES)))
        window = torch.hann_window(FRAME)
        spectrum = torch.stft(sound, FRAME, HOP, window=window, return_complex=True)
        power = spectrum.real.square() + spectrum.imag.square()
        usual = power[:, ::8].quantile(USUAL_SHARE, dim=1, keepdim=True) + power.mean() * 1e-6
        ratio = functional.avg_pool2d((power / (usual + TINY))[None], 3, 1, 1)[0]
        kept = 1 - 1 / (1 + (ratio / OVER_NOISE).square().square())
        voice = torch.istft(spectrum * kept, FRAME, HOP, window=window, length=len(sound))
        lowest, highest = (hertz * FRAME // SAMPLE_RATE for hertz in HEARD_HZ)
        envelope = (ratio * kept)[lowest:highest].mean(dim=0)
        spans = _loud_spans(envelope)
        return cls(
            voice,
            sound - voice,
            [(max(a - MARGIN_FRAMES, 0) * HOP, (b + MARGIN_FRAMES) * HOP) for a, b in spans],
            [float(envelope[a:b].sum().log1p()) for a, b in spans],
        )


def _loud_spans(envelope: Tensor) -> list[tuple[int, int]]:
    """Judged against the peaks nearby, so that a far bird has syllables too."""
    reach = round(PEAK_SECONDS * SAMPLE_RATE / HOP / 2)
    peaks = functional.max_pool1d(envelope[None], 2 * reach + 1, 1, reach)[0]
    loud = envelope > (peaks * 10 ** (-UNDER_PEAK_DB / 10)).clamp(min=1)
    edges = np.flatnonzero(np.diff(loud.numpy(), prepend=False, append=False)).reshape(-1, 2)
    return [(a, min(b, a + MOST_FRAMES)) for a, b in edges.tolist() if b - a >= LEAST_FRAMES]

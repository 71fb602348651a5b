"""What lies between a sound and the recording: echo, air, walls, loudspeakers, microphones.

Each place is a frequency response, so that it costs one product on a scene's spectrum.
"""

import torch
from torch import Tensor

from zwitscher_audio_classifier.speech.under_birds import RATE
from zwitscher_lab.effects import colour, from_decibels, uniform

ECHO_SECONDS = (0.1, 1.2)  # until it is 60 dB down
DIRECT_OVER_ECHO_DB = (-6.0, 18.0)


def places(count: int, samples: int, *, echo: float, muffled: float, tinny: float) -> Tensor:
    """[count, bins of a real FFT over `samples`]. The keywords are shares of the places."""
    hertz = torch.fft.rfftfreq(samples, 1 / RATE).clamp(min=1)
    low_pass = (hertz / _octaves(600, 3500, count)) ** _between(2, 6, count) * _some(muffled, count)
    high_pass = (_octaves(200, 700, count) / hertz) ** _between(4, 8, count) * _some(tinny, count)
    # `colour` spreads its bumps evenly over bands; here they are spread over octaves.
    bumps = colour(torch.ones(count, 256, 1))[:, :, 0] ** 0.7
    power = bumps[:, (torch.log1p(hertz / 200) / torch.log1p(hertz[-1] / 200) * 255).long()]
    response: Tensor = torch.fft.rfft(_echoes(count, samples, echo))
    return response * torch.sqrt(power / (1 + low_pass) / (1 + high_pass))


def _echoes(count: int, samples: int, share: float) -> Tensor:
    seconds = torch.arange(samples) / RATE
    decay = from_decibels((-30 * seconds / _between(*ECHO_SECONDS, count)).clamp(min=-80))
    tails = torch.randn(count, samples) * decay * (seconds > 0.003)
    strength = from_decibels(-_between(*DIRECT_OVER_ECHO_DB, count) / 2) * _some(share, count)
    echoes: Tensor = tails / tails.norm(dim=1, keepdim=True) * strength
    echoes[:, 0] = 1
    return echoes


def _between(low: float, high: float, count: int) -> Tensor:
    return uniform(low, high, count)[:, 0]


def _octaves(low: float, high: float, count: int) -> Tensor:
    return low * (high / low) ** _between(0, 1, count)


def _some(share: float, count: int) -> Tensor:
    return _between(0, 1, count) < share

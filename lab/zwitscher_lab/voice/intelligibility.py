"""How much of a voice can be made out over other sound, on mel power: [batch, bands, frames].

A plain ratio of levels says little here: a wren may be 40 dB louder than a voice and hide none of
it. This index follows the idea of the extended speech intelligibility index, without its tables.
In each band and frame the voice counts from nothing at 15 dB under the other sound to fully at
15 dB over it. The bands are spaced much like the ear's, so they weigh the same.
"""

import torch
from torch import Tensor

from zwitscher_lab.effects import TINY, from_decibels

LOWEST_BAND = 6  # about 250 Hz; what lies below adds little to understanding
RANGE_DB = 30.0
PAUSE = 10**-2.5  # frames this far under a voice's loudest are pauses


def spoken_frames(voice: Tensor) -> Tensor:
    """[batch, frames]"""
    loudness = voice.sum(dim=1)
    return loudness > loudness.amax(dim=1, keepdim=True) * PAUSE


def intelligibility(voice: Tensor, other: Tensor) -> Tensor:
    """From 0 to 1. A voice as loud as steady noise of its own colour has 0.5."""
    return _index(*_margins(voice, other))


def gain_for(voice: Tensor, other: Tensor, wanted: Tensor) -> Tensor:
    """The factor on the power of each voice that gives it the `wanted` intelligibility."""
    margins, shares = _margins(voice, other)
    decibels = -margins.mean(dim=(1, 2))
    for step in (16, 8, 4, 2, 1, 0.5):
        too_faint = _index(margins + decibels[:, None, None], shares) < wanted
        decibels += torch.where(too_faint, step, -step)
    return from_decibels(decibels)


def _margins(voice: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """The voice's usual level over each cell of the other sound, and each frame's weight."""
    spoken = spoken_frames(voice).float()
    shares = (spoken / spoken.sum(dim=1, keepdim=True).clamp(min=1))[:, :, None]
    usual = voice[:, LOWEST_BAND:] @ shares
    # No ear hears 70 dB under a loud sound, however clean the recording.
    floor = other.amax(dim=(1, 2), keepdim=True) * 1e-7 + TINY
    return 10 * torch.log10(usual / (other[:, LOWEST_BAND:] + floor) + TINY), shares


def _index(margins: Tensor, shares: Tensor) -> Tensor:
    return ((margins / RANGE_DB + 0.5).clamp(0, 1) @ shares).mean(dim=(1, 2))

"""Whispers made of ordinary voices, as recordings of real ones are scarce."""

import torch
from torch import Tensor

from zwitscher_audio_classifier.speech.under_birds import RATE
from zwitscher_lab.effects import from_decibels

FRAME, HOP = 256, 64
_WINDOW = torch.hann_window(FRAME)
_HERTZ = torch.fft.rfftfreq(FRAME, 1 / RATE).clamp(min=1)[:, None]


def whispered(samples: Tensor) -> Tensor:
    """Breath through the same formants: each moment's spectrum, without its pitch, shapes noise."""
    spectra = torch.stft(samples, FRAME, HOP, window=_WINDOW, return_complex=True)
    power = spectra.real**2 + spectra.imag**2
    blur = torch.exp(-(((_HERTZ - _HERTZ.T) / _between(70, 170)) ** 2) / 2)
    formants = (blur @ power) ** _between(0.4, 0.6)
    # Without the vocal folds there is little at the bottom, and more at the top.
    tilt = _HERTZ ** _between(0, 1) / torch.sqrt(1 + (_between(200, 800) / _HERTZ) ** 4)
    breath = torch.randn_like(spectra) * (formants * tilt)
    whisper: Tensor = torch.istft(breath, FRAME, HOP, window=_WINDOW, length=len(samples))
    whisper *= samples.norm() / whisper.norm().clamp(min=1e-10)
    # A stage whisper keeps a trace of the voice.
    return whisper + samples * from_decibels(torch.tensor(_between(-60, -8) / 2))


def _between(low: float, high: float) -> float:
    return low + (high - low) * float(torch.rand(()))

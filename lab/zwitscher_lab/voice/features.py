"""The spectrogram that the voice network sees: for the exported file, and faster for training."""

import torch
from torch import Tensor

from zwitscher_audio_classifier.speech.under_birds import RATE
from zwitscher_lab.spectrogram import MelSpectrogram

# Bins of 25 Hz part the harmonics of a deep voice. The Hann window keeps a loud bird from
# leaking into the bands of a faint one.
SPECTROGRAM = MelSpectrogram(
    RATE, rows=20, columns=32, bands=64, lowest_hz=80, highest_hz=5000, hop=320, window="hann"
)

_BINS = (SPECTROGRAM.frequencies() * SPECTROGRAM.frame_samples / RATE).round().long()
_FILTERBANK = torch.zeros(SPECTROGRAM.bands, int(_BINS.max()) + 1)
_FILTERBANK.index_add_(1, _BINS, SPECTROGRAM.filterbank())
_WINDOW = torch.hann_window(SPECTROGRAM.frame_samples)


def short_spectra(waves: Tensor) -> Tensor:
    """[batch, samples] to [batch, frames, real and imaginary parts]. These add up as waves do."""
    frames = waves.unfold(1, SPECTROGRAM.frame_samples, SPECTROGRAM.hop) * _WINDOW
    return torch.view_as_real(torch.fft.rfft(frames)[:, :, : _FILTERBANK.shape[1]]).flatten(2)


def mel_power(spectra: Tensor) -> Tensor:
    """What `SPECTROGRAM` gives for the waves of these `short_spectra`."""
    squares = spectra * spectra
    return ((squares[:, :, ::2] + squares[:, :, 1::2]) @ _FILTERBANK.T).mT.contiguous()

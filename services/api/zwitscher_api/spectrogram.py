"""A clip as a small PNG: white, and as opaque as the sound is loud, so that CSS can tint it."""

import struct
import zlib

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from zwitscher.sound import Samples

WIDTH = 480
# At 48 kHz a row is then 93.75 Hz, and the top is at 12 kHz.
HEIGHT, WINDOW = 128, 512
# Neighbouring windows are averaged, which calms the noise and lets no click fall between columns.
WINDOWS_A_COLUMN = 2
SHADES = 16
# In decibels: how far above a row's background the ink begins, and the span from none to full.
ABOVE_BACKGROUND = 4.0
LEAST_RANGE, MOST_RANGE = 18.0, 48.0


def draw_spectrogram(samples: Samples, *, small: bool = False) -> bytes:
    windows = sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)
    starts = np.linspace(0, len(windows) - 1, WIDTH * WINDOWS_A_COLUMN).astype(int)
    spectra = np.fft.rfft(windows[starts] * np.hanning(WINDOW).astype(np.float32))[:, HEIGHT:0:-1]
    power = (np.abs(spectra) ** 2).reshape(WIDTH, WINDOWS_A_COLUMN, HEIGHT).mean(axis=1)
    decibels = 10 * np.log10(power.T + 1e-12)
    # Each row's own background hides wind and hum. A quantile, since a song may fill half a row.
    background = np.quantile(decibels, 0.4, axis=1, keepdims=True) + ABOVE_BACKGROUND
    above = decibels - np.maximum(background, decibels.max() - MOST_RANGE)
    ink = (above / max(above.max(), LEAST_RANGE)).clip(0, 1)
    if small:
        ink = ink.reshape(HEIGHT // 2, 2, WIDTH // 3, 3).max(axis=(1, 3))
    return _png(np.rint(ink * (SHADES - 1)).astype(np.uint8))


def _png(shades: NDArray[np.uint8]) -> bytes:
    """By hand, since OpenCV would double the memory that the API needs."""
    two_a_byte = shades[:, ::2] << 4 | shades[:, 1::2]
    unfiltered_rows = np.pad(two_a_byte, ((0, 0), (1, 0)))
    chunks = (
        b"IHDR"
        + struct.pack(">IIBBBBB", *shades.shape[::-1], 4, 3, 0, 0, 0),  # 4 bits, with a palette
        b"PLTE" + b"\xff\xff\xff" * SHADES,
        b"tRNS" + bytes(255 * shade // (SHADES - 1) for shade in range(SHADES)),
        b"IDAT" + zlib.compress(unfiltered_rows.tobytes()),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )

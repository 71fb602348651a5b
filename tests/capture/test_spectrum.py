import numpy as np

from zwitscher.messages.live import BANDS
from zwitscher.sound import SAMPLE_RATE
from zwitscher_capture_audio.spectrum import Spectrogram


def test_a_tone_shows_in_its_band_at_its_level_however_it_is_cut():
    tone = 0.1 * np.sin(2 * np.pi * 3000 * np.arange(SAMPLE_RATE) / SAMPLE_RATE, dtype=np.float32)
    whole, spectrogram = Spectrogram().columns(tone), Spectrogram()
    assert b"".join(map(spectrogram.columns, np.split(tone, [1, 700, 5000, 5001]))) == whole
    columns = np.frombuffer(whole, np.uint8).reshape(-1, BANDS)
    assert len(columns) == 49
    assert set(columns.argmax(axis=1)) == {32}
    assert abs(columns.max() / 255 * 120 - 120 + 20) < 0.5

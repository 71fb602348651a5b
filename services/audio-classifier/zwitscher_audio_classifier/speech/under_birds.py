"""Our own network, which has learnt to find a faint voice under loud birds."""

from pathlib import Path

import numpy as np

from zwitscher.models.runtime import open_session
from zwitscher.sound import Samples
from zwitscher_audio_classifier.speech.pieces import covering

PACKAGED_MODEL = Path(__file__).with_name("voice.onnx")
THRESHOLD_KEY = "threshold"
RATE = 16_000
PIECE_SAMPLES = 6 * RATE
OVERLAP_SAMPLES = RATE  # so that no word is only ever heard in halves


class UnderBirds:
    def __init__(self, model: Path = PACKAGED_MODEL) -> None:
        self._session = open_session(model)
        self.threshold = float(self._session.get_modelmeta().custom_metadata_map[THRESHOLD_KEY])

    def score(self, samples: Samples) -> float:
        """From 0 to 1, for sound of any length and level at `RATE`."""
        pieces = covering(samples, PIECE_SAMPLES, OVERLAP_SAMPLES)
        return float(np.max([self._session.run(None, {"samples": each[None]}) for each in pieces]))

"""Is somebody talking? Asked of every second of a clip before it is stored."""

from collections.abc import Iterator

import numpy as np
import soxr

from zwitscher.sound import CHUNK_SAMPLES, SAMPLE_RATE, Samples
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.speech.pieces import covering
from zwitscher_audio_classifier.speech.silero import Silero
from zwitscher_audio_classifier.speech.under_birds import RATE, UnderBirds

# `python -m benchmarks.speech` shows what a change to any of the thresholds does.
SPECIES_MODEL_THRESHOLD = 0.1


class SpeechCheck:
    """Our network, Silero and the species model: any one is enough. For one thread at a time."""

    def __init__(self) -> None:
        self._detectors = UnderBirds(), Silero()

    def hears_speech(self, samples: Samples, classifier: Classifier) -> bool:
        """Raises where it cannot tell, so that nothing passes unchecked."""
        if not np.isfinite(samples).all():
            raise ValueError("The clip holds samples that are not numbers.")
        for score, threshold in self._opinions(samples, classifier):
            if np.isnan(score):
                raise ValueError("A model's score for speech is not a number.")
            if score >= threshold:
                return True
        return False

    def _opinions(self, samples: Samples, classifier: Classifier) -> Iterator[tuple[float, float]]:
        """Scores with their thresholds. The first is the cheapest, and finds nearly all speech."""
        resampled = soxr.resample(samples, SAMPLE_RATE, RATE)
        for detector in self._detectors:
            yield detector.score(resampled), detector.threshold
        for window in covering(samples, CHUNK_SAMPLES):
            yield classifier.voice_score(window), SPECIES_MODEL_THRESHOLD

"""What a model makes of a window by its sound alone, wherever that was recorded. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zwitscher.chances import Floats, logit_of
from zwitscher.messages import Note
from zwitscher.models.catalogue import BIRDNET_TITLE
from zwitscher.sound import Samples
from zwitscher.species import OTHER_SOUNDS, Species
from zwitscher_audio_classifier.classifier import Classifier, Outputs
from zwitscher_audio_classifier.decision.looks import SECOND_LOOKS
from zwitscher_audio_classifier.decision.weighing import WEIGHTS, clues, interference, weigh

MOST_GUESSES = 32
# In logits. A smaller effect is not worth a note.
NOTABLE = 0.5


class Guess(NamedTuple):
    species: Species
    label: str
    score: float
    """The model's own, at its first look."""
    logit: float
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Impression:
    guesses: list[Guess]
    """Best first."""
    vector: Floats | None


class Ear:
    """Only BirdNET is calibrated here. Any other model's score is taken for a chance."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self.calibrated = classifier.description.name == BIRDNET_TITLE
        self._birds = np.flatnonzero(classifier.is_bird)
        names = (label.scientific_name for label in classifier.labels)
        self._other_sounds = np.flatnonzero([name in OTHER_SOUNDS for name in names])

    def second_looks(self, samples: Samples, lead: Samples) -> list[Outputs]:
        if not self.calibrated:
            return []
        heard = np.concatenate([lead, samples])
        return [self.classifier.outputs(look(heard)) for look in SECOND_LOOKS]

    def impression(self, looks: Sequence[Outputs], gate_score: float) -> Impression:
        best, logits, other_sound = self.ranking(looks)
        hindered = np.zeros(len(best), bool)
        if self.calibrated:
            hindered = WEIGHTS.other_sound * interference(logits, other_sound) <= -NOTABLE
            logits = weigh(clues(logits, other_sound, gate_score))
        looked: tuple[Note, ...] = ("second_look",) if len(looks) > 1 else ()
        guesses = [
            Guess(
                self.classifier.species_at(output),
                self.classifier.labels[output].text,
                round(float(looks[0].scores[output]), 4),
                logit,
                (*looked, "other_sound") if doubt else looked,
            )
            for output, logit, doubt in zip(best, logits.tolist(), hindered, strict=True)
        ]
        vectors = [look.embedding for look in looks if look.embedding is not None]
        return Impression(guesses, np.mean(vectors, axis=0) if vectors else None)

    def ranking(self, looks: Sequence[Outputs]) -> tuple[list[int], Floats, float]:
        """The best birds' outputs, their logits over all looks, and the best other sound's."""
        logits = logit_of([look.scores for look in looks]).mean(axis=0)
        count = min(MOST_GUESSES, len(self._birds))
        best = self._birds[np.argpartition(-logits[self._birds], count - 1)[:count]]
        best = best[np.argsort(-logits[best], kind="stable")]
        return best.tolist(), logits[best], float(logits[self._other_sounds].max(initial=-np.inf))

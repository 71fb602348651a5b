"""What a model makes of a window by its sound alone, wherever that was recorded. No I/O."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from zwitscher.chances import Floats, logit_of
from zwitscher.messages import Note
from zwitscher.models.catalogue import BIRDNET_TITLE
from zwitscher.sound import Samples
from zwitscher.species import OTHER_SOUNDS, Species
from zwitscher_audio_classifier.classifier import Classifier, Outputs
from zwitscher_audio_classifier.decision.looks import shifted, treble, without_noise_floor
from zwitscher_audio_classifier.decision.weighing import (
    FAINTEST_OTHER_SOUND,
    Weights,
    clue_table,
    effects,
)

MOST_GUESSES = 32
# In logits. A smaller effect is not worth a note.
NOTABLE = 0.5
# Beside another sound, a bird is looked for in the treble from this logit on.
WORTH_SEPARATING = -3.0


@dataclass(frozen=True)
class Looks:
    heard: Samples
    whole: tuple[Outputs, ...]
    treble: Outputs | None = None
    """Only if a siren, dog or engine is heard as well as a bird."""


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

    def first_look(self, samples: Samples, lead: Samples) -> Looks:
        heard, outputs = np.concatenate([lead, samples]), self.classifier.outputs(samples, lead)
        if self.calibrated:
            groups = self._birds, self._other_sounds
            bird, other_sound = logit_of([outputs.scores[each].max() for each in groups])
            if bird > WORTH_SEPARATING and other_sound > FAINTEST_OTHER_SOUND:
                return Looks(heard, (outputs,), self.classifier.outputs(treble(heard)))
        return Looks(heard, (outputs,))

    def look_again(self, looks: Looks) -> Looks:
        ways = (without_noise_floor, shifted) if self.calibrated else ()
        more = (self.classifier.outputs(way(looks.heard)) for way in ways)
        return replace(looks, whole=(*looks.whole, *more))

    def impression(self, looks: Looks, gate_score: float) -> Impression:
        if self.calibrated:
            best, table = self.clues(looks, gate_score)
            parts = effects(table)
            logits, hindrances = parts.sum(axis=1), -parts[:, Weights._fields.index("other_sound")]
        else:
            logits = logit_of(looks.whole[0].scores)
            best = self._best_birds(logits)
            logits, hindrances = logits[best], np.zeros(len(best), np.float32)
        looked: tuple[Note, ...] = ("second_look",) if len(looks.whole) > 1 else ()
        guesses = [
            Guess(
                self.classifier.species_at(output),
                self.classifier.labels[output].text,
                round(float(looks.whole[0].scores[output]), 4),
                logit,
                (*looked, "other_sound") if hindrance >= NOTABLE else looked,
            )
            for output, logit, hindrance in zip(best, logits.tolist(), hindrances, strict=True)
        ]
        vectors = [look.embedding for look in looks.whole if look.embedding is not None]
        return Impression(guesses, np.mean(vectors, axis=0) if vectors else None)

    def clues(self, looks: Looks, gate_score: float) -> tuple[list[int], Floats]:
        """The best birds' outputs, and a row of clues for each."""
        logits = logit_of([look.scores for look in looks.whole]).mean(axis=0)
        best = self._best_birds(logits)
        in_treble = logit_of(looks.treble.scores[best]) if looks.treble else logits[best]
        other_sound = float(logit_of(looks.whole[0].scores[self._other_sounds].max()))
        return best, clue_table(logits[best], in_treble, other_sound, gate_score)

    def _best_birds(self, logits: Floats) -> list[int]:
        count = min(MOST_GUESSES, len(self._birds))
        best = self._birds[np.argpartition(-logits[self._birds], count - 1)[:count]]
        return [int(each) for each in best[np.argsort(-logits[best], kind="stable")]]

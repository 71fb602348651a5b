"""BirdNET's logits, calibrated: what each clue is worth for the odds that a species is there."""

from typing import NamedTuple

import numpy as np

from zwitscher.chances import Floats, logit_of

# BirdNET's labels for sirens, dogs, engines and the like count from this logit on.
FAINTEST_OTHER_SOUND = -5.0
# The range model's score for a species that is common at a place.
COMMON = 0.5


class Weights(NamedTuple):
    """In logits. `python -m benchmarks.decision` fits them."""

    logit: float
    rival: float
    """The logit of the likeliest other bird."""
    gate: float
    other_sound: float
    constant: float
    rarity: float
    """For the logarithm of the range model's score, over that of a common species."""
    anywhere: float
    """In place of that, where the location is not known."""


WEIGHTS = Weights(
    logit=1.08, rival=-0.35, gate=0.2, other_sound=-0.6, constant=0.9, rarity=1.1, anywhere=-1.4
)


def clues(birds: Floats, other_sound: float, gate_score: float) -> Floats:
    """A row for each of the best birds' logits, which come best first. Columns as in `Weights`."""
    rivals = np.where(np.arange(len(birds)) == 0, birds[1], birds[0])
    gate = logit_of(np.clip(gate_score, 0.001, 0.999))
    columns = birds, rivals, gate, interference(birds, other_sound), 1
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)


def interference(birds: Floats, other_sound: float) -> Floats:
    return np.full_like(birds, max(other_sound - FAINTEST_OTHER_SOUND, 0))


def weigh(table: Floats) -> Floats:
    """The logits for species that are common at the place."""
    return np.asarray(table @ WEIGHTS[: table.shape[1]], np.float32)

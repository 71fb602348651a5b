"""BirdNET's logits, calibrated: what each clue is worth for the odds that a species is there."""

import math
from typing import NamedTuple

import numpy as np

from zwitscher.chances import Floats, logit_of

# BirdNET's labels for sirens, dogs, engines and the like count from this logit on.
FAINTEST_OTHER_SOUND = -4.0
# A bird whose logit falls by this much in the treble lies wholly where those sounds do.
WHOLLY_LOW = 4.0
# The range model's scores for a species that is common at a place, and the least that counts.
COMMON, RAREST = 0.5, 0.015


class Weights(NamedTuple):
    """In logits. `python -m benchmarks.decision` fits them."""

    logit: float
    rival: float
    """The logit of the likeliest other bird."""
    gate: float
    other_sound: float
    constant: float
    rarity: float
    anywhere: float
    """Where the location is not known, so that the rarity is the species' worldwide."""


WEIGHTS = Weights(
    logit=0.96, rival=-0.26, gate=0.34, other_sound=-0.6, constant=-0.53, rarity=1.09, anywhere=0.63
)


def clue_table(birds: Floats, in_treble: Floats, other_sound: float, gate_score: float) -> Floats:
    """A row for each of the best birds' logits, which come best first. Columns as in `Weights`."""
    rivals = np.where(np.arange(len(birds)) == 0, birds[1], birds[0])
    gate = logit_of(np.clip(gate_score, 0.001, 0.999))
    lowness = np.clip((birds - in_treble) / WHOLLY_LOW, 0, 1)
    interference = lowness * max(other_sound - FAINTEST_OTHER_SOUND, 0)
    columns = np.broadcast_arrays(birds, rivals, gate, interference, 1)
    return np.stack(columns, axis=1, dtype=np.float32)


def effects(table: Floats) -> Floats:
    """A row adds up to the logit of a species that is common at the place."""
    return np.asarray(table * WEIGHTS[: table.shape[1]], np.float32)


def rarity(range_score: float) -> float:
    return math.log(max(range_score, RAREST) / COMMON)

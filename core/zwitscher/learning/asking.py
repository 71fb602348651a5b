"""Which observations the station asks to have reviewed: those that would teach it most. No I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from zwitscher.chances import logit_of
from zwitscher.observations import Observation
from zwitscher.species import UNIDENTIFIED

# In logits. Each review of a species makes the next one less worth it, so that many get a turn.
# `python -m benchmarks.learning` shows what a change to it does.
SATIETY = 0.2
# However clear, a bird that is out of range is either a rarity or a mistake worth knowing.
OUT_OF_RANGE = 0.5


def most_instructive(
    waiting: Sequence[Observation], reviews: Mapping[str, int], count: int
) -> list[Observation]:
    """An answer teaches most where it is as likely to be yes as no."""
    certainties = np.abs(logit_of([each.confidence for each in waiting]))
    certainties[[each.range_check == "unexpected" for each in waiting]] = OUT_OF_RANGE
    # Its confidence is only that it is a bird.
    certainties[[each.scientific_name == UNIDENTIFIED.scientific_name for each in waiting]] = 0
    turns, costs = Counter(reviews), {}
    for at in np.argsort(certainties, kind="stable").tolist():
        costs[at] = certainties[at] + SATIETY * turns[waiting[at].scientific_name]
        turns[waiting[at].scientific_name] += 1
    return [waiting[at] for at in sorted(costs, key=costs.__getitem__)[:count]]

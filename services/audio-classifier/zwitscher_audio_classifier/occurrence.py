"""BirdNET's range model: how likely each species is at a place, week by week."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from zwitscher.chances import Floats
from zwitscher.errors import ZwitscherError
from zwitscher.models.catalogue import BIRDNET_ARCHIVE
from zwitscher.models.runtime import open_session
from zwitscher.settings import Location
from zwitscher.species import RangeTable, read_labels
from zwitscher.times import ALL_YEAR, WEEKS
from zwitscher_audio_classifier.preparation import LABELS, RANGE_MODEL

# For a species that the range model does not know. It is never ruled out.
UNKNOWN_SCORE = 0.5
# The model tells how often birdwatchers list a species, mostly by day. Its weekly score for a tawny
# owl is below the usual threshold in much of Europe. These count so many times as often.
NIGHT_BIRDS = re.compile(
    r"(?i)\bowl|nightjar|nighthawk|poor-?will|will's|frogmouth|potoo|pauraque|boobook|morepork"
    r"|kiwi|woodcock"
)
OVERLOOKED = 4.0
# A resident is listed this much less in its quietest weeks than in its best, and is there still.
QUIET_SEASON = 0.25
# Where people live, on every continent. A station with no location may be at any of them.
EVERYWHERE = [
    *((52, 0), (51, 10), (40, -4), (42, 13), (60, 15), (55, 38), (39, 33)),
    *((41, -75), (42, -88), (31, -92), (37, -121), (48, -122), (34, -111), (28, -81), (19, -99)),
    *((10, -84), (5, -74), (-23, -47), (-34, -59), (-33, -71), (-12, -77), (-3, -60)),
    *((-26, 28), (-1, 37), (7, 4), (33, -7), (30, 31)),
    *((28, 77), (13, 78), (14, 100), (-7, 108), (31, 120), (40, 116), (36, 139), (24, 121)),
    *((-34, 151), (-27, 153), (-32, 116), (-41, 175), (21, -157)),
]


class Occurrence:
    """The whole year at once, so that the model need not stay in memory."""

    def __init__(self, birdnet: Path, location: Location, threshold: float) -> None:
        if not (birdnet / RANGE_MODEL).exists():
            raise ZwitscherError(
                "BirdNET's range model is missing, so the location cannot be used. "
                f"Put meta-model.tflite from {BIRDNET_ARCHIVE} into the model folder."
            )
        self.location, self.threshold = location, threshold
        weeks = [(location.lat, location.lon, week) for week in (ALL_YEAR, *WEEKS)]
        self._columns, self._listed, overlooked = _ask(birdnet, weeks)
        season = self._listed / (QUIET_SEASON * self._listed[1:].max(axis=0) + 1e-9)
        present = np.maximum(self._listed[0] * np.minimum(season, 1), self._listed)
        self._scores = np.minimum(present * overlooked, 1)

    def score(self, scientific_name: str, week: int) -> float:
        """That for the whole year, less where the species is mostly away in this week."""
        if (column := self._columns.get(scientific_name)) is None:
            return max(UNKNOWN_SCORE, self.threshold)
        return float(self._scores[max(week, 0), column])

    @cached_property
    def table(self) -> RangeTable:
        return self._table(self._scores)

    @cached_property
    def plain_table(self) -> RangeTable:
        """By the model's own scores, as BirdNET-Analyzer and the other stations filter."""
        return self._table(self._listed)

    def _table(self, scores: Floats) -> RangeTable:
        bits = 1 << np.arange(len(scores), dtype=np.int64)
        weeks = (bits @ (scores >= self.threshold)).tolist()
        return RangeTable(weeks={name: weeks[at] for name, at in self._columns.items()})


def worldwide(birdnet: Path) -> dict[str, float]:
    """Each species' mean score. Nothing without the range model."""
    if not (birdnet / RANGE_MODEL).exists():
        return {}
    columns, scores, overlooked = _ask(birdnet, [(*place, ALL_YEAR) for place in EVERYWHERE])
    means = np.minimum(scores.mean(axis=0) * overlooked, 1).tolist()
    return {name: means[at] for name, at in columns.items()}


def _ask(
    birdnet: Path, places: Sequence[tuple[float, ...]]
) -> tuple[dict[str, int], Floats, Floats]:
    """Each species' column, the scores at each place, and by how much each is overlooked."""
    session = open_session(birdnet / RANGE_MODEL)
    (scores,) = session.run(None, {session.get_inputs()[0].name: np.array(places, "f4")})
    labels = read_labels(birdnet / LABELS)
    overlooked = [OVERLOOKED if NIGHT_BIRDS.search(each.common_name) else 1 for each in labels]
    columns = {label.scientific_name: at for at, label in enumerate(labels)}
    return columns, scores, np.array(overlooked, np.float32)

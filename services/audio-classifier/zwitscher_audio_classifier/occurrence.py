"""BirdNET's range model: how likely each species is at a place, week by week."""

from functools import cached_property
from pathlib import Path

import numpy as np

from zwitscher.errors import ZwitscherError
from zwitscher.models.catalogue import BIRDNET_ARCHIVE
from zwitscher.models.runtime import open_session
from zwitscher.settings import Location
from zwitscher.species import RangeTable, read_labels
from zwitscher.times import ALL_YEAR, WEEKS
from zwitscher_audio_classifier.preparation import LABELS, RANGE_MODEL

# For a species that the range model does not know. It is never ruled out.
UNKNOWN_SCORE = 0.5


class Occurrence:
    """The whole year at once, so that the model need not stay in memory."""

    def __init__(self, birdnet: Path, location: Location, threshold: float) -> None:
        if not (birdnet / RANGE_MODEL).exists():
            raise ZwitscherError(
                "BirdNET's range model is missing, so the location cannot be used. "
                f"Put meta-model.tflite from {BIRDNET_ARCHIVE} into the model folder."
            )
        self.location, self.threshold = location, threshold
        session = open_session(birdnet / RANGE_MODEL)
        places = np.array([(location.lat, location.lon, week) for week in (ALL_YEAR, *WEEKS)], "f4")
        (self._scores,) = session.run(None, {session.get_inputs()[0].name: places})
        labels = read_labels(birdnet / LABELS)
        self._columns = {label.scientific_name: at for at, label in enumerate(labels)}

    def score(self, scientific_name: str, week: int) -> float:
        if (column := self._columns.get(scientific_name)) is None:
            return max(UNKNOWN_SCORE, self.threshold)
        return float(self._scores[max(week, 0), column])

    @cached_property
    def table(self) -> RangeTable:
        bits = 1 << np.arange(len(self._scores), dtype=np.int64)
        weeks = (bits @ (self._scores >= self.threshold)).tolist()
        return RangeTable(weeks={name: weeks[at] for name, at in self._columns.items()})


def range_table(birdnet: Path, location: Location, threshold: float) -> RangeTable:
    return Occurrence(birdnet, location, threshold).table

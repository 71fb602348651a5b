"""From a network's logits to scores for which the station's rule gives right records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from zwitscher.chances import Floats, chance_of
from zwitscher.messages import Candidate, SpeciesEvent
from zwitscher.models.description import SoundModelDescription
from zwitscher.observations import FAINTLY_HEARD
from zwitscher.sound import CHUNK_SECONDS
from zwitscher_fusion.visits import confirmed_visits

START = datetime(2000, 1, 1, tzinfo=UTC)
THRESHOLD: float = SoundModelDescription.model_fields["threshold"].default
LEAST_SLOPE = 0.05
CAUTIONS = np.arange(0, 3, 0.05)  # in logits


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    shift: float = 0.0

    @classmethod
    def fit(
        cls,
        recordings: Sequence[Floats],
        right: NDArray[np.bool_],
        unsure: NDArray[np.bool_],
        least_precision: float,
    ) -> "Calibration":
        """A recording has a row of logits for each window. The masks have one for each recording.

        Scores are first made chances, then lowered until enough records would be right. That share
        is the mean of the records' chances: a count of a few errors would be mostly luck.
        """
        counted = right | ~unsure
        tracks = [track for logits in recordings for track in logits.T]
        tracks = list(compress(tracks, counted.ravel()))
        best = np.array([track.max() for track in tracks])
        fitted = LogisticRegression().fit(best[:, None], right[counted])
        slope, shift = max(float(fitted.coef_[0, 0]), LEAST_SLOPE), float(fitted.intercept_[0])
        chances = chance_of(best * slope + shift)
        records = np.flatnonzero(chances >= FAINTLY_HEARD).tolist()
        for caution in CAUTIONS.tolist():
            lowered = shift - caution
            records = [at for at in records if is_recorded(chance_of(tracks[at] * slope + lowered))]
            if not records or chances[records].mean() >= least_precision:
                break
        return cls(slope, lowered)


def is_recorded(scores: Floats) -> bool:
    """By the station's own rule, from one species' scores in successive windows."""
    return bool(confirmed_visits(_events(scores)))


def window_span(number: int) -> tuple[datetime, datetime]:
    start = START + timedelta(seconds=CHUNK_SECONDS * number)
    return start, start + timedelta(seconds=CHUNK_SECONDS)


def _events(scores: Floats) -> Iterator[SpeciesEvent]:
    for number in np.flatnonzero(scores >= FAINTLY_HEARD).tolist():
        start, end = window_span(number)
        bird = Candidate(
            label="Bird",
            scientific_name="Bird",
            common_name="Bird",
            confidence=float(scores[number]),
            threshold=THRESHOLD,
        )
        yield SpeciesEvent(
            station="lab",
            source="file",
            time=start,
            end=end,
            modality="heard",
            model="student",
            candidates=(bird,),
            range_filtered=False,
        )

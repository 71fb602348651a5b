"""From a window of sound to the birds in it, with any described model. No I/O after loading."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import compress
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from zwitscher.chances import chance_of
from zwitscher.errors import ZwitscherError
from zwitscher.messages import MOST_CANDIDATES, MOST_DIMENSIONS, Candidate, SpeciesEvent
from zwitscher.models.description import PICTURE_DIMENSIONS, SoundModelDescription
from zwitscher.models.runtime import open_session
from zwitscher.sound import CHUNK_SAMPLES, NO_SAMPLES, SAMPLE_RATE, Samples, padded
from zwitscher.species import HUMAN_VOICE, Label, Species, is_bird, read_labels
from zwitscher.taxonomy import canonical

# BirdNET-Analyzer's default.
LEAST_CONFIDENCE = 0.25


class Outputs(NamedTuple):
    scores: NDArray[np.float32]
    embedding: NDArray[np.float32] | None


class Classifier:
    """Several threads may use one at once."""

    def __init__(self, description: SoundModelDescription) -> None:
        self.description = description
        self.labels = read_labels(description.labels)
        self.lead = round(description.lead_seconds * SAMPLE_RATE)
        names = [label.scientific_name for label in self.labels]
        self.is_bird = np.array([is_bird(name) for name in names], bool)
        self._voice = names.index(HUMAN_VOICE) if HUMAN_VOICE in names else None
        try:
            self._session = open_session(description.file)
            if len(self._session.get_inputs()[0].shape) == PICTURE_DIMENSIONS:
                raise ValueError("it takes pictures or spectrograms, not a waveform.")
            self._input = self._session.get_inputs()[0].name
            scores = description.output or self._session.get_outputs()[0].name
            self._outputs = [scores, *filter(None, [description.embedding])]
            trial = self.outputs(NO_SAMPLES)
            if trial.embedding is not None and len(trial.embedding) > MOST_DIMENSIONS:
                raise ValueError(f"its embedding has more than {MOST_DIMENSIONS} numbers.")
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ZwitscherError(f"Cannot run {description.file} as described: {error}") from None
        if (outputs := len(trial.scores)) != len(names):
            raise ZwitscherError(
                f"{description.file} gives {outputs} scores, "
                f"but {description.labels} has {len(names)} labels."
            )

    @property
    def species(self) -> list[Species]:
        """Every bird that it can name."""
        birds = compress(self.labels, self.is_bird)
        return list(dict.fromkeys(map(_species_of, birds)))

    def species_at(self, output: int) -> Species:
        return _species_of(self.labels[output])

    def outputs_for(self, scientific_name: str) -> list[int]:
        """Where the species is among the scores."""
        birds = compress(enumerate(self.labels), self.is_bird)
        outputs = [at for at, label in birds if _species_of(label)[0] == scientific_name]
        if not outputs:
            raise ZwitscherError(f"{self.description.name} does not know {scientific_name}.")
        return outputs

    def scores(self, samples: Samples, lead: Samples = NO_SAMPLES) -> NDArray[np.float32]:
        """A confidence for every label, birds or not."""
        return self.outputs(samples, lead).scores

    def outputs(self, samples: Samples, lead: Samples = NO_SAMPLES) -> Outputs:
        feed = {self._input: self._window(samples, lead)[None]}
        raw, *embeddings = (each.ravel() for each in self._session.run(self._outputs, feed))
        if self.description.activation == "sigmoid":
            raw = chance_of(raw)
        elif self.description.activation == "softmax":
            raw = np.exp(raw - raw.max())
            raw /= raw.sum()
        return Outputs(raw.clip(0, 1), next(iter(embeddings), None))

    def birds(
        self, samples: Samples, lead: Samples = NO_SAMPLES, least: float = LEAST_CONFIDENCE
    ) -> list[Candidate]:
        """The birds that score `least` or more, best first, each under its best label."""
        if not samples.any():
            return []  # a model's opinion of digital silence means nothing
        return self.candidates(self.scores(samples, lead), least)

    def candidates(self, scores: NDArray[np.float32], least: float) -> list[Candidate]:
        found = np.flatnonzero((scores >= least) & self.is_bird)
        best: dict[str, Candidate] = {}
        for index in found[np.argsort(-scores[found], kind="stable")]:
            species = self.species_at(index)
            if species.scientific_name not in best:
                best[species.scientific_name] = Candidate(
                    label=self.labels[index].text,
                    scientific_name=species.scientific_name,
                    common_name=species.common_name,
                    confidence=round(float(scores[index]), 4),
                )
        return list(best.values())

    def best_bird_score(self, samples: Samples) -> float:
        return float(self.scores(samples)[self.is_bird].max())

    def voice_score(self, samples: Samples) -> float:
        """The model's own score for a human voice, or 0 if it has none."""
        return 0.0 if self._voice is None else float(self.scores(samples)[self._voice])

    def event(
        self,
        station: str,
        source: str,
        start: datetime,
        end: datetime,
        candidates: Sequence[Candidate],
        *,
        range_filtered: bool,
        stand_in: bool = False,
    ) -> SpeciesEvent:
        """`start` and `end` are the chunk's. The event covers all that the model heard."""
        return SpeciesEvent(
            station=station,
            source=source,
            time=start - timedelta(seconds=self.description.lead_seconds),
            end=end,
            modality="heard",
            model=self.description.name,
            candidates=tuple(candidates[:MOST_CANDIDATES]),
            range_filtered=range_filtered,
            stand_in=stand_in,
        )

    def _window(self, samples: Samples, lead: Samples) -> Samples:
        window = padded(samples)
        if self.lead:
            heard = np.concatenate([np.zeros(self.lead, np.float32), lead, window])
            window = heard[-self.lead - CHUNK_SAMPLES :]
        if (rate := self.description.sample_rate) != SAMPLE_RATE:
            length = round(self.description.seconds * rate)
            window = padded(soxr.resample(window, SAMPLE_RATE, rate)[:length], length)
        return window


def _species_of(label: Label) -> Species:
    """A label that the tables do not know stays as it is."""
    return canonical(label.text) or Species(label.scientific_name, label.common_name)

"""Bird or no bird, by the model and threshold that the settings ask for."""

from typing import NamedTuple

from zwitscher.settings import Settings
from zwitscher.sound import Samples, padded
from zwitscher_gate.scorer import Scorer


class Verdict(NamedTuple):
    score: float
    bird: bool


class Judge:
    def __init__(self, settings: Settings) -> None:
        self._scorer = Scorer(settings.gate_model)
        chosen = settings.gate_threshold
        self.threshold = self._scorer.threshold if chosen is None else chosen

    def __call__(self, samples: Samples) -> Verdict:
        score = self._scorer.score(padded(samples))
        return Verdict(score, self.threshold <= score and self.threshold < 1)  # scores reach 1

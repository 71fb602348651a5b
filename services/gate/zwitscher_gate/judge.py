"""Bird or no bird, by the model and threshold that the settings ask for."""

from typing import NamedTuple

from zwitscher.settings import Settings
from zwitscher.sound import Samples, padded
from zwitscher_gate.scorer import Scorer


# A site's head finds fainter birds than the model alone, so the gate must let more of them through.
KEEN = 0.55


class Verdict(NamedTuple):
    score: float
    bird: bool


class Judge:
    def __init__(self, settings: Settings) -> None:
        self._scorer = Scorer(settings.gate_model)
        self._chosen = settings.gate_threshold
        self.keen = False
        """A site's head is in use."""

    @property
    def threshold(self) -> float:
        if self._chosen is not None:
            return self._chosen
        return self._scorer.threshold * (KEEN if self.keen else 1)

    def __call__(self, samples: Samples) -> Verdict:
        score = self._scorer.score(padded(samples))
        return Verdict(score, self.threshold <= score and self.threshold < 1)  # scores reach 1

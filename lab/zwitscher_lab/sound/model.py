"""What is exported: from a waveform, through the same features as in training, to scores."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from zwitscher_lab.sound.calibration import Calibration
from zwitscher_lab.sound.networks import LEVELS, Network
from zwitscher_lab.sound.recipes import Recipe

UNCALIBRATED = Calibration()


class Member(nn.Module):
    """One trained network, with the calibration of its logits."""

    def __init__(
        self, network: Network, recipe: Recipe, calibration: Calibration = UNCALIBRATED
    ) -> None:
        super().__init__()
        self.network, self._recipe, self._calibration = network, recipe, calibration

    def forward(self, levels: Tensor) -> Tensor:
        """Neighbouring windows share one pass through the backbone."""
        features, recipe = self.network.backbone(levels), self._recipe
        times = int(features.shape[2])
        step = round(times * recipe.neighbour_seconds / recipe.seconds_in_use)
        spans = (features[..., start:][..., : times - 2 * step] for start in {0, step, 2 * step})
        logits = torch.stack(list(map(self.network.logits, spans)))
        logits = logits * self._calibration.slope + self._calibration.shift
        return (logits.sigmoid() if recipe.activation == "sigmoid" else logits.softmax(2)).mean(0)


class SoundModel(nn.Module):
    """`families` has the members of each backbone."""

    def __init__(self, families: Sequence[Sequence[Member]], recipe: Recipe) -> None:
        super().__init__()
        self.spectrogram = recipe.mel.spectrogram()
        self.members = nn.ModuleList(member for family in families for member in family)
        self._families, self._recipe = len(families), recipe

    def forward(self, waveform: Tensor) -> Tensor:
        levels = LEVELS[self._recipe.levels](self.spectrogram(waveform))
        scores = torch.stack([member(levels) for member in self.members])
        if self._recipe.join == "mean-of-mins":
            return torch.stack([each.amin(0) for each in scores.chunk(self._families)]).mean(0)
        return scores.amin(dim=0) if self._recipe.join == "min" else scores.mean(dim=0)

"""What a picture classifier says of a crop, whichever model it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from zwitscher.pictures import Picture
from zwitscher.species import Species


@dataclass(frozen=True)
class Opinion:
    logits: NDArray[np.float32]
    """One for each species. Their softmax over those that can occur is a calibrated chance."""
    bird: float
    """The chance that the crop shows a bird at all."""
    person: bool | None
    """Whether any part of a person is in it. None if the model cannot tell."""
    instead: str | None = None
    """What it most likely shows if that is no bird, such as `squirrel`."""
    vector: NDArray[np.float32] | None = None
    """What the model made of the crop, if a site's head can learn from that."""


class PictureClassifier(Protocol):
    """Several threads may use one at once."""

    @property
    def name(self) -> str: ...

    @property
    def finds_birds(self) -> bool:
        """Whether its word that a crop shows a bird is enough."""

    @property
    def species(self) -> Sequence[Species]:
        """Canonical, and each only once."""

    @property
    def labels(self) -> Sequence[str]:
        """Each species as the model spells it."""

    def opinion(self, crop: Picture) -> Opinion: ...

    def person_in_part(self, part: Picture) -> bool:
        """For a part of a crop, which may show no more of the bird than a patch of feathers."""

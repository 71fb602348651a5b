"""SigLIP's opinion of a picture: which species, whether a bird at all, and whether a person.

`docs/siglip.md` says how each constant was chosen.
"""

from pathlib import Path

import numpy as np

from zwitscher.models.runtime import open_session
from zwitscher.pictures import Picture, resized
from zwitscher.taxonomy.tables import birdnet_birds
from zwitscher_vision.opinion import Opinion
from zwitscher_vision.siglip.geometry import SIDE
from zwitscher_vision.siglip.preparation import SIGLIP_TITLE, TOWER
from zwitscher_vision.siglip.text_vectors import BIRD, BLUR, PERSON, Floats, TextVectors

SPECIES_SHARPNESS = 150.0  # logits for each unit of cosine
COMMONNESS_WEIGHT = 0.8
LEAST_COMMONNESS = 1e-3  # so that no bird is too rare to be named

SCENE_SHARPNESS = 112.0  # the model's own
EVEN_ODDS_OF_A_BIRD = 2.5
BIRD_SHARPNESS = 1.5
PERSON_THRESHOLD = -0.5
PERSON_IN_PART_THRESHOLD = 5.5  # a blurred patch of wood or plumage looks much like skin


class Siglip:
    name = SIGLIP_TITLE
    finds_birds = True

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / TOWER)
        self._text = TextVectors.load()
        self._prior = COMMONNESS_WEIGHT * np.log(self._text.commonness + LEAST_COMMONNESS)
        self._scenes = SCENE_SHARPNESS * self._text.scenes.astype(np.float32)
        self._is_bird = self._text.scene_kinds == BIRD
        self._is_person = self._text.scene_kinds == PERSON
        self._is_other = ~np.isin(self._text.scene_kinds, [BIRD, BLUR])
        self.species = [birdnet_birds()[name] for name in self._text.species.tolist()]
        self.labels = [f"{bird.scientific_name}_{bird.common_name}" for bird in self.species]

    def opinion(self, crop: Picture) -> Opinion:
        return self.opinion_of(self.vectors(crop))

    def person_in_part(self, part: Picture) -> bool:
        scores = self._person_scores(self.vectors(part) @ self._scenes.T)
        return bool(scores.max() > PERSON_IN_PART_THRESHOLD)

    def vectors(self, picture: Picture) -> Floats:
        """One for each of `geometry.regions`. The picture is stretched, as in training."""
        rgb = resized(picture, SIDE, SIDE)[..., ::-1].astype(np.float32) / 127.5 - 1
        vectors: Floats = self._session.run(None, {"picture": rgb})[0]
        return vectors

    def opinion_of(self, vectors: Floats) -> Opinion:
        scenes = vectors @ self._scenes.T
        bird = self._chance_of_a_bird(scenes[0])
        likeliest_other = np.where(self._is_other, scenes[0], -np.inf).argmax()
        return Opinion(
            logits=SPECIES_SHARPNESS * self._text.likeness_to_species(vectors[0]) + self._prior,
            bird=bird,
            person=bool(self._person_scores(scenes).max() > PERSON_THRESHOLD),
            instead=str(self._text.scene_kinds[likeliest_other]) if bird < 0.5 else None,
            vector=vectors[0],
        )

    def _chance_of_a_bird(self, scenes: Floats) -> float:
        """By means, not by the best match: a bird at a feeder also looks much like a feeder."""
        lead = scenes[self._is_bird].mean() - scenes[self._is_other].mean()
        return float(1 / (1 + np.exp(BIRD_SHARPNESS * (EVEN_ODDS_OF_A_BIRD - lead))))

    def _person_scores(self, scenes: Floats) -> Floats:
        """Region by region, so that a bird cannot outshine a person beside it.

        The means notice a part of someone. The best matches keep a bird's close-up from passing
        for one.
        """
        people, rest = scenes[:, self._is_person], scenes[:, ~self._is_person]
        sharp = scenes[:, (self._is_bird | self._is_other) & ~self._is_person]
        by_means = people.mean(axis=1) - sharp.mean(axis=1)
        by_best = np.logaddexp.reduce(people, axis=1) - np.logaddexp.reduce(rest, axis=1)
        scores: Floats = by_means + by_best
        return scores

"""The detector and the classifier, whichever of them are there, as the rest of vision uses them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from zwitscher.boxes import Box
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Candidate, Embedding, Withheld
from zwitscher.observations import PERHAPS_A_BIRD, SURELY_A_BIRD
from zwitscher.pictures import Picture, at_most, cut, whole
from zwitscher.species import NO_BIRD, Species
from zwitscher.taxonomy import canonical
from zwitscher_vision.candidates import LEAST_CHANCE, Shortlist, Site, embedding_of
from zwitscher_vision.detector import BIRD, PERSON, Detection, Detector
from zwitscher_vision.opinion import PictureClassifier

CROP_PADDING = 0.15
SHORTEST_CROP_SIDE = 64
LONGEST_CROP_SIDE = 800
WINDOW_SIDE = 320
SURVEY_SIDE = 640
# `python -m benchmarks.people` shows what a change to these does.
PERSON_CONFIDENCE = 0.4
PERSON_SIDE = 512
QUARTER_SIDE = 0.58  # of the crop's, so that the quarters overlap
ANYWHERE = Site()


@dataclass(frozen=True)
class Find:
    """What may be a bird."""

    box: Box
    confidence: float = 0.0
    """The detector's, or 0 for a region that merely moved."""
    candidates: tuple[Candidate, ...] = ()
    """A one-stage detector's."""


@dataclass(frozen=True)
class Verdict:
    """On one crop."""

    bird: float
    candidates: tuple[Candidate, ...]
    person: bool | None
    """None if no model could tell."""
    instead: str | None = None
    embedding: Embedding | None = None

    @property
    def withheld(self) -> Withheld | None:
        """Why the crop must not be stored."""
        return "person" if self.person else "unchecked" if self.person is None else None


def crop_of(picture: Picture, box: Box) -> Picture:
    """What the classifier sees of a bird, and all that is ever stored of a picture."""
    square = box.padded(CROP_PADDING).squared(whole(picture), SHORTEST_CROP_SIDE)
    return at_most(cut(picture, square), LONGEST_CROP_SIDE).copy()


class Eyes:
    """Several threads may use one at once."""

    def __init__(
        self,
        detector: Detector | None,
        classifier: PictureClassifier | None,
        site: Site = ANYWHERE,
    ) -> None:
        self.detector, self.classifier, self.site = detector, classifier, site
        labels = detector.labels if detector else ()
        self._detected_species = {each: species for each in labels if (species := canonical(each))}
        self._bird_labels = {each for each in labels if each.lower() == BIRD}
        self._bird_labels.update(self._detected_species)
        if detector and not self._bird_labels:
            raise ZwitscherError(
                f"The detector {detector.name} has no class that is `bird` or a species of bird."
            )
        self._shortlist = Shortlist(classifier, site) if classifier else None

    @property
    def one_stage(self) -> bool:
        return bool(self._detected_species)

    @property
    def judges_motion(self) -> bool:
        """Whether a crop in which no bird was detected is worth a verdict."""
        classifier = None if self.one_stage else self.classifier
        return classifier is not None and (classifier.finds_birds or self.detector is None)

    @property
    def species(self) -> Sequence[Species]:
        named = self.classifier.species if self.classifier else ()
        return list(self._detected_species.values()) or named

    @property
    def blind(self) -> bool:
        return not (self.detector or self.classifier)

    @property
    def model(self) -> str:
        """The one that names the species, as far as any does."""
        namer = self.detector if self.one_stage else self.classifier or self.detector
        return namer.name if namer else "none"

    def find(self, picture: Picture, window: Box, side: int = WINDOW_SIDE) -> list[Find]:
        """The birds that the detector finds in `window`, in the whole picture's pixels."""
        if self.detector is None:
            return []
        left, top, _, _ = window.within(whole(picture)).rounded()
        return [
            Find(found.box.moved(left, top), found.confidence, self._detected_candidates(found))
            for found in self.detector.detect(cut(picture, window), side, PERHAPS_A_BIRD)
            if found.label in self._bird_labels
        ]

    def name(self, crop: Picture, find: Find) -> Verdict:
        """The slow step. Where no classifier is to name the species, the detector's word stands."""
        opinion = self.classifier.opinion(crop) if self.classifier else None
        person = opinion.person if opinion else None
        if opinion is None or self._shortlist is None or self.one_stage:
            return Verdict(find.confidence, find.candidates, person)
        bird = opinion.bird if self.judges_motion else min(opinion.bird, find.confidence)
        untaught = self._shortlist.of(opinion)
        embedding = embedding_of(opinion, untaught)
        candidates, no_bird = self.site.taught(untaught, embedding)
        instead = opinion.instead or (NO_BIRD if no_bird > SURELY_A_BIRD else None)
        return Verdict(bird * (1 - no_bird), candidates, person, instead, embedding)

    def person_in(self, crop: Picture, verdict: Verdict) -> bool | None:
        """A closer look, for a crop that is to be stored. None if no model can tell."""
        if verdict.person:
            return True
        if self.detector and self.detector.finds_people:
            side = PERSON_SIDE if max(crop.shape) >= WINDOW_SIDE else WINDOW_SIDE
            found = self.detector.detect(crop, side, PERSON_CONFIDENCE)
            return any(each.label.lower() == PERSON for each in found)
        if self.classifier and verdict.person is not None:
            return any(map(self.classifier.person_in_part, _quarters(crop)))
        return None

    def _detected_candidates(self, found: Detection) -> tuple[Candidate, ...]:
        """A detector scores each class on its own. Half of its doubt is whether it is a bird."""
        scores = {label: found.scores.get(label, 0.0) for label in self._detected_species}
        total = sum(scores.values()) + (1 - found.confidence) / 2
        guesses = (
            (label, species, scores[label] / total)
            for label, species in self._detected_species.items()
            if scores[label] >= LEAST_CHANCE
        )
        return self.site.candidates(guesses)


def _quarters(crop: Picture) -> list[Picture]:
    height, width = (math.ceil(side * QUARTER_SIDE) for side in crop.shape[:2])
    return [
        part
        for half in (crop[:height], crop[-height:])
        for part in (half[:, :width], half[:, -width:])
    ]

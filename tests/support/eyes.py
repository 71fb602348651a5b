"""Drawn visits for the tiny detector, and a classifier that knows its drawings by their colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from tests.support.detector import backdrop
from tests.support.video import HD
from zwitscher.boxes import Box
from zwitscher.messages import Photo, SpeciesEvent
from zwitscher.taxonomy import canonical
from zwitscher_vision.opinion import Opinion
from zwitscher_vision.siglip.preparation import SIGLIP_TITLE

GREAT_TIT, BLUE_TIT = "Parus major", "Cyanistes caeruleus"
PLUMAGE = {GREAT_TIT: (20, 220, 245), BLUE_TIT: (245, 130, 20)}
GARDEN = backdrop(*HD, seed=3)
PERCH = Box(500, 300, 620, 385)


class ByColour:
    name = "colours"
    finds_birds = True
    labels = tuple(PLUMAGE)
    species = tuple(map(canonical, PLUMAGE))

    def __init__(self, sharpness=20, person=False):
        self.crops = 0
        self._sharpness, self._person = sharpness, person

    def opinion(self, crop):
        self.crops += 1
        masks = (cv2.inRange(crop, each - 30, each + 30) for each in np.array([*PLUMAGE.values()]))
        shares = np.array([mask.mean() / 255 for mask in masks], "f4")
        logits = self._sharpness * shares / max(shares.sum(), 1e-6)
        return Opinion(logits, 0.99 if shares.sum() > 0.05 else 0.01, self._person)

    def person_in_part(self, part):
        return False


class ByLooks(ByColour):
    """Its vector is the colour in the crop's middle. It has SigLIP's name, to be taught as that is.

    Everything is a bird to it, and a great tit if it knows no better.
    """

    name = SIGLIP_TITLE

    def opinion(self, crop):
        middle = cv2.resize(crop, (3, 3), interpolation=cv2.INTER_AREA)[1, 1]
        shades = np.linspace(0, 255, 8)
        vector = np.exp(-(((middle[:, None] - shades) / 40) ** 2)).ravel().astype("f4")
        known = super().opinion(crop)
        logits = known.logits if known.bird > 0.5 else np.array([2, 0], "f4")
        return Opinion(logits, 0.99, person=False, vector=vector)


def draw_squirrel(picture, box):
    cv2.rectangle(picture, box.rounded()[:2], box.rounded()[2:], (30, 70, 150), -1)


@dataclass(frozen=True)
class Guest:
    """Also a layer for `video.scene`."""

    draw: object
    start: float
    end: float
    place: Box = PERCH
    hop: float = 8
    """Pixels, four times a second."""
    speed: float = 0
    """Pixels a second, to the right."""

    def box(self, seconds):
        if not self.start <= seconds < self.end:
            return None
        right = self.hop * (int(4 * seconds) % 2) + self.speed * (seconds - self.start)
        return self.place.moved(right, 0)

    def __call__(self, picture, seconds):
        if box := self.box(seconds):
            self.draw(picture, box)
        return picture


def frames(seconds, *guests, rate=4):
    """Each picture, with the boxes in which it differs from the last as regions, and its time."""
    for time in np.arange(0, seconds, 1 / rate).tolist():
        picture, regions = GARDEN.copy(), []
        for guest in guests:
            guest(picture, time)
            before, now = guest.box(time - 1 / rate), guest.box(time)
            if before != now:
                regions.append(now or before)
        yield picture, regions, time


def last_words(results):
    """Each track's last revision, in the order of their starts."""
    tracks = {each.subject: each for each in results if isinstance(each, SpeciesEvent)}
    return sorted(tracks.values(), key=lambda event: event.time)


def photos(results):
    return [each for each in results if isinstance(each, Photo)]

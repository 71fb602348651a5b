"""The birds in an uploaded photo, and the crop that may be kept of it. No I/O."""

from dataclasses import replace

from zwitscher.boxes import Box
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Candidate, Withheld
from zwitscher.messages.uploads import Region, Sighting
from zwitscher.pictures import Picture, decoded, to_jpeg, whole
from zwitscher_vision.candidates import Site
from zwitscher_vision.detector import Detector
from zwitscher_vision.eyes import Eyes, Find, crop_of
from zwitscher_vision.offline import birds_in_photo
from zwitscher_vision.opinion import Opinion, PictureClassifier

# A species that is out of range is listed if it would be this likely without the range.
LIKELY_STRANGER = 0.2


class Remembering:
    """A classifier that is asked about a crop twice, and works it out once."""

    def __init__(self, classifier: PictureClassifier) -> None:
        self.name, self.finds_birds = classifier.name, classifier.finds_birds
        self.labels, self.species = classifier.labels, classifier.species
        self._classifier = classifier
        self._opinions: dict[bytes, Opinion] = {}

    def opinion(self, crop: Picture) -> Opinion:
        if (key := crop.tobytes()) not in self._opinions:
            self._opinions[key] = self._classifier.opinion(crop)
        return self._opinions[key]

    def person_in_part(self, part: Picture) -> bool:
        return self._classifier.person_in_part(part)


def sightings_in(
    jpeg: bytes, detector: Detector | None, classifier: PictureClassifier | None, site: Site
) -> tuple[str, tuple[Sighting, ...]]:
    """The model that names them, and the birds."""
    picture, remembering = _picture(jpeg), Remembering(classifier) if classifier else None
    eyes = Eyes(detector, remembering, site)
    birds, strangers = birds_in_photo(eyes, picture), {}
    if birds and site.permitted:
        anywhere = Eyes(detector, remembering, replace(site, permitted=None))
        strangers = {
            bird.box: _strangers(bird.candidates, site)
            for bird in birds_in_photo(anywhere, picture)
        }
    return eyes.model, tuple(
        Sighting(
            region=_region(bird.box or whole(picture), whole(picture)),
            chance=min(bird.chance, 1),
            candidates=_with(bird.candidates, strangers.get(bird.box, [])),
        )
        for bird in birds
    )


def checked_crop(
    jpeg: bytes, region: Region, detector: Detector | None, classifier: PictureClassifier | None
) -> tuple[bytes, Withheld | None]:
    """The crop, or why it must not be stored."""
    picture, eyes = _picture(jpeg), Eyes(detector, classifier)
    _, _, width, height = whole(picture)
    box = Box(
        region.left * width, region.top * height, region.right * width, region.bottom * height
    )
    crop = crop_of(picture, box)
    verdict = eyes.name(crop, Find(box))
    withheld = replace(verdict, person=eyes.person_in(crop, verdict)).withheld
    return b"" if withheld else to_jpeg(crop), withheld


def _picture(jpeg: bytes) -> Picture:
    if not jpeg or (picture := decoded(jpeg)) is None:
        raise ZwitscherError("The photo is damaged.")
    return picture


def _strangers(candidates: tuple[Candidate, ...], site: Site) -> list[Candidate]:
    return [
        each.model_copy(update={"notes": (*each.notes, "out_of_range")})
        for each in candidates
        if each.confidence >= LIKELY_STRANGER and not site.can_occur(each.scientific_name)
    ]


def _with(local: tuple[Candidate, ...], strangers: list[Candidate]) -> tuple[Candidate, ...]:
    """The best local species stays first, as it is the one that the station would name."""
    return (*local[:1], *strangers, *local[1:])


def _region(box: Box, frame: Box) -> Region:
    sizes = frame.width, frame.height, frame.width, frame.height
    shares = (round(edge / size, 4) for edge, size in zip(box.within(frame), sizes, strict=True))
    return Region(**dict(zip(Box._fields, shares, strict=True)))

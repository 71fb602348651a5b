"""What is known of a place and a moment before anything is heard. No I/O."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from zwitscher.learning.head import Head
from zwitscher.messages import Note
from zwitscher.rules import NO_RULE, Rules
from zwitscher.species import Species
from zwitscher.sun import NAUTICAL_TWILIGHT, is_night
from zwitscher.times import ALL_YEAR
from zwitscher_audio_classifier.decision.weighing import WEIGHTS, rarity
from zwitscher_audio_classifier.occurrence import NIGHT_BIRDS, Occurrence

UNCOMMON = 0.1
# In logits, and set by judgement: no labelled recordings were at hand that have their times.
LATELY = 0.7
NIGHT = -1.0
# By English name: also those that sing or migrate calling by night, and water birds.
AWAKE_AT_NIGHT = re.compile(
    NIGHT_BIRDS.pattern
    + r"""| night | thick-knee | snipe | quail | rail\b | crake | sora | coot | moorhen
    | gallinule | bittern | heron | crane\b | petrel | shearwater | loon | grebe | goose | brant
    | swan | duck | mallard | teal | wigeon | scoter | gull | tern\b | plover | lapwing | killdeer
    | curlew | whimbrel | sandpiper | shank | dunlin | oystercatcher | thrush | redwing | veery
    | european\ robin | mockingbird | reed\ warbler | sedge\ warbler | marsh\ warbler
    | grasshopper.warbler | cetti | cuckoo""",
    re.VERBOSE,
)


class Prior(NamedTuple):
    shift: float
    """In logits, from a species that is common at the place."""
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Site:
    rules: Rules = field(default_factory=dict)
    occurrence: Occurrence | None = None
    head: Head | None = None
    here_lately: frozenset[str] = frozenset()

    def is_night(self, moment: datetime | None) -> bool:
        if self.occurrence is None or moment is None or moment.tzinfo is None:
            return False
        return is_night(self.occurrence.location, moment, NAUTICAL_TWILIGHT)

    def prior(self, species: Species, week: int, night: bool, worldwide: float | None) -> Prior:
        """Without a `worldwide` score, the model's chances are not calibrated with any range."""
        anywhere = WEIGHTS.rarity * rarity(worldwide or 0) + WEIGHTS.anywhere
        shift, notes = self._by_place(species.scientific_name, week, anywhere)
        if worldwide is None:
            shift = max(shift, 0)
        if night and not AWAKE_AT_NIGHT.search(species.common_name):
            return Prior(shift + NIGHT, (*notes, "night"))
        return Prior(shift, notes)

    def _by_place(self, name: str, week: int, anywhere: float) -> Prior:
        """Only the owner's word, or two senses together, make a species likelier than common."""
        taught = self.head.taught.get(name) if self.head else None
        confirmed = bool(taught and taught.confirmed)
        if name in self.here_lately:
            return Prior(0 if confirmed else LATELY, ("here_lately",))
        if self.rules.get(name, NO_RULE).allow == "always":
            return Prior(0, ("always_allowed",))
        if self.occurrence is None:
            return Prior(0 if confirmed else anywhere, ())
        score, least = self.occurrence.score(name, week), self.occurrence.threshold
        # A confirmed species still has its season, unless the range model is wrong about the place.
        if confirmed and (score >= least or self.occurrence.score(name, ALL_YEAR) < least):
            return Prior(0, ())
        if score < least:
            return Prior(anywhere, ("out_of_range",))
        return Prior(WEIGHTS.rarity * rarity(score), ("uncommon",) if score < UNCOMMON else ())

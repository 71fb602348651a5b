"""Species names: which labels are birds, what they are called, and where they occur."""

from collections.abc import Container
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from zwitscher.errors import ZwitscherError

HUMAN_VOICE = "Human vocal"

# Besides birds, BirdNET knows these sounds and these genera of amphibians, insects and mammals.
OTHER_SOUNDS = frozenset(
    "Dog,Engine,Environmental,Fireworks,Gun,Human non-vocal,Human vocal,Human whistle,Noise,"
    "Power tools,Siren".split(",")
)
OTHER_GENERA = frozenset(
    """
    Acris Anaxyrus Dryophytes Eleutherodactylus Gastrophryne Hyliola Incilius Lithobates
    Pseudacris Scaphiopus Spea

    Allonemobius Amblycorypha Anaxipha Apis Atlanticus Conocephalus Cyrtoxipha Eunemobius Gryllus
    Microcentrum Miogryllus Neoconocephalus Neonemobius Oecanthus Orchelimum Orocharis
    Phyllopalpus Pterophylla Scudderia

    Alouatta Canis Odocoileus Sciurus Tamias Tamiasciurus
    """.split()
)


class Species(NamedTuple):
    scientific_name: str
    common_name: str
    """In English."""


UNIDENTIFIED = Species("Aves", "Unidentified bird")
# The class of a head that stands for leaves, squirrels and whatever else was taken for a bird.
NO_BIRD = "No bird"


def is_bird(scientific_name: str) -> bool:
    genus = scientific_name.partition(" ")[0]
    return scientific_name not in OTHER_SOUNDS and genus not in OTHER_GENERA


@dataclass(frozen=True, slots=True)
class Label:
    """A line of a label file: `Scientific name_Common name`, or one name alone."""

    text: str

    @property
    def scientific_name(self) -> str:
        return self.text.partition("_")[0]

    @property
    def common_name(self) -> str:
        return self.text.partition("_")[2] or self.scientific_name


def read_labels(file: Traversable) -> list[Label]:
    try:
        lines = file.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise ZwitscherError(f"Cannot read the labels in {file}: {error}") from None
    return [Label(line.strip()) for line in lines if line.strip()]


class RangeTable(BaseModel):
    """For each species, the weeks in which it is expected at one place."""

    model_config = ConfigDict(frozen=True)

    weeks: dict[str, int]
    """Bit n stands for week n, and bit 0 for the year as a whole."""

    def expects(self, scientific_name: str, week: int) -> bool:
        """A species that the range model does not know is never ruled out."""
        weeks = self.weeks.get(scientific_name)
        return weeks is None or bool(weeks >> max(week, 0) & 1)

    def allowing(self, species: Container[str]) -> "RangeTable":
        return RangeTable(weeks={k: v for k, v in self.weeks.items() if k not in species})

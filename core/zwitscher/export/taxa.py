"""Which of the names in the history are those of animals, as a database of occurrences needs."""

import re
from functools import lru_cache
from typing import NamedTuple

from zwitscher.species import OTHER_GENERA, OTHER_SOUNDS, UNIDENTIFIED
from zwitscher.taxonomy import canonical, known_species

_BINOMIAL = re.compile(r"([A-Z][a-z]+) [a-z]+")


class Taxon(NamedTuple):
    scientific_name: str
    english_name: str
    rank: str
    is_bird: bool


@lru_cache(1024)
def taxon_of(scientific_name: str, english_name: str) -> Taxon | None:
    """None for a class of the owner's and for a sound such as Engine."""
    if scientific_name == UNIDENTIFIED.scientific_name:
        return Taxon(*UNIDENTIFIED, "class", True)
    if scientific_name in OTHER_SOUNDS:
        return None
    if species := known_species(scientific_name):
        return Taxon(*species, "species", True)
    binomial = _BINOMIAL.fullmatch(scientific_name)
    # `Garden gate` looks like a binomial too, but a class of the owner's has only the one name.
    if binomial and (english_name != scientific_name or binomial[1] in OTHER_GENERA):
        is_bird = canonical(scientific_name) is not None
        return Taxon(scientific_name, english_name, "species", is_bird)
    return None

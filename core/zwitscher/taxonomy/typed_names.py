"""A name as the owner types it, in a rule or a review."""

from collections.abc import Mapping
from difflib import get_close_matches
from unicodedata import normalize

from zwitscher.errors import ZwitscherError
from zwitscher.species import Species
from zwitscher.taxonomy import tables
from zwitscher.taxonomy.labels import known_species

# A name this like a known one is taken for a slip of the pen, and not for another species.
MISSPELT = 0.9


def species_or_own_class(name: str, translations: Mapping[str, str] | None = None) -> Species:
    """What is no known species is a class of the owner's, unless it is nearly a species' name."""
    name = " ".join(normalize("NFC", name).split())
    if not name or not name.isprintable():
        raise ZwitscherError("A name needs letters, and no control characters.")
    translated = {common: scientific for scientific, common in (translations or {}).items()}
    meant = (each for common, each in translated.items() if common.casefold() == name.casefold())
    if species := known_species(next(meant, name)):
        return species
    known = (*translated, *(each for species in tables.birds() for each in species))
    spellings = {each.casefold(): each for each in known}
    for nearest in get_close_matches(name.casefold(), spellings, 1, MISSPELT):
        if nearest != name.casefold():  # else it is one of BirdNET's other sounds, such as Dog
            raise ZwitscherError(f"{name!r} is unknown. Did you mean {spellings[nearest]!r}?")
    return Species(name, name)

"""Finding a species by a part of its name, as the owner types."""

import unicodedata
from collections.abc import Mapping
from heapq import nsmallest
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from zwitscher.species import NO_BIRD, UNIDENTIFIED, Species
from zwitscher.taxonomy import birds, known_species
from zwitscher.taxonomy.tables import birdnet_birds
from zwitscher.times import ALL_YEAR
from zwitscher_api.context import Context, Station

router = APIRouter()


class FoundName(BaseModel):
    scientific_name: str
    common_name: str = Field(description="In the station's language.")
    english_name: str
    local: bool | None = Field(description="It is expected here; null without a range filter.")
    own: bool = Field(description="It is a class of the owner's, and no species.")


class NameIndex:
    """Folding all the names takes longer than searching them, so that is done once a language."""

    def __init__(self) -> None:
        self._known: tuple[Mapping[str, str], list[tuple[Species, str]]] | None = None

    def entries(self, translated: Mapping[str, str]) -> list[tuple[Species, str]]:
        if self._known is None or self._known[0] != translated:
            self._known = translated, [_entry(each, translated) for each in birds()]
        return self._known[1]


_index = NameIndex()


@router.get("/names")
def find_names(
    station: Station,
    q: Annotated[str, Query(max_length=100, description="Case and accents are ignored.")] = "",
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> list[FoundName]:
    """Species whose scientific, English or translated name contains the text, local ones first."""
    translated, table = station.history.common_names(), station.local_species()
    others = {name: known_species(name) for name in _named_by_the_owner(station)}
    own = {name for name, species in others.items() if species is None}
    entries = [
        *_index.entries(translated),
        *(_entry(species or Species(name, name), translated) for name, species in others.items()),
    ]
    wanted = _folded(" ".join(q.split()))

    def local(species: Species) -> bool | None:
        return table.expects(species.scientific_name, ALL_YEAR) if table else None

    def rank(entry: tuple[Species, str]) -> tuple[bool, bool, bool, str]:
        species, text = entry
        begins_a_word = f"\n{wanted}" in text or f" {wanted}" in text
        return f"\n{wanted}\n" not in text, local(species) is False, not begins_a_word, text

    return [
        FoundName(
            scientific_name=species.scientific_name,
            common_name=translated.get(species.scientific_name, species.common_name),
            english_name=species.common_name,
            local=local(species),
            own=species.scientific_name in own,
        )
        for species, _ in nsmallest(limit, (each for each in entries if wanted in each[1]), rank)
    ]


def _named_by_the_owner(station: Context) -> set[str]:
    """In reviews and rules, beyond BirdNET's birds."""
    rules = station.settings().species
    names = {*station.history.reviews_by_species(), *rules}
    names |= {rule.rename for rule in rules.values() if rule.rename}
    return {name for name in names if name not in birdnet_birds()} - {UNIDENTIFIED[0], NO_BIRD}


def _entry(species: Species, translated: Mapping[str, str]) -> tuple[Species, str]:
    common = translated.get(species.scientific_name, species.common_name)
    return species, _folded(f"\n{common}\n{species.common_name}\n{species.scientific_name}\n")


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("-", " "))
    if letters.isascii():
        return letters
    return "".join(each for each in letters if not unicodedata.combining(each))

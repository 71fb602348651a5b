"""Reading a list of species, however its names are written."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.species import Species
from zwitscher.tables import read_text
from zwitscher.taxonomy import known_species
from zwitscher.taxonomy.typed_names import MISSPELT
from zwitscher_cli.terminal import say

MOST_BYTES = 2_000_000
MOST_EXAMINED = 100
LONGEST_EXAMINED = 200
BINOMIAL = re.compile(r"^\W*([A-Z][a-z]+ [a-z]+)\b")
SEPARATORS = re.compile(r"[_,;\t|()]| - ")


def read_species_list(
    path: Path, choice: Sequence[Species], translations: Mapping[str, str]
) -> set[str]:
    """Scientific names out of `choice`. A line holds any name of a species, or two."""
    known = {
        plain(name): each
        for each in choice
        for name in (translations.get(each.scientific_name, ""), *each)
    }
    species: set[str] = set()
    unknown: list[tuple[int, str]] = []
    for number, line in enumerate(read_text(path, MOST_BYTES).splitlines(), start=1):
        if line.lstrip().startswith("#") or not plain(line):
            continue
        if named := _named(line, known):
            species |= named
        else:
            unknown.append((number, line.strip()))
    # A real species that the choice lacks is no slip, however like another its name is.
    doubtful = [(number, line) for number, line in unknown if not known_species(line)]
    slips = [
        f"{path}, line {number}: {fault}"
        for number, line in doubtful[:MOST_EXAMINED]
        if (fault := misspelling(line, known))
    ]
    if slips:
        raise ZwitscherError("\n".join(slips))
    if not species:
        raise ZwitscherError(f"{path} names no species to choose from. Give a name a line.")
    for number, line in unknown:
        say(f"{path}, line {number}: left out {line!r}, which is no species to choose from.")
    return species


def misspelling(text: str, known: Mapping[str, Species]) -> str | None:
    """A question, if the text is nearly a known name. The keys of `known` are `plain`."""
    for name in dict.fromkeys(_readings(text[:LONGEST_EXAMINED])):
        for near in get_close_matches(name, known, n=1, cutoff=MISSPELT):
            meant = known[near]
            return (
                f"{text!r} is unknown. Did you mean {meant.scientific_name} ({meant.common_name})?"
            )
    return None


def _named(line: str, known: Mapping[str, Species]) -> set[str]:
    # The tables go before a line's parts: `Corvus corone cornix` is not the species it begins with.
    listed = None if plain(line) in known else known_species(line)
    names = [plain(listed.scientific_name)] if listed else _readings(line)
    return {known[name].scientific_name for name in names if name in known}


def _readings(line: str) -> list[str]:
    """The whole line, as in `Turdus_merula`; each of its parts; a binomial with more behind it."""
    parts = [line, *SEPARATORS.split(line), *BINOMIAL.findall(line)]
    return [name for part in parts if (name := plain(part))]


def plain(name: str) -> str:
    """Letters alone, so that case, spacing, quotes and the kind of apostrophe do not count."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", name).casefold()))

"""What an annotator's label stands for: a species, some unknown call, or no bird."""

import re
from collections.abc import Mapping
from functools import cached_property
from unicodedata import normalize

from zwitscher.errors import ZwitscherError
from zwitscher.species import OTHER_SOUNDS, Species, is_bird
from zwitscher.taxonomy import birds, canonical, known_species
from zwitscher_cli.annotations.sheets import WHOLE_FILE, Entry
from zwitscher_cli.recordings.species_list import misspelling, plain
from zwitscher_cli.terminal import say

Callers = tuple[Species | None, ...]
"""Empty for background."""

MOST_OWN_CLASSES = 500
LONGEST_LABEL = 300
BIRD_KINDS = {"", "bird", "birds", "aves"}
UNKNOWN = BIRD_KINDS | {"unknown", "unidentified", "unknownbird", "unidentifiedbird", "unk", "na"}
BACKGROUND = {"nocall", "nobird", "none", "background", "silence", *map(plain, OTHER_SOUNDS)}
_UNSURE = re.compile(r"\?|\bspp?\b\.?$", re.IGNORECASE)
_KIND_OF_SOUND = re.compile(r"(?:[ _-](?:songs?|calls?|alarm|flight|drumming)){1,3}$", re.I)


class Labels:
    def __init__(self, translations: Mapping[str, str]) -> None:
        self._translated = {
            plain(name): species
            for scientific, name in translations.items()
            if (species := known_species(scientific))
        }
        self._seen: dict[tuple[tuple[str, ...], str], Callers] = {}
        self._own: dict[str, Species] = {}
        self._misspelt: dict[str, str] = {}
        self._other_kinds: set[str] = set()

    def callers(self, entry: Entry) -> Callers:
        if not entry.labels and not entry.kind and entry.span == WHOLE_FILE:
            # Among timed rows, it lists a file in which nothing called.
            return () if "start" in entry.row else (None,)
        if (key := (entry.labels, entry.kind)) not in self._seen:
            self._seen[key] = self._interpret(entry)
        return self._seen[key]

    def conclude(self) -> None:
        """Refuses all misspelt names in one go, or says what was not taken for a known bird."""
        if self._misspelt:
            raise ZwitscherError("\n".join(self._misspelt.values()))
        if self._own:
            own = ", ".join(species.common_name for species in self._own.values())
            say(f"No known species, so each is a class of your own: {own}.")
        if self._other_kinds:
            say(f"No birds, so counted as background: {', '.join(sorted(self._other_kinds))}.")

    def _interpret(self, entry: Entry) -> Callers:
        for label in (*entry.labels, entry.kind):
            if len(label) > LONGEST_LABEL:
                raise entry.row.fault(f"a label may have {LONGEST_LABEL} characters at most.")
            if _UNSURE.search(label) and plain(entry.kind) in UNKNOWN:
                return (None,)
            if known := self._known(label):
                return known
        if plain(entry.kind) not in UNKNOWN:
            self._other_kinds.add(entry.kind.casefold())
            return ()
        label = entry.labels[0] if entry.labels else ""
        if plain(entry.kind) not in BIRD_KINDS or (plain(label) in UNKNOWN and not _coded(label)):
            return (None,)
        first_name = re.split("[_,]", label)[0]
        if {plain(label), plain(first_name)} & BACKGROUND or not is_bird(first_name):
            return ()
        return (self._own_class(label, entry),)

    def _known(self, label: str) -> tuple[Species, ...]:
        """A label may list several species."""
        if species := self._species(label):
            return (species,)
        listed = [self._species(part) for part in re.split("[;,|]", label) if part.strip()]
        return tuple(filter(None, listed)) if all(listed) else ()

    def _species(self, label: str) -> Species | None:
        for name in (label, _KIND_OF_SOUND.sub("", label)):
            if species := self._translated.get(plain(name)) or known_species(name):
                return species
        return None

    def _own_class(self, label: str, entry: Entry) -> Species:
        label = " ".join(normalize("NFC", label).split())
        if (key := label.casefold()) not in self._own:
            if len(self._own) == MOST_OWN_CLASSES:
                raise entry.row.fault(
                    f"{label!r} and {MOST_OWN_CLASSES} other labels are no known species. "
                    "Give scientific or common names."
                )
            if fault := misspelling(label, self._all_names):
                self._misspelt[key] = str(entry.row.fault(fault))
            self._own[key] = canonical(label) or Species(label, label)
        return self._own[key]

    @cached_property
    def _all_names(self) -> dict[str, Species]:
        return {plain(name): each for each in birds() for name in each} | self._translated


def _coded(label: str) -> bool:
    """`Bird 2` and `17` are classes that someone told apart."""
    return any(map(str.isdigit, label))

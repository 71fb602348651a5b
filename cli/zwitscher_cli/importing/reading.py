"""What the readers of all formats share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any
from unicodedata import normalize

from zwitscher.errors import ZwitscherError
from zwitscher.models.names import CommonNames
from zwitscher.settings import NAME_PATTERN, Settings
from zwitscher.species import Species, is_bird
from zwitscher.tables import LongTable, too_many_cells
from zwitscher.taxonomy import canonical
from zwitscher_cli.importing.clock import Clock
from zwitscher_cli.importing.command import DateOrder
from zwitscher_cli.importing.rows import Fate, Row, SkipError, Skipped, Traits

LONGEST_NAME = 200
NO_CALL = "nocall"  # the Analyzer's row for a recording without a bird
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")

Parser = Callable[..., Row]
"""Takes a record's place, and then its values."""


class Given:
    """What the owner has said of a source."""

    def __init__(
        self,
        settings: Settings,
        timezone: str | None = None,
        station: str | None = None,
        source: str | None = None,
        clips: Path | None = None,
        date_order: DateOrder | None = None,
        min_confidence: float | None = None,
    ) -> None:
        for option, name in (("--station", station), ("--source", source)):
            if name is not None and not re.fullmatch(NAME_PATTERN, name):
                raise ZwitscherError(f"For {option}, use up to 64 letters a to z, digits, - and _.")
        if clips and not clips.is_dir():
            raise ZwitscherError(f"--clips needs a folder, and {clips} is none.")
        self.settings, self.station, self.source, self.clips = settings, station, source, clips
        self.date_order, self.min_confidence = date_order, min_confidence
        self.clock = Clock(timezone, settings.timezone)
        self._traits = lru_cache(20_000)(self._traits_or_skip)

    def traits(self, scientific: object, common: object, source: str, model: str) -> Traits:
        """Of a row with these names, of which one may be missing."""
        found = self._traits(scientific, common, source, model)
        if isinstance(found, SkipError):
            raise SkipError(found.detail, found.fate)
        return found

    def _traits_or_skip(
        self, scientific: object, common: object, source: str, model: str
    ) -> Traits | SkipError:
        names = [tidied(each) for each in (scientific, common) if each]
        if not names:
            return SkipError("it names no species")
        if species := self._species(names):
            station, label = self.station or self.settings.station, "_".join(names)
            return Traits(station, *species, label, self.source or source, model)
        other_sound = any(name == NO_CALL or not is_bird(name) for name in names)
        return SkipError(names[0], Fate.NO_BIRD if other_sound else Fate.UNKNOWN_NAME)

    def _species(self, names: Sequence[str]) -> Species | None:
        if not is_bird(names[0]):
            return None
        translated = self._translated.get(names[-1].casefold())
        return canonical("_".join(names)) or (canonical(translated) if translated else None)

    @cached_property
    def _translated(self) -> dict[str, str]:
        names = CommonNames(self.settings)()
        return {common.casefold(): scientific for scientific, common in names.items()}


def tidied(name: object) -> str:
    return " ".join(normalize("NFC", _CONTROLS.sub(" ", str(name)[:LONGEST_NAME])).split())


def as_name(text: object, otherwise: str) -> str:
    """Fit to be a station's or a source's."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", tidied(text or "")).strip("-")[:64] or otherwise


def parsed(records: Iterable[Sequence[Any]], parse: Parser) -> Iterator[Row | Skipped]:
    for record in records:
        try:
            yield parse(*record)
        except SkipError as skip:
            yield Skipped(skip.fate, record[0], skip.detail)


def parsed_table(
    table: LongTable, columns: Sequence[str], parse: Parser, prefix: str = ""
) -> Iterator[Row | Skipped]:
    """A column that the table lacks is given as empty."""
    width = len(table.columns)
    pick = itemgetter(*(table.columns.index(c) if c in table.columns else width for c in columns))
    padding = [""] * (width + 1)
    for line in table.lines():
        place = f"{prefix}line {line.number}"
        try:
            if len(line.cells) > width:
                raise SkipError(too_many_cells(line, table.columns, table.separator))
            yield parse(place, *pick(line.cells + padding))
        except SkipError as skip:
            yield Skipped(skip.fate, place, skip.detail)

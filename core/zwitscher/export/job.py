"""One export: its visits as every format sees them, and an account of what became of them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import tzinfo
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from zwitscher.errors import ZwitscherError, did_you_mean
from zwitscher.export.options import Options
from zwitscher.export.sites import Site
from zwitscher.observations import Observation
from zwitscher.settings import Coordinates, Settings
from zwitscher.store.batches import OWN, Row, Traits, unpacked
from zwitscher.store.history import History, as_observation
from zwitscher.store.search import Search

T = TypeVar("T")

KINDS_REMEMBERED = 4096
ANY_ID = "<id>"


class ExportRefusedError(ZwitscherError):
    """The page says the same in its own language, by `code` and `values`."""

    def __init__(self, code: str, message: str, **values: object) -> None:
        super().__init__(message)
        self.code, self.values = code, values


class Kind(NamedTuple):
    """What many visits have in common. A format spells it once, and not for each of them."""

    observation: Observation
    """Its `OWN` fields mean nothing, and its paths hold `ANY_ID`."""
    english_name: str
    site: Site


class Job:
    def __init__(
        self,
        history: History,
        settings: Settings,
        search_in: Callable[[tzinfo], Search],
        options: Options,
    ) -> None:
        self.history, self.settings, self.options = history, settings, options
        self.read = 0
        self.left_out: Counter[str] = Counter()
        """The visits that the format has no place for, by their name or the cause."""
        self.unplaced: set[str] = set()
        """The stations that had visits and no location."""
        self._names = history.common_names()
        self._sites = sites(history, settings, options.blur)
        search = search_in(settings.zone)
        if search.station:
            search = search_in(self._chosen_site(search.station).zone)
        if search.species and not history.batches.has_species(search.species):
            message = f"No species named {search.species!r} has been recorded."
            raise ExportRefusedError("unknown_species", message)
        if search.since and search.until and search.since >= search.until:
            raise ExportRefusedError("empty_span", "The span ends before it begins.")
        self.search = replace(search, statuses=("confirmed",))

    @property
    def written(self) -> int:
        return self.read - self.left_out.total()

    def batches(self) -> Iterator[list[Row]]:
        for batch in self.history.batches.of(self.search):
            self.read += len(batch)
            # A note may well say where the garden is.
            yield [(*row[:4], None, *row[5:]) for row in batch] if self.options.blur else batch

    def for_each_kind(self, spell: Callable[[Kind], T]) -> Callable[[Traits], T]:
        return lru_cache(KINDS_REMEMBERED)(lambda traits: spell(self.kind(traits)))

    def kind(self, traits: Traits) -> Kind:
        row: dict[str, Any] = dict.fromkeys(OWN, 0) | unpacked(traits)
        site, english_name = self._site(row["station"]), row["common_name"]
        if site.location is None:
            self.unplaced.add(row["station"])
        if self.options.blur:
            row["imported_from"] = None  # it may name a recorder, and that its place
        row |= {"id": ANY_ID, "note": None, "station": site.name}
        return Kind(as_observation(row, self._names), english_name, site)

    def _site(self, station: str) -> Site:
        if station not in self._sites:  # an import has brought it meanwhile
            self._sites = sites(self.history, self.settings, self.options.blur)
        return self._sites[station]

    def _chosen_site(self, station: str) -> Site:
        if station not in self._sites:
            message = f"There is no station {station!r}.{did_you_mean(station, self._sites)}"
            raise ExportRefusedError("unknown_station", message)
        return self._sites[station]


def sites(history: History, settings: Settings, blur: int | None = None) -> dict[str, Site]:
    """By their true names. The settings' location is lent to no other station."""
    found = {}
    for number, row in enumerate(history.batches.stations(), 1):
        location = Coordinates(lat=row.lat, lon=row.lon).location
        zone = ZoneInfo(row.timezone) if row.timezone else settings.zone
        if row.name == settings.station:
            location = location or settings.location
            zone = settings.zone if settings.timezone else zone
        site = Site(row.name, zone, location)
        found[row.name] = site.blurred(blur, f"station-{number}") if blur else site
    return found

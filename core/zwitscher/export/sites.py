"""What an export tells of a station and its place."""

import math
from dataclasses import dataclass
from datetime import datetime, tzinfo
from decimal import Decimal

from zwitscher.blurring import GRIDS, blurred
from zwitscher.settings import Location
from zwitscher.whereabouts import kilometres_between

# The Earth is no sphere, and near the poles a degree is this much longer than on average.
FLATTENING_MARGIN = 1.005


@dataclass(frozen=True)
class Site:
    name: str
    zone: tzinfo
    location: Location | None
    uncertainty: int | None = None
    """If it is blurred: the metres to its cell's farthest corner."""

    @property
    def coordinates(self) -> tuple[float, float] | tuple[None, None]:
        return (self.location.lat, self.location.lon) if self.location else (None, None)

    @property
    def coordinate_cells(self) -> list[str]:
        """Near the equator and Greenwich too, they have no exponent."""
        return ["" if each is None else f"{Decimal(str(each)):f}" for each in self.coordinates]

    def time(self, milliseconds: int) -> datetime:
        return datetime.fromtimestamp(milliseconds / 1000, self.zone)

    def stamp(self, milliseconds: int) -> str:
        """RFC 3339, by the site's clock."""
        return self.time(milliseconds).isoformat("T", "milliseconds")

    def blurred(self, kilometres: int, alias: str) -> "Site":
        if self.location is None:
            return Site(alias, self.zone, None)
        middle = blurred(self.location, kilometres)
        lat, half = middle.lat, float(GRIDS[kilometres]) / 2
        corner = Location(lat=abs(lat) - half, lon=half)  # a cell is widest towards the equator
        metres = (
            1000 * FLATTENING_MARGIN * kilometres_between(Location(lat=abs(lat), lon=0), corner)
        )
        return Site(alias, self.zone, middle, math.ceil(metres))

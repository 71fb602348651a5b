"""Telling others only roughly where the station is."""

import math
from decimal import Decimal

from zwitscher.settings import Location

# A cell's side in degrees, by its rough height in kilometres. Each grid divides the next, so
# any number of exports and uploads together tell no more than the finest of them.
GRIDS = {1: Decimal("0.01"), 10: Decimal("0.1"), 100: Decimal(1)}


def blurred(location: Location, kilometres: float) -> Location:
    """The middle of its cell, in the finest grid that is at least so coarse."""
    if not kilometres:
        return location
    side = next(side for height, side in GRIDS.items() if height >= kilometres)
    return Location(lat=_middle(location.lat, side, 90), lon=_middle(location.lon, side, 180))


def _middle(degrees: float, side: Decimal, most: int) -> float:
    edge = min(math.floor(Decimal(str(degrees)) / side) * side, most - side)
    return float(edge + side / 2)

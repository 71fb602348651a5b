"""How dark it is at a place."""

from datetime import datetime

from astral import Observer
from astral.sun import elevation

from zwitscher.settings import Location

# Degrees below the horizon.
CIVIL_TWILIGHT = 6.0
NAUTICAL_TWILIGHT = 12.0


def is_night(location: Location, moment: datetime, twilight: float = CIVIL_TWILIGHT) -> bool:
    """By the sun's height and not by dusk and dawn, which some days near the poles do not have."""
    observer = Observer(location.lat, location.lon)
    return elevation(observer, moment, with_refraction=False) < -twilight

"""How dark it is at a place."""

from datetime import datetime

from astral import Observer
from astral.sun import elevation

from zwitscher.settings import Location

# Degrees below the horizon.
CIVIL_TWILIGHT = 6.0
NAUTICAL_TWILIGHT = 12.0


def observer_at(location: Location) -> Observer:
    """To about 10 km. Times of dusk and dawn reach tokens, and would give the exact place away."""
    return Observer(round(location.lat, 1), round(location.lon, 1))


def is_night(location: Location, moment: datetime, twilight: float = CIVIL_TWILIGHT) -> bool:
    """By the sun's height and not by dusk and dawn, which some days near the poles do not have."""
    return elevation(observer_at(location), moment, with_refraction=False) < -twilight

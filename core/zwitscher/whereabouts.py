"""Whether an upload is from the station's own surroundings, and what follows from that."""

import math

from zwitscher.messages.uploads import Whereabouts
from zwitscher.rules import Rules
from zwitscher.settings import Location

NEAR_KILOMETRES = 10
EARTH_RADIUS_KILOMETRES = 6371


def whereabouts(location: Location | None, station: Location | None) -> Whereabouts:
    """An upload that names no place is from the station's, whether that is known or not."""
    if location is None:
        return Whereabouts(location=station, near_station=True)
    near = station is not None and kilometres_between(location, station) <= NEAR_KILOMETRES
    return Whereabouts(location=location, near_station=near)


def rules_at(where: Whereabouts, rules: Rules) -> Rules:
    """`always` and `never` speak of the station's site. Names and thresholds hold anywhere."""
    if where.near_station:
        return rules
    return {name: rule.model_copy(update={"allow": None}) for name, rule in rules.items()}


def kilometres_between(one: Location, other: Location) -> float:
    return math.dist(_point(one), _point(other))


def _point(location: Location) -> list[float]:
    """In space, where nearby places are as far apart as on the ground."""
    lat, lon = math.radians(location.lat), math.radians(location.lon)
    direction = math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)
    return [EARTH_RADIUS_KILOMETRES * each for each in direction]

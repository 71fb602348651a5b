"""All that there is to show of a repertoire, ready for JSON."""

from pydantic import BaseModel


class Place(BaseModel, frozen=True):
    recording: str
    onset: float
    offset: float
    low: int
    high: int


class TypeView(BaseModel):
    id: str
    name: str
    syllables: int
    seconds: float
    low: int
    high: int
    x: float
    y: float
    """On the map, from 0 to 1. Like types lie near each other."""
    examples: list[Place]


class Transition(BaseModel):
    source: str
    target: str
    count: int
    share: float
    """Of all steps from the source."""


class Motif(BaseModel):
    types: list[str]
    count: int


class Period(BaseModel):
    period: str
    seconds: float
    syllables: int
    types: int
    by_type: dict[str, int]


class Overview(BaseModel):
    seconds: float
    syllables: int
    unsorted: int
    types: list[TypeView]
    """The commonest first, as in the other lists of counts."""
    transitions: list[Transition]
    motifs: list[Motif]
    hours: list[Period]
    weeks: list[Period]

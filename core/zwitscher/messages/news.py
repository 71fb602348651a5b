"""News and standing facts."""

from typing import Literal

from pydantic import Field

from zwitscher.messages.base import Message, Part, Text
from zwitscher.messages.results import Sense
from zwitscher.sound import LONGEST_WINDOW_SECONDS
from zwitscher.species import RangeTable
from zwitscher.times import Instant


class ObservationsChanged(Message):
    kind = "changed"


class SettingsChanged(Message):
    kind = "settings"


class ModelFacts(Message):
    """What other services need to know of the sound classifier's models."""

    kind = "model"
    retained = True

    lead_seconds: float = Field(ge=0, le=LONGEST_WINDOW_SECONDS)
    rescores: bool = False
    """The model in use is the one that a stand-in stands in for."""


class LocalSpecies(Message):
    """The range model's verdicts for the station's location, if it has one."""

    kind = "range"
    retained = True

    table: RangeTable | None


class Verified(Message):
    """What is known beyond one model's word."""

    kind = "verified"
    retained = True

    here_lately: frozenset[Text]
    """The species that the owner confirmed, or that were clearly seen and heard too."""
    latest_lessons: dict[Sense, Instant]


class Problem(Part):
    """`what` and `fix` are English. With `code` and `values`, a page can say it in any language."""

    code: str = "other"
    values: dict[str, str] = Field(default_factory=dict)
    what: str
    fix: str


ModelRole = Literal["gate", "sound", "stand_in", "range", "detector", "picture"]


class ModelStatus(Part):
    role: ModelRole
    name: str | None
    state: Literal["ready", "loading", "failed", "off"]
    species: int | None = None
    """How many a sound model knows."""


ServiceState = Literal["starting", "ok", "problem", "offline"]


class ServiceStatus(Message):
    kind = "status"
    retained = True

    state: ServiceState
    problems: tuple[Problem, ...] = ()
    counters: dict[str, int] = Field(default_factory=dict)
    details: dict[str, object] = Field(default_factory=dict)
    lag_seconds: float | None = None
    models: tuple[ModelStatus, ...] = ()

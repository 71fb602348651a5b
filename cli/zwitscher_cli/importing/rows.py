"""What every source is read into. Times are milliseconds since 1970, for there are millions."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from zwitscher.errors import ZwitscherError
from zwitscher.messages import Note
from zwitscher.observations import SURE_BY_SOUND, Grounds, Modality
from zwitscher.sound import CHUNK_SECONDS

SECOND = 1000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
WINDOW = round(CHUNK_SECONDS * SECOND)


class Fate(Enum):
    """What became of a row. Each has exactly one."""

    ADDED = "added"
    REMOVED = "taken back"
    KEPT = "kept, in a visit that you changed or that has other rows too"
    ABSENT = "not in the history"
    KNOWN = "imported before"
    REPEATED = "the same species at the same moment as another row"
    RECORDED_LIVE = "in a visit that the station recorded itself"
    DECIDED = "in a visit that you reviewed or deleted"
    FAINT = "in a visit below --min-confidence"
    UNCONFIRMED = "not confirmed"
    NO_BIRD = "not a bird"
    UNKNOWN_NAME = "not the name of a known bird"
    NO_TIME = "no true time"
    UNREADABLE = "unreadable"


class Traits(NamedTuple):
    """What many rows share."""

    station: str
    scientific_name: str
    common_name: str
    label: str
    source: str
    model: str
    modality: Modality = "heard"
    grounds: Grounds = "other_program"
    notes: tuple[Note, ...] = ()
    threshold: float = SURE_BY_SOUND


class Row(NamedTuple):
    """One species in one window. What it lacks is empty, which SQLite binds faster than None."""

    start: int
    end: int
    traits: Traits
    confidence: float
    score: float
    place: str
    """Where it is in the source."""
    clip: str = ""
    """The name of its clip or recording."""
    clip_offset: int = -1
    """Of its start in that file, unless it lies in the middle."""
    verdict: str = ""
    starred: int = 0
    note: str = ""


class Skipped(NamedTuple):
    fate: Fate
    place: str
    detail: str


class SkipError(ZwitscherError):
    """This row cannot be imported. The others may be."""

    def __init__(self, detail: str, fate: Fate = Fate.UNREADABLE) -> None:
        super().__init__(detail)
        self.detail, self.fate = detail, fate


@dataclass(frozen=True)
class Source:
    program: str
    rows: Iterable[Row | Skipped]
    least_confidence: float = 0.0
    """Of a visit. A station's rows have passed its owner's threshold already."""
    cut_from_recordings: bool = False
    """Each row's `clip` is the path of a long recording, not the name of a clip."""
    range_filtered: bool = True

"""What is remembered of a clip: when each type was sung, and nothing of its sound."""

from typing import NamedTuple

from pydantic import BaseModel

from zwitscher.repertoires.overview import Place


class Note(NamedTuple):
    onset: float
    offset: float
    low: int
    high: int
    type: str
    merit: int
    """As an example: the clearer and the more typical, the higher."""

    def place(self, event_id: str) -> Place:
        span = {"onset": self.onset, "offset": self.offset, "low": self.low, "high": self.high}
        return Place(recording=event_id, **span)


class Studied(BaseModel):
    skipped: float
    notes: list[Note] = []
    damaged: bool = False


class Week(BaseModel):
    """A file of its own, so that a night's news rewrites little."""

    clips: dict[str, Studied] = {}

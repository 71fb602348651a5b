"""Requests and their replies. `zwitscher.requests` pairs them."""

import secrets
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from zwitscher.explanations import Explanation
from zwitscher.messages.base import ContentId, Message, Text
from zwitscher.messages.results import MOST_CANDIDATES, Candidate
from zwitscher.species import Species
from zwitscher.times import Instant


class Request(Message):
    """`source` is who asks. No broker keeps one, since nobody would be waiting for its reply."""

    qos = 0

    request_id: ContentId = Field(default_factory=lambda: secrets.token_hex(10))
    patience_seconds: float = Field(default=10, gt=0, le=3600)

    def return_address(self) -> dict[str, Any]:
        return self.model_dump(include={"station", "source", "request_id"})


class Reply(Message):
    """`source` is who asked."""

    qos = 0

    request_id: ContentId


class Refusal(Reply):
    kind = "refusal"

    reason: str
    lasting: bool
    """Asking again later will not help."""


class ClipRequest(Request):
    """About one window of a stored clip, which is its media."""

    clip_start: Instant
    window_start: Instant
    window_end: Instant

    @model_validator(mode="after")
    def _holds_the_window(self) -> Self:
        if self.window_end <= max(self.clip_start, self.window_start):
            raise ValueError("the window ends before it or the clip starts")
        return self


class ExplanationWanted(ClipRequest):
    kind = "explanation-wanted"

    scientific_name: Text


class Explained(Reply):
    """The media is the spectrogram: a byte a point, row after row from the lowest."""

    kind = "explained"

    explanation: Explanation
    rows: int = Field(ge=1)

    @model_validator(mode="after")
    def _has_whole_rows(self) -> Self:
        if not self.media or len(self.media) % self.rows:
            raise ValueError("the spectrogram does not fill its rows")
        return self


class RescoringWanted(ClipRequest):
    kind = "rescoring-wanted"


class Rescored(Reply):
    """What the model that the stand-in stood in for hears in the window, which may be no bird."""

    kind = "rescored"

    model: Text
    candidates: tuple[Candidate, ...] = Field(max_length=MOST_CANDIDATES)
    range_filtered: bool


Verdict = Literal["confirmed", "rejected"]


class Review(Request):
    """The owner's verdict on an observation. Its `request_id` is the id of the review."""

    kind = "review"

    observation_id: ContentId
    verdict: Verdict
    species: Species | None = None
    """What it is confirmed as, if that is another species."""


LONGEST_NOTE = 2000


class Edit(Request):
    """The owner's star or note on an observation. None leaves it as it is."""

    kind = "edit"

    observation_id: ContentId
    starred: bool | None = None
    note: str | None = Field(default=None, max_length=LONGEST_NOTE)


class Deletion(Request):
    kind = "deletion"

    observation_id: ContentId


class Edited(Reply):
    """The answer to a review, an edit or a deletion."""

    kind = "edited"

    observation_id: ContentId
    """Another than was asked about, if the two are now one visit."""

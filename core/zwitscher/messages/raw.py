"""Raw sound and pictures. At QoS 0 and unretained, no broker queues them or writes them down."""

from datetime import datetime, timedelta
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from zwitscher.boxes import Box
from zwitscher.messages.base import JPEG_MARK, Dated, Message
from zwitscher.settings import Name, Share
from zwitscher.sound import (
    CHUNK_SAMPLES,
    CHUNK_SECONDS,
    SAMPLE_RATE,
    Samples,
)

MOST_REGIONS = 16


class RawSound(Dated):
    qos = 0

    run: Name
    """Changes whenever a source's sound is not continuous with what came before."""
    sequence: int = Field(ge=0)
    seconds: float = Field(gt=0, le=CHUNK_SECONDS)

    @property
    def samples(self) -> Samples:
        return np.frombuffer(self.media, "<f4")

    @property
    def end(self) -> datetime:
        return self.time + timedelta(seconds=self.seconds)

    def follows(self, previous: "RawSound") -> bool:
        return (self.run, self.sequence) == (previous.run, previous.sequence + 1)

    @model_validator(mode="after")
    def _holds_sound(self) -> Self:
        if not np.isfinite(self.samples).all():
            raise ValueError("the samples are not all numbers")
        return self


class Chunk(RawSound):
    kind = "chunk"

    @model_validator(mode="after")
    def _is_as_long_as_it_says(self) -> Self:
        if not 0 < len(self.samples) == round(self.seconds * SAMPLE_RATE):
            raise ValueError("the samples do not last as long as stated")
        return self


class GatedChunk(RawSound):
    """The gate's verdict on a chunk. There is one for every chunk, so that a loss shows.

    A bird chunk carries `lead` samples from before it and then its own. The chunk after a bird
    chunk carries at least its beginning, for the clip. Any other carries no sound.
    """

    kind = "gated"

    bird: bool
    score: Share
    level_db: float
    lead: int = Field(default=0, ge=0)

    @property
    def own_samples(self) -> Samples:
        return self.samples[self.lead :]

    @model_validator(mode="after")
    def _lead_fits(self) -> Self:
        if not self.bird <= len(self.samples) - self.lead <= CHUNK_SAMPLES:
            raise ValueError("the samples do not match the lead")
        return self


class AuditChunk(GatedChunk):
    """A rejected chunk that is classified anyway, only to measure what the gate misses."""

    kind = "audit"

    stands_for: float = Field(ge=1)
    """How many rejected chunks there are for each one audited."""


class Frame(Dated):
    """A camera's whole picture as JPEG, sent because something moved or has just come to rest."""

    kind = "frame"
    qos = 0

    run: Name
    """Changes whenever a camera's frames are not continuous with those before."""
    sequence: int = Field(ge=0)
    """Counts a camera's frames and stills together."""
    regions: tuple[Box, ...] = Field(default=(), max_length=MOST_REGIONS)
    """Where it moved, in the JPEG's pixels."""
    last: bool = False
    """No more will follow for now: the file has ended, or the camera rests for the night."""

    @model_validator(mode="after")
    def _holds_a_picture(self) -> Self:
        if not self.media.startswith(JPEG_MARK):
            raise ValueError("the picture is not a JPEG")
        return self


class Still(Frame):
    """Sent whether anything moved or not: as the first of a run, rarely, and when asked for."""

    kind = "still"


class StillWanted(Message):
    """Asks the camera that `source` names for a still."""

    kind = "still-wanted"
    qos = 0

    wake: bool = False
    """Somebody is aiming it, so it is to interrupt its night's rest."""

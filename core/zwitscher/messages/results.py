"""Results. Their sender spools them until fusion answers with a receipt."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, model_validator

from zwitscher.clock import NO_CLOCK
from zwitscher.messages.base import JPEG_MARK, ContentId, Dated, Message, Part, Text, ordered_id
from zwitscher.settings import Share
from zwitscher.times import Instant, to_milliseconds

MOST_CANDIDATES = 50
MOST_DIMENSIONS = 4096

Sense = Literal["heard", "seen"]
# What moved a confidence away from the model's own score. `observations` puts each into words.
Note = Literal[
    "second_look",
    "other_sound",
    "night",
    "uncommon",
    "out_of_range",
    "here_lately",
    "always_allowed",
    "renamed",
    "taught",
]


class Result(Dated):
    end: Instant

    @property
    def id(self) -> str:
        """The same by every setting of the clock."""
        clock = self.clock or NO_CLOCK
        boot, zero = clock.boot, clock.zero
        start, end = (to_milliseconds(each) - zero for each in (self.time, self.end))
        where = self.kind, self.station, self.source, boot, str(start), str(end)
        return ordered_id((int(boot[:2], 16) << 32) + start // 1000, *where, self._substance())

    def _substance(self) -> str:
        """What tells two results of one kind, source and time apart."""
        return ""

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if self.end < self.time:
            raise ValueError("it ends before it starts")
        return self


class Candidate(Part):
    label: Text
    """As the model spells it."""
    scientific_name: Text
    common_name: Text
    confidence: Share
    """The chance that it is right."""
    score: Share | None = None
    """The model's own, where the confidence is more than that."""
    threshold: Share | None = None
    """The confidence that it needs, where that is not the usual one."""
    notes: tuple[Note, ...] = ()


class Embedding(Part):
    """What a model made of a sound or picture. A site's head learns from these."""

    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")

    vector: bytes = Field(min_length=1, max_length=MOST_DIMENSIONS, repr=False)
    """Signed bytes. Only its direction matters."""
    logits: dict[Text, float] = Field(max_length=MOST_CANDIDATES)
    """Of its likeliest species, before any head."""

    @classmethod
    def of(cls, vector: NDArray[np.float32], logits: Mapping[str, float]) -> Self:
        steps = np.rint(vector * (127 / (np.abs(vector).max() + 1e-12))).astype(np.int8)
        return cls(vector=steps.tobytes(), logits={k: round(v, 2) for k, v in logits.items()})


class Track(Part):
    """One bird that a camera follows. Each revision replaces those before it."""

    id: ContentId
    revision: int = Field(ge=0, lt=2**31)
    bird: Share
    """The chance that it is a bird at all."""
    settled: bool
    """Vision has no more to say about its species."""


class SpeciesEvent(Result):
    """One classifier's opinion of one window or track."""

    kind = "event"

    modality: Sense
    model: Text
    candidates: tuple[Candidate, ...] = Field(max_length=MOST_CANDIDATES)
    """Best first. A window's may all be singing; a track's are chances that add up to 1 or less."""
    range_filtered: bool
    track: Track | None = None
    stand_in: bool = False
    """Its model only stood in for one that was not ready, which is to score its clip again."""
    analysed_since: Instant | None = None
    """Its source was analysed from then until its end, so that no event ever lies in a gap."""

    @property
    def subject(self) -> str:
        """The id under which it is stored, which all revisions of a track share."""
        return self.track.id if self.track else self.id

    def _substance(self) -> str:
        scores = ((each.label, each.confidence) for each in self.candidates)
        return repr([self.model, self.track, *scores])

    @model_validator(mode="after")
    def _is_of_a_window_or_a_track(self) -> Self:
        if (self.modality == "seen") != bool(self.track) or not (self.track or self.candidates):
            raise ValueError("what is seen needs a track; what is heard, candidates and no track")
        return self


Withheld = Literal[
    "speech", "person", "unchecked", "disk_full", "switched_off", "made_room", "expired", "lost"
]


class Exhibit(Result):
    """The media that shows an event, or the reason why there is none."""

    mark: ClassVar[bytes]
    suffix: ClassVar[str]

    event: SpeciesEvent
    withheld: Withheld | None = None
    embedding: Embedding | None = None
    """Stored only if the media is."""

    def _substance(self) -> str:
        return self.event.id

    @model_validator(mode="after")
    def _media_or_reason(self) -> Self:
        if self.media[: len(self.mark)] != (b"" if self.withheld else self.mark):
            raise ValueError(f"it needs either {self.suffix} media or a reason for having none")
        return self


class Clip(Exhibit):
    kind = "clip"
    mark = b"OggS"
    suffix = ".opus"


class Photo(Exhibit):
    """A track's later photo is a better one."""

    kind = "photo"
    mark = JPEG_MARK
    suffix = ".jpg"


GapReason = Literal[
    "source_interrupted",
    "source_flat",
    "lost_in_transit",
    "no_model",
    "night",
    "overloaded",
    "not_running",
]


class Gap(Result):
    kind = "gap"

    modality: Sense
    reason: GapReason

    def _substance(self) -> str:
        return f"{self.modality} {self.reason}"


class Effort(Result):
    """A span in which a source was analysed, whether or not it held a bird."""

    kind = "effort"

    modality: Sense

    def _substance(self) -> str:
        return self.modality


class Progress(Effort):
    """The effort that is not yet reported. Fusion stores it only if its sender falls silent."""

    kind = "progress"
    qos = 0


class Receipt(Message):
    kind = "receipt"

    result_id: ContentId

"""Identifying what the owner uploads, and keeping it as a discovery.

The API leads: it asks a classifier about each piece, and then fusion what they add up to.
"""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from zwitscher.messages.base import ContentId, Part, Text
from zwitscher.messages.requests import Reply, Request
from zwitscher.messages.results import (
    MOST_CANDIDATES,
    Candidate,
    Clip,
    Photo,
    Sense,
    SpeciesEvent,
    Withheld,
)
from zwitscher.settings import Location, Share
from zwitscher.sound import CHUNK_SAMPLES, Samples
from zwitscher.species import RangeTable, Species

PlaceName = Annotated[str, Field(max_length=200)]
Remark = Annotated[str, Field(max_length=2000)]
EXHIBITS: dict[Sense, type[Clip | Photo]] = {"heard": Clip, "seen": Photo}


class Whereabouts(Part):
    location: Location | None
    near_station: bool
    """Then all that the station knows of its own site applies."""


class Region(Part):
    """In shares of the upright picture's width and height, from its top left corner."""

    left: Share = 0
    top: Share = 0
    right: Share = 1
    bottom: Share = 1


class Stretch(Part):
    """In seconds from the start of the recording."""

    start: float
    end: float


class Sighting(Part):
    """One bird in a photo."""

    region: Region
    chance: Share
    """That it is a bird."""
    candidates: tuple[Candidate, ...] = Field(max_length=MOST_CANDIDATES)


class Finding(Part):
    """One species in an upload."""

    scientific_name: Text
    common_name: Text
    confidence: Share
    sure: bool = Field(description="The station would have confirmed it.")
    out_of_range: bool = Field(description="It is not expected at that place in that week.")
    seconds: tuple[Stretch, ...] = Field(default=(), description="The clearest first.")
    boxes: tuple[Region, ...] = Field(default=(), description="The clearest first.")


class _AboutSound(Request):
    """Its media is float32 samples."""

    @property
    def samples(self) -> Samples:
        return np.frombuffer(self.media, np.float32)

    @model_validator(mode="after")
    def _holds_samples(self) -> Self:
        if not self.media or len(self.media) % 4:
            raise ValueError("the media is not a run of samples")
        return self


class HearingWanted(_AboutSound):
    """One chunk of a recording, which starts at `time`, after `lead` samples from before it."""

    kind = "hearing-wanted"

    where: Whereabouts
    lead: int = Field(ge=0)

    @model_validator(mode="after")
    def _holds_a_chunk(self) -> Self:
        if not 0 < len(self.samples) - self.lead <= CHUNK_SAMPLES:
            raise ValueError("the samples after the lead are not one chunk")
        return self


class Heard(Reply):
    kind = "heard"

    model: Text
    stand_in: bool
    range_filtered: bool
    event: SpeciesEvent | None
    lead_wanted: int = Field(ge=0)
    """The samples that the next chunk should come with."""


class RangeWanted(Request):
    kind = "range-wanted"

    where: Whereabouts


class RangeFound(Reply):
    kind = "range-found"

    table: RangeTable | None


class LookWanted(Request):
    """Its media is an upright JPEG, taken at `time`."""

    kind = "look-wanted"

    where: Whereabouts
    table: RangeTable | None
    """For a place that is not near the station."""


class Looked(Reply):
    kind = "looked"

    model: Text
    range_filtered: bool
    sightings: tuple[Sighting, ...]


class FindingsWanted(Request):
    """Nothing of it is stored. A recording starts at `time`."""

    kind = "findings-wanted"

    heard: tuple[SpeciesEvent, ...] = ()
    seen: tuple[Sighting, ...] = ()


class Findings(Reply):
    kind = "findings"

    findings: tuple[Finding, ...]


class ClipWanted(_AboutSound):
    kind = "clip-wanted"


class CropWanted(Request):
    """Its media is an upright JPEG."""

    kind = "crop-wanted"

    region: Region


class Checked(Reply):
    """Its media may be stored."""

    kind = "checked"

    withheld: Withheld | None


class Entry(Part):
    """What the owner says about a discovery, and may change."""

    species: Species
    confidence: Share | None
    """None for a species that the model did not offer."""
    place: PlaceName | None
    location: Location | None
    note: Remark | None


class DiscoveryCommand(Request):
    """Sending one again changes nothing."""

    discovery_id: ContentId


class KeepDiscovery(DiscoveryCommand):
    """`time` is when it was heard or seen. Its media has passed its check."""

    kind = "keep-discovery"

    entry: Entry
    modality: Sense
    model: Text
    withheld: Withheld | None

    @model_validator(mode="after")
    def _media_or_reason(self) -> Self:
        mark = EXHIBITS[self.modality].mark
        if self.media[: len(mark)] != (b"" if self.withheld else mark):
            raise ValueError("it needs either media or a reason for having none")
        return self


class ChangeDiscovery(DiscoveryCommand):
    kind = "change-discovery"

    entry: Entry


class ForgetDiscovery(DiscoveryCommand):
    kind = "forget-discovery"


class DiscoveryDone(Reply):
    kind = "discovery-done"


UPLOAD_REPLIES = Heard, RangeFound, Looked, Findings, Checked, DiscoveryDone

"""What the capture services see and hear right now, for an owner who is looking."""

from typing import Self

from pydantic import Field, model_validator

from zwitscher.messages.base import JPEG_MARK, Message, Part, Text
from zwitscher.messages.requests import Reply, Request
from zwitscher.settings import Name, Share

# A view that is not asked for again within this time ends, so no viewer needs to say goodbye.
LEASE_SECONDS = 3.0

BANDS = 128
TOP_HERTZ = 12_000
COLUMNS_PER_SECOND = 50
FLOOR_DECIBELS = -120


class Device(Part):
    address: str = Field(description="What to set as the source's address.")
    label: str


class MicrophonesWanted(Request):
    kind = "microphones-wanted"


class UsbCamerasWanted(Request):
    kind = "usb-cameras-wanted"


class DevicesFound(Reply):
    kind = "devices"

    devices: tuple[Device, ...]


class LevelsWanted(Request):
    kind = "levels-wanted"


class Level(Part):
    name: Name
    state: str
    level_db: float | None = Field(description="Of the last half second; null if no sound comes.")


class Levels(Reply):
    kind = "levels"

    sources: tuple[Level, ...]


class SpectrumWanted(Message):
    """A lease on the live spectrogram of `source`."""

    kind = "spectrum-wanted"
    qos = 0


class Spectrum(Message):
    """The media is columns of `BANDS` bytes, lowest first: 0 is the floor, 255 full scale."""

    kind = "spectrum"
    qos = 0

    level_db: float

    @model_validator(mode="after")
    def _has_whole_columns(self) -> Self:
        if len(self.media) % BANDS:
            raise ValueError("the spectrum does not fill its columns")
        return self


class PreviewWanted(Message):
    """A lease on the live pictures of the camera `source`."""

    kind = "preview-wanted"
    qos = 0


class Preview(Message):
    """A small JPEG that is only for looking at."""

    kind = "preview"
    qos = 0

    @model_validator(mode="after")
    def _holds_a_picture(self) -> Self:
        if not self.media.startswith(JPEG_MARK):
            raise ValueError("the picture is not a JPEG")
        return self


class Followed(Part):
    box: tuple[Share, Share, Share, Share]
    """Left, top, right and bottom, as shares of the picture."""
    bird: Share
    """The chance that it is a bird at all."""
    scientific_name: Text | None = None
    common_name: Text | None = None
    confidence: Share | None = None


class Following(Message):
    """Vision's answer to each preview."""

    kind = "following"
    qos = 0

    boxes: tuple[Followed, ...]

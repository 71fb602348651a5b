"""What all messages share. On the wire each is one line of JSON, then its media as bytes."""

import hashlib
from datetime import datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from zwitscher import topics
from zwitscher.clock import Clock
from zwitscher.errors import explain
from zwitscher.settings import Name
from zwitscher.times import Instant, now

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
JPEG_MARK = b"\xff\xd8"

Text = Annotated[str, Field(min_length=1, max_length=200)]
ContentId = Annotated[str, Field(pattern=r"^[0-9a-f]{20}$")]


class MalformedMessageError(ValueError):
    pass


def content_id(*parts: str) -> str:
    """The same content always gets the same id, so that redelivery changes nothing."""
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=10).hexdigest()


def ordered_id(order: int, *parts: str) -> str:
    """Ids that are made close in time lie close in an index, which spares the SD card."""
    return f"{order % 2**40:010x}{content_id(*parts)[:10]}"


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Message(Part):
    kind: ClassVar[str]
    qos: ClassVar[int] = 1
    retained: ClassVar[bool] = False

    version: Literal[1] = 1
    station: Name
    source: Name
    time: Instant = Field(default_factory=now)
    media: bytes = Field(default=b"", exclude=True, repr=False, strict=True)

    @property
    def topic(self) -> str:
        return topics.internal(self.station, self.kind, self.source)

    def encode(self) -> bytes:
        return self.model_dump_json().encode() + b"\n" + self.media

    @classmethod
    def decode(cls, payload: bytes) -> Self:
        if len(payload) > MAX_MESSAGE_BYTES:
            raise MalformedMessageError(f"larger than {MAX_MESSAGE_BYTES} bytes")
        line, _, media = payload.partition(b"\n")
        try:
            header = from_json(line)
        except ValueError as error:
            raise MalformedMessageError(f"the header is not JSON: {error}") from None
        if not isinstance(header, dict) or not {"version", "time"} <= header.keys():
            raise MalformedMessageError("the header lacks a version or a time")
        try:
            return cls.model_validate(header | {"media": media})
        except ValidationError as error:
            raise MalformedMessageError(explain(error)) from None


class Dated(Message):
    """What was captured, and all that is made of it."""

    clock: Clock | None = None
    """That by which its times were told, if it was captured live."""

    def by(self, clock: Clock | None) -> Self:
        """The same, with its times told by another setting of the same clock."""
        if not (self.clock and clock and (step := self.clock.step_to(clock))):
            return self
        fields = dict(self)
        times = {name: each + step for name, each in fields.items() if isinstance(each, datetime)}
        parts = {name: each.by(clock) for name, each in fields.items() if isinstance(each, Dated)}
        return self.model_copy(update=times | parts | {"clock": clock})

"""Sources as the API shows and takes them: no password out, and no file or protocol in."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field

from zwitscher.errors import ZwitscherError
from zwitscher.settings import Name, Settings
from zwitscher.sources.addresses import (
    ANY_DEVICE,
    CameraAddress,
    SoundAddress,
    Source,
    SourceKind,
    free_name,
    parse_all,
    parse_stream,
    unnamed,
)

Medium = Literal["audio", "video"]

MASK = "***"
ADDRESSES: dict[Medium, type[Source]] = {"audio": SoundAddress, "video": CameraAddress}
ALLOWED: dict[Medium, str] = {
    "audio": "Give auto, a sound card's name, or an rtsp:// or rtsps:// address.",
    "video": "Give auto, a USB camera such as /dev/video0, or an rtsp:// or rtsps:// address.",
}
LONGEST_CARD_NAME = 64

_USB_CAMERA = re.compile(r"/dev/(video\d{1,3}|v4l/by-(id|path)/\w[\w.:,#+=@-]{0,200})")
_HOST = re.compile(r"[A-Za-z0-9_.:-]{1,253}")


class ShownSource(BaseModel):
    name: str
    kind: SourceKind
    address: str = Field(description=f"A stream's login, path and query are {MASK}.")


class WantedSource(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(None, description="Without one, it is named after its address.")
    kind: SourceKind | None = Field(None, description="Ignored, so that a reply can be sent back.")
    address: str = Field(min_length=1, max_length=1000)


class BadSourceError(ZwitscherError):
    def __init__(self, index: int, field: str, reason: str) -> None:
        super().__init__(reason)
        self.place = index, field


@dataclass(frozen=True)
class SetSource:
    source: Source
    text: str
    """What the settings say, without the name."""

    @property
    def specification(self) -> str:
        """Always named, so that its name does not depend on its neighbours."""
        return f"{self.source.name}={self.text}"

    @property
    def shown(self) -> ShownSource:
        source = self.source
        address = _masked(source) if source.kind == "stream" else source.address
        return ShownSource(name=source.name, kind=source.kind, address=address)


def sources_in(settings: Settings, medium: Medium) -> list[SetSource]:
    """Without those that cannot be understood, which their capture service reports."""
    texts = []
    for text in getattr(settings, medium):
        with suppress(ZwitscherError):
            parse_all([text], ADDRESSES[medium])
            texts.append(text)
    return list(map(SetSource, parse_all(texts, ADDRESSES[medium]), map(unnamed, texts)))


def names_in(settings: Settings, medium: Medium) -> list[str]:
    return [each.source.name for each in sources_in(settings, medium)]


def resolve(wanted: Sequence[WantedSource], settings: Settings, medium: Medium) -> list[SetSource]:
    """The sources to save, with what was masked put back."""
    resolved: dict[str, SetSource] = {}
    chosen_names = {each.name for each in wanted if each.name}
    for index, each in enumerate(wanted):
        if each.name in resolved or each.name == "CARD":  # ALSA's own word
            raise BadSourceError(index, "name", "This name is taken.")
        try:
            found = _known(each, chosen_names, settings, medium) or _new(each.address, medium)
        except ZwitscherError as error:
            raise BadSourceError(index, "address", str(error)) from None
        name = each.name or free_name(found.source.name, {*resolved, *chosen_names, "CARD"})
        resolved[name] = replace(found, source=replace(found.source, name=name))
    return list(resolved.values())


def _masked(stream: Source) -> str:
    url = urlsplit(stream.address)
    login = f"{MASK}@" if "@" in url.netloc else ""
    rest = f"/{MASK}" if url.path.strip("/") or url.query or url.fragment else ""
    return stream.shown_address.replace("://", f"://{login}") + rest


def _known(
    wanted: WantedSource, chosen_names: set[str], settings: Settings, medium: Medium
) -> SetSource | None:
    """The source that is shown at this address. A camera's stream may serve for sound too."""
    other = sources_in(settings, "video" if medium == "audio" else "audio")
    streams = [each for each in other if each.source.kind == "stream"]
    present = [*sources_in(settings, medium), *streams]
    alike = [each for each in present if each.shown.address == wanted.address]
    if namesakes := [each for each in alike if each.source.name == wanted.name]:
        return namesakes[0]
    # The streams of one recorder look alike. One that is renamed is the one that is left over.
    left_over = [each for each in alike if each.source.name not in chosen_names] or alike
    return left_over[0] if len({each.source.address for each in left_over}) == 1 else None


def _new(address: str, medium: Medium) -> SetSource:
    address = address.strip()
    if MASK in address:
        raise ZwitscherError(f"Type the whole address, without {MASK}. Write a real * as %2A.")
    if "://" in address:
        stream = parse_stream(address, ADDRESSES[medium])
        plain = address.isprintable() and " " not in address
        if not plain or not _HOST.fullmatch(urlsplit(address).hostname or ""):
            raise ZwitscherError("It holds a character that no address may. Write a space as %20.")
        return SetSource(stream, stream.address)
    device = ADDRESSES[medium].device(address)
    if device and (device.address == ANY_DEVICE or _USB_CAMERA.fullmatch(device.address)):
        return SetSource(device, device.address)
    if device and device.kind == "microphone" and len(device.address) <= LONGEST_CARD_NAME:
        return SetSource(device, f"alsa:{device.address}")
    raise ZwitscherError(ALLOWED[medium])

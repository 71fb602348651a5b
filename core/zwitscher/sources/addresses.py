"""How the owner names a source, whether of sound or of pictures."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self, TypeVar
from urllib.parse import urlsplit

from zwitscher.errors import ZwitscherError
from zwitscher.files import home_path

_NAMED = re.compile(r"(?P<name>[A-Za-z0-9_-]{1,64})=(?P<rest>.+)")
_LOGIN = re.compile(r":.*@")  # a mistyped address must not be shown as a file's name
_CARD = re.compile(
    r"(?:(?:alsa|hw|plughw|sysdefault):)?(?:CARD=)?(?P<card>[\w +-]+)(?:,(?:DEV=)?(?P<device>\d+))?"
)
# The API writes devices in these forms, and no file of the same name may take their place.
_SURELY_A_DEVICE = re.compile(r"([\w-]+=)?(auto|alsa:.*)")

ANY_DEVICE = "auto"

SourceKind = Literal["microphone", "usb", "stream", "file"]


@dataclass(frozen=True)
class Source:
    name: str
    kind: SourceKind
    address: str

    @classmethod
    def device(cls, text: str) -> Self | None:
        """The piece of hardware that `text` names, if it names one."""
        return None

    @property
    def shown_address(self) -> str:
        """Without a stream's login, path and query: cameras put passwords in all three."""
        if self.kind != "stream":
            return self.address
        url = urlsplit(self.address)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"

    @property
    def title(self) -> str:
        return f"The source {self.name} ({self.shown_address})"

    def advice(self) -> str:
        if self.kind == "stream":
            return "Check the address and the login, and that the camera is on."
        return "Check the path and the file."


class SoundAddress(Source):
    @classmethod
    def device(cls, text: str) -> Self | None:
        if not (match := _CARD.fullmatch(text)):
            return None
        if match["card"].isdigit():
            raise ZwitscherError(
                f"{text}: card numbers change between boots, so give the card's name. "
                "`zwitscher doctor` lists the names."
            )
        name = "microphone" if match["card"] == ANY_DEVICE else slug(match["card"])
        return cls(name, "microphone", ",".join(filter(None, match.group("card", "device"))))


class CameraAddress(Source):
    @classmethod
    def device(cls, text: str) -> Self | None:
        if text == ANY_DEVICE:
            return cls("camera", "usb", text)
        if text.startswith("/dev/") and not text.startswith("/dev/shm/"):
            return cls(slug(Path(text).name), "usb", text)
        return None


AnySource = TypeVar("AnySource", bound=Source)


def parse_all(specifications: Sequence[str], make: type[AnySource]) -> list[AnySource]:
    """Sources that would share a name are numbered."""
    sources: dict[str, AnySource] = {}
    for source in (_parse(text, make) for text in specifications):
        name = free_name(source.name, sources)
        sources[name] = replace(source, name=name)
    return list(sources.values())


def free_name(wanted: str, taken: Container[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        name = f"{wanted[:60]}-{(number := number + 1)}"
    return name


def unnamed(text: str) -> str:
    """Without the name in front, if it has one."""
    while named := _named(text):
        text = named["rest"]
    return text


def names_a_file(text: str) -> bool:
    """One that exists, with or without a name in front."""
    return _is_file(unnamed(text))


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:48] or "source"


def _is_file(text: str) -> bool:
    if "://" in text or _SURELY_A_DEVICE.fullmatch(text):
        return False
    try:
        return home_path(text).is_file()
    except OSError:  # too long for a name, or in a folder that may not be read
        return False


def _named(text: str) -> re.Match[str] | None:
    named = None if _is_file(text) else _NAMED.fullmatch(text)
    return named if named and named["name"] != "CARD" else None  # CARD= is ALSA's own spelling


def _parse(text: str, make: type[AnySource]) -> AnySource:
    if named := _named(text):
        return replace(_parse(unnamed(text), make), name=named["name"])
    if not _is_file(text):
        if "://" in text or _LOGIN.search(text):
            return parse_stream(text, make)
        if device := make.device(text):
            return device
    path = home_path(text).absolute()
    return make(slug(path.stem), "file", str(path))


def parse_stream(text: str, make: type[AnySource]) -> AnySource:
    rest = text.partition("://")[2]
    with suppress(ValueError):
        url = urlsplit(text)
        # An @ beyond the host means that a part of the password was taken for the host.
        whole = url.hostname and url.port != 0 and "@" not in url.path + url.query + url.fragment
        if whole and url.scheme in {"rtsp", "rtsps"}:
            return make(slug(str(url.hostname)), "stream", f"{url.scheme}://{rest}")
    raise ZwitscherError(
        "A stream's address has the form rtsp://user:password@host:port/path, or rtsps://. "
        "In a password, write / as %2F, ? as %3F and # as %23."
    )

"""Options that several commands share."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from zwitscher.errors import ZwitscherError

if TYPE_CHECKING:
    from zwitscher.settings import Settings


class Format(StrEnum):
    CSV = "csv"
    RAVEN = "raven"
    AUDACITY = "audacity"
    KALEIDOSCOPE = "kaleidoscope"
    JSONL = "jsonl"


Data = Annotated[Path | None, Option(metavar="DIR", help="The station's data folder.")]
Lat = Annotated[float | None, Option(help="Latitude in degrees, for the range filter.")]
Lon = Annotated[float | None, Option(help="Longitude in degrees; west is negative.")]
Language = Annotated[str | None, Option(help="Of common names, such as de. [default: en]")]
Host = Annotated[str | None, Option(help="0.0.0.0 opens it to the LAN. [default: 127.0.0.1]")]
Port = Annotated[int | None, Option(help="Of the page and the API. [default: 8080]")]
MqttPort = Annotated[int | None, Option(help="Of the embedded MQTT broker.")]
Broker = Annotated[str | None, Option(metavar="URL", help="Use this broker, not the embedded one.")]
Audio = Annotated[
    list[str] | None,
    Option(
        metavar="SRC",
        help="A sound card's name, an rtsp:// address or a file; repeat it for several, "
        "or say none. [default: the first microphone]",
    ),
]
Video = Annotated[
    list[str] | None,
    Option(
        metavar="SRC",
        help="auto or a /dev path for a USB camera, an rtsp:// address or a file; repeat it for "
        "several. [default: no camera]",
    ),
]
Week = Annotated[int | None, Option(help="1 to 48, four to a month, or -1 for all year.")]
SpeciesList = Annotated[
    Path | None, Option(metavar="FILE", help="Only these species, a name a line.")
]
Paths = Annotated[list[Path], Argument(metavar="PATH...", help="Sound files, or folders of them.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="[default: standard output]")
]
ANNOTATIONS = Option(metavar="PATH", help="A CSV, Raven or Audacity file, or a folder; repeatable.")
AnnotatedAudio = Annotated[
    Path | None, Option(metavar="DIR", help="The recordings. [default: with the annotations]")
]
SoundModel = Annotated[
    str | None, Option(metavar="NAME", help="birdnet, garden, or a model's description file.")
]
SiteModel = Annotated[Path | None, Option(metavar="FILE", help="What `zwitscher learn` wrote.")]
Workers = Annotated[int | None, Option(min=1, max=256, help="[default: one for each core]")]


def settings_with(**options: Any) -> "Settings":
    from zwitscher.settings import load_settings, warn_of_unknown_variables

    warn_of_unknown_variables()
    return load_settings(**options)


def require(package: str, extra: str = "lab", command: str = "train") -> None:
    if find_spec(package) is None:
        raise ZwitscherError(
            f"This needs {package}. In a checkout, use `./run {command}`; "
            f"elsewhere, install Zwitscher with its `{extra}` extra."
        )

"""The small file that tells the station how to run a model for sound or for pictures."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from zwitscher.errors import ZwitscherError, explain
from zwitscher.files import home_path
from zwitscher.sound import CHUNK_SECONDS, LONGEST_WINDOW_SECONDS, SAMPLE_RATE

PICTURE_DIMENSIONS = 4  # of a model's input: batch, colour, height and width

Activation = Literal["sigmoid", "softmax", "none"]
_Side = Annotated[int, Field(ge=1, le=2048)]
_Positive = Annotated[float, Field(gt=0)]


class _Description(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    subject: ClassVar[str]

    name: str = Field(min_length=1, max_length=200)
    file: Path
    labels: Path
    output: str | None = None

    @field_validator("file", "labels")
    @classmethod
    def _can_be_opened(cls, path: Path) -> Path:
        if "\0" in str(path):
            raise ValueError("a path cannot hold a NUL character")
        return path


class SoundModelDescription(_Description):
    """An ONNX model from a mono waveform `[1, samples]` to one score for each label."""

    subject = "sound"

    sample_rate: int = Field(default=SAMPLE_RATE, ge=4_000, le=384_000)
    seconds: float = Field(default=CHUNK_SECONDS, ge=CHUNK_SECONDS, le=LONGEST_WINDOW_SECONDS)
    activation: Activation = "sigmoid"
    threshold: float = Field(default=0.6, ge=0.1, le=1)
    """The score from which a visit is believed."""
    embedding: str | None = None
    """The name of an output that a site's head can learn from."""

    @property
    def lead_seconds(self) -> float:
        """A window longer than a chunk ends with the chunk and begins this much before it."""
        return self.seconds - CHUNK_SECONDS


class PictureModelDescription(_Description):
    """An ONNX model from one RGB picture to one score for each label.

    What is None is read from the model.
    """

    subject = "pictures"

    size: _Side | tuple[_Side, _Side] | None = None
    """Width and height."""
    layout: Literal["nchw", "nhwc"] | None = None
    fit: Literal["stretch", "crop"] = "stretch"
    mean: float | tuple[float, float, float] = (0.485, 0.456, 0.406)
    deviation: _Positive | tuple[_Positive, _Positive, _Positive] = (0.229, 0.224, 0.225)
    """Both of colours from 0 to 1, and by default ImageNet's. A model that takes bytes has none."""
    activation: Activation | None = None
    temperature: _Positive = 1.0
    finds_birds: bool = False
    """It tells birds from leaves and empty feeders without a detector's help."""


_Kind = TypeVar("_Kind", bound=_Description)


def find_description(name: str, folder: Path | None, kind: str, built_in: Sequence[str]) -> Path:
    """By its path, or by its name in the model folder."""
    places = [
        home_path(name),
        *([folder / name, folder / f"{name}.toml"] if folder else []),
    ]
    for path in places:
        if path.suffix == ".toml" and path.is_file():
            return path
    choice = ", ".join(map(repr, built_in))
    raise ZwitscherError(
        f"There is no {kind} model {name!r}. Name {choice}, or a model's .toml description."
    )


def read_description(path: Path) -> SoundModelDescription:
    return _read(path, SoundModelDescription, PictureModelDescription)


def read_picture_description(path: Path) -> PictureModelDescription:
    return _read(path, PictureModelDescription, SoundModelDescription)


def _read(path: Path, kind: type[_Kind], other: type[_Description]) -> _Kind:
    """The files that it names are taken to lie beside it."""
    try:
        entries = tomllib.loads(path.read_text("utf-8-sig"))
        if foreign := entries.keys() & other.model_fields.keys() - kind.model_fields.keys():
            raise ZwitscherError(
                f"{path} sets {min(foreign)}, so it describes a model for {other.subject}, "
                f"not for {kind.subject}."
            )
        described = kind(**entries)
    except ValidationError as error:
        raise ZwitscherError(f"{path}: {explain(error, kind)}") from None
    except (OSError, RecursionError, ValueError) as error:
        raise ZwitscherError(f"Cannot read the model description {path}: {error}") from None
    beside = {"file": path.parent / described.file, "labels": path.parent / described.labels}
    return described.model_copy(update=beside)

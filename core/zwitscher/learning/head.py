"""A site's head: it revises a model's opinion by how much a sound or picture resembles others."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray
from pydantic import Field

from zwitscher.chances import Floats
from zwitscher.errors import ZwitscherError
from zwitscher.files import write_whole
from zwitscher.messages import Embedding
from zwitscher.messages.base import Part, Text
from zwitscher.species import Species
from zwitscher.times import Instant, now

# The logit of a species that a model's opinion does not list, and the least that counts.
UNLISTED = -7.0
MOST_BYTES = 200_000_000
_ARRAYS = ("centre", "anchors", "weights", "held_out")


class Taught(Part):
    scientific_name: Text
    common_name: Text
    confirmed: int
    rejected: int
    least_logit: float = UNLISTED
    bias: float = 0.0


class About(Part):
    version: Literal[1] = 1
    model: Text
    time: Instant = Field(default_factory=now)
    taught: tuple[Taught, ...]
    blend: tuple[float, float, float, float]
    """The weight of each of `terms`."""
    sharpness: float = Field(default=1.0, gt=0, allow_inf_nan=False)
    """Of its `kernel`."""
    reviewed: tuple[str, ...]
    """The example that each row of `held_out` is of."""


@dataclass(frozen=True, eq=False)
class Head:
    about: About
    centre: Floats
    anchors: NDArray[np.int8]
    """The embeddings that it was fitted to."""
    weights: Floats
    """For each anchor and taught species."""
    held_out: Floats
    """Its logits for the reviewed examples, had it not seen them. A successor must beat these."""

    @cached_property
    def taught(self) -> dict[str, Taught]:
        return {each.scientific_name: each for each in self.about.taught}

    @property
    def species(self) -> list[Species]:
        return [Species(each.scientific_name, each.common_name) for each in self.about.taught]

    def fits(self, embedding: Embedding) -> bool:
        """The owner's own model may change and keep its name."""
        return len(embedding.vector) == len(self.centre)

    def revise(self, embedding: Embedding) -> dict[str, float]:
        """The embedding's logits. Those of species that were never reviewed stay as they are."""
        if not self.fits(embedding):
            return dict.fromkeys(self.taught, UNLISTED) | embedding.logits
        taught = self.about.taught
        direction = directions(vectors([embedding]), self.centre)
        likeness = kernel(direction, self._directions, self.about.sharpness)
        parts = terms(logits_for(taught, [embedding]), likeness @ self.weights)
        revised = np.tensordot(self.about.blend, parts, 1)[0] + [each.bias for each in taught]
        return self._joined(embedding.logits, revised)

    def unseen(self, key: str, embedding: Embedding) -> dict[str, float]:
        """As `revise`, but never helped by the example's own review."""
        row = self._rows.get(key)
        if row is None:
            return self.revise(embedding)
        return self._joined(embedding.logits, self.held_out[row])

    def lowered(self, logits: float) -> Self:
        *weights, constant = self.about.blend
        about = self.about.model_copy(update={"blend": (*weights, constant - logits)})
        return replace(self, about=about, held_out=self.held_out - logits)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        about = np.frombuffer(self.about.model_dump_json().encode(), np.uint8)
        np.savez(content := io.BytesIO(), about=about, **arrays)
        write_whole(path, content.getvalue())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as stream, ZipFile(stream) as archive, NpzFile(stream) as file:
                if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                    raise ZwitscherError(f"{path} holds more than {MOST_BYTES:,} bytes.")
                about = About.model_validate_json(file["about"].tobytes())
                head = cls(about, *(file[name] for name in _ARRAYS))
            head._check()
        except OSError as error:
            raise ZwitscherError(f"Cannot read {path}: {error.strerror}.") from None
        except ZwitscherError:
            raise
        except Exception:  # zipfile's and NumPy's errors for damage share no base class
            raise ZwitscherError(
                f"{path} is not a site model of this release's `zwitscher learn`, or is damaged."
            ) from None
        return head

    def _check(self) -> None:
        (count, width), species = self.anchors.shape, len(self.about.taught)
        wanted = (width,), (count, width), (count, species), (len(self.about.reviewed), species)
        arrays = [getattr(self, name) for name in _ARRAYS]
        if tuple(each.shape for each in arrays) != wanted:
            raise ValueError("its parts do not fit together")
        if not all(np.isfinite(each).all() for each in arrays):
            raise ValueError("it holds what is no number")

    def _joined(self, logits: Mapping[str, float], revised: Floats) -> dict[str, float]:
        return {**logits, **dict(zip(self.taught, revised.tolist(), strict=True))}

    @cached_property
    def _directions(self) -> Floats:
        return directions(self.anchors, self.centre)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.about.reviewed)}


def vectors(embeddings: Sequence[Embedding]) -> NDArray[np.int8]:
    joined = np.frombuffer(b"".join(each.vector for each in embeddings), np.int8)
    return joined.reshape(len(embeddings), -1)


def unit(rows: NDArray[np.int8] | Floats) -> Floats:
    floats = rows.astype(np.float32)
    floats /= np.linalg.norm(floats, axis=1, keepdims=True) + 1e-9
    return floats


def directions(rows: NDArray[np.int8], centre: Floats) -> Floats:
    """From the middle of all that a site has, so that what they share makes no two alike."""
    return unit(unit(rows) - centre)


def kernel(these: Floats, those: Floats, sharpness: float = 1.0) -> Floats:
    cosines: Floats = these @ those.T
    cosines -= 1
    cosines *= sharpness
    return np.exp(cosines, out=cosines)


def logits_for(taught: Sequence[Taught], embeddings: Sequence[Embedding]) -> Floats:
    names = [each.scientific_name for each in taught]
    listed = [[each.logits.get(name, UNLISTED) for name in names] for each in embeddings]
    return np.maximum(listed, [each.least_logit for each in taught], dtype=np.float32)


def terms(logits: Floats, likeness: Floats) -> Floats:
    """Where the model is sure by itself it has a weight of its own, so that it is not outvoted."""
    return np.stack([logits, np.maximum(logits, 0), likeness, np.ones_like(logits)])

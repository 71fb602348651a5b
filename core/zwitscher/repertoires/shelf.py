"""The repertoires in the data folder. The nightly work writes them, and the API their names."""

import gzip
import re
import zlib
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from zwitscher.files import write_whole
from zwitscher.messages import content_id
from zwitscher.repertoires.overview import Overview, Place

Saved = TypeVar("Saved", bound=BaseModel)

FOLDER = "repertoire"
# Its time of change is when the nightly work last ended.
LAST_NIGHT = f"{FOLDER}/last-night"
SUFFIX = ".json.gz"
TYPES, SUMMARY, NAMES = "types", "summary", "names"


class Summary(BaseModel):
    """A place's recording is the id of its clip's event. There are spare examples."""

    time: datetime
    state: str
    """A digest of the clips that it was made from."""
    clips: int
    waiting: int
    """Clips that are left for another night."""
    overview: Overview
    visits: dict[str, int]
    """For each type, in how many it was heard."""
    renditions: list[list[Place]]
    """For each of the first motifs, where it was sung."""


class Names(BaseModel):
    by_type: dict[str, str] = {}


class Shelf:
    """One species' files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.written_bytes = 0

    @classmethod
    def of(cls, data: Path, scientific_name: str) -> "Shelf":
        # As in the database, only the letters a to z have a case.
        name = scientific_name.encode().lower().decode()
        readable = "-".join(re.findall(r"[a-z0-9]+", name))[:40] or "class"
        return cls(data / FOLDER / f"{readable}-{content_id(name)[:8]}")

    @classmethod
    def all_in(cls, data: Path) -> list["Shelf"]:
        return [cls(each) for each in (data / FOLDER).glob("*") if each.is_dir()]

    def path(self, name: str) -> Path:
        return self.folder / f"{name}{SUFFIX}"

    def read(self, name: str, kind: type[Saved]) -> Saved | None:
        """None if it is not there, or damaged."""
        try:
            return kind.model_validate_json(gzip.decompress(self.path(name).read_bytes()))
        except (FileNotFoundError, ValidationError, gzip.BadGzipFile, EOFError, zlib.error):
            return None

    def write(self, name: str, saved: BaseModel) -> None:
        content = gzip.compress(saved.model_dump_json().encode(), 6)
        write_whole(self.path(name), content)
        self.written_bytes += len(content)

    def names(self) -> dict[str, str]:
        return (self.read(NAMES, Names) or Names()).by_type

    def weeks(self) -> list[str]:
        return [each.name.removesuffix(SUFFIX) for each in self.folder.glob(f"*-W*{SUFFIX}")]

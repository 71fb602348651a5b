"""The output folder: what it remembers between runs, and which of its files are ours to replace."""

import gzip
import hashlib
import zlib
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from zwitscher.errors import ZwitscherError
from zwitscher.files import write_whole
from zwitscher.repertoires.overview import Place
from zwitscher_audio_classifier.syllables.examples import Specimen
from zwitscher_audio_classifier.syllables.repertoire import Repertoire
from zwitscher_cli.terminal import say

MEMORY = "repertoire.json.gz"

Row = tuple[float, float, int, int, str]
"""Onset, offset, lowest and highest frequency, and the id of the type."""


class Studied(BaseModel):
    """One recording."""

    address: str
    """Its path as a file: URI, which holds any bytes that a name may have."""
    fingerprint: str
    start: datetime | None = None
    seconds: float = 0.0
    skipped: float = 0.0
    """The seconds before those, which another of the station's clips has too."""
    fault: str | None = None
    rows: list[Row] = []


class Memory(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    repertoire: Repertoire = Repertoire()
    recordings: dict[str, Studied] = {}
    """By the stem of their tables."""
    specimens: list[tuple[Place, Specimen]] = []
    written: dict[str, list[str]] = {}
    """For each file, the digests of what we may have left in it."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.memory = Memory()
        if path.exists() and not path.is_dir():
            raise ZwitscherError(f"{path} is a file. --output takes a folder.")
        if (path / MEMORY).exists():
            try:
                content = gzip.decompress((path / MEMORY).read_bytes())
                self.memory = Memory.model_validate_json(content)
            except (ValidationError, gzip.BadGzipFile, EOFError, zlib.error):
                raise ZwitscherError(
                    f"{path / MEMORY} is damaged. Put a copy back, or choose another --output."
                ) from None

    def claim(self, name: str) -> None:
        if name not in self.memory.written and (self.path / name).exists():
            raise ZwitscherError(
                f"The results would overwrite {self.path / name}. Choose another --output."
            )

    def write(self, files: Mapping[str, bytes], read_in: str) -> None:
        """A file that has been edited stays, but for `read_in`, whose edits are in the results."""
        changed = {}
        for name, content in files.items():
            path = self.path / name
            present = digest(path.read_bytes()) if path.exists() else None
            ours = self.memory.written.get(name, [])
            if present and present not in ours and name != read_in:
                say(f"{path} has been edited and stays as it is. Move it away to get a new one.")
            elif present != digest(content):
                self.memory.written[name] = [digest(content), *filter(None, [present])]
                changed[path] = content
        # First, so that a run that is broken off knows its own files the next time.
        write_whole(self.path / MEMORY, gzip.compress(self.memory.model_dump_json().encode(), 3))
        for path, content in changed.items():
            write_whole(path, content, durable=False)
            path.chmod(path.parent.stat().st_mode & 0o644)


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()

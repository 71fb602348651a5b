"""Reading a station's archive, which may be damaged, foreign or hostile."""

import gzip
import hashlib
import io
import os
import shutil
import tarfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from zwitscher.errors import ZwitscherError
from zwitscher.storage import records
from zwitscher.storage.archive import (
    BLOCK_BYTES,
    CHECKSUM,
    FILES,
    LABEL,
    PART_BYTES,
    PASSING,
    RECORDS,
    STAYING,
    Label,
    is_among,
)
from zwitscher.store.database import refuse_newer

_SIGNS_OF_DAMAGE = (
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    ValueError,
    TypeError,
    RecursionError,
)
LABEL_BYTES = 10_000
DISK_BLOCK_BYTES = 4096


class Inventory(NamedTuple):
    label: Label
    files: int
    unpacked_bytes: int


class Archive:
    def __init__(self, file: IO[bytes], path: Path) -> None:
        self._file = file
        self._path = path

    @staticmethod
    def begins(path: Path) -> bool:
        """Whether the file begins as an archive does, or is empty."""
        with path.open("rb") as file:
            return file.read(len(LABEL)) in (b"", LABEL.encode())

    def verify(self) -> Inventory:
        """Reads all of it, and writes nothing."""
        label, checksum, stated = self._label(), hashlib.sha256(), None
        files = file_bytes = 0
        with self._blamed():
            for member, content in self._members():
                if member.name == CHECKSUM:
                    stated = content.read(100).decode()
                    continue
                checksum.update(os.fsencode(f"{member.name}\n{member.size}\n"))
                while block := content.read(BLOCK_BYTES):
                    checksum.update(block)
                if member.name.startswith(FILES):
                    files += 1
                    file_bytes += member.size + -member.size % DISK_BLOCK_BYTES
            if stated != checksum.hexdigest():
                raise ValueError("its checksum is wrong" if stated else "it was cut short")
            deque(self.records(), maxlen=0)
        return Inventory(label, files, file_bytes + label.database_bytes)

    def records(self) -> Iterator[records.Table | records.Rows]:
        return records.read(self._lines())

    def unpack_files(self, folder: Path) -> None:
        for member, content in self._members():
            if member.name.startswith(FILES):
                target = folder / member.name.removeprefix(FILES)
                target.parent.mkdir(parents=True, exist_ok=True)
                with open(target, "xb", opener=_privately) as file:
                    shutil.copyfileobj(content, file)

    def _label(self) -> Label:
        try:
            member, content = next(self._entries())
            if member.name != LABEL or content is None:
                raise ValueError
            label = Label.model_validate_json(content.read(LABEL_BYTES))
        except (tarfile.TarError, ValueError, StopIteration):
            raise ZwitscherError(
                f"{self._path} is not a station's backup. `zwitscher backup` makes one."
            ) from None
        refuse_newer(label.revision if label.format == 1 else "newer", self._path)
        return label

    def _lines(self) -> Iterator[bytes]:
        most = PART_BYTES + records.LONGEST_LINE_BYTES
        for member, content in self._members():
            if member.name.startswith(FILES):
                return
            if member.name.startswith(RECORDS):
                with gzip.open(content) as packed:
                    if len(part := packed.read(most)) == most:
                        raise ValueError(f"{member.name} is too large")
                yield from io.BytesIO(part)

    def _members(self) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
        for member, content in self._entries():
            if content is None:
                raise ValueError(f"{member.name!r} is a link, or no plain file")
            if not _is_allowed(member.name):
                raise ValueError(f"{member.name!r} does not belong into a data folder")
            yield member, content

    def _entries(self) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
        self._file.seek(0)
        with tarfile.open(fileobj=self._file, mode="r:") as tar:
            while member := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]  # or it would hold them all
                plain = member.isreg() and not member.issparse()
                yield member, tar.extractfile(member) if plain else None

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except _SIGNS_OF_DAMAGE as error:
            raise ZwitscherError(f"{self._path} is damaged: {error}.") from None


def _is_allowed(name: str) -> bool:
    if not name.startswith(FILES):
        return name in (LABEL, CHECKSUM) or name.startswith(RECORDS)
    parts = name.removeprefix(FILES).split("/")
    return not {"", ".", ".."} & set(parts) and not is_among(parts[0], STAYING + PASSING)


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

"""A whole station as one tar file, made as a stream while the station runs.

`zwitscher.json` comes first, then the records in parts, then the files, and last a checksum.
"""

import gzip
import hashlib
import io
import os
import tarfile
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from zwitscher import __version__
from zwitscher.errors import ZwitscherError
from zwitscher.files import DRAFT
from zwitscher.media.stored import lies_in
from zwitscher.settings import Settings
from zwitscher.storage import records
from zwitscher.storage.reading import snapshot
from zwitscher.store.database import revision_of
from zwitscher.times import Instant, now

LABEL, RECORDS, FILES, CHECKSUM = "zwitscher.json", "records/", "files/", "sha256"
BLOCK_BYTES = 256 * 1024
PART_BYTES = 2_000_000
# These belong to this folder on this machine. They neither travel nor make way for a restore.
STAYING = """cache .cache damaged before-restore-* zwitscher-*.tar lost+found .*.lock .reserve
    .restoring .restored .replaced""".split()
# These are made anew. Under compose, temporary files lie here too. An old outbox of relay's would
# send again what has been sent since.
PASSING = "zwitscher.db* backups spool relay tmp* .import .suspect .mending .mended".split()
PASSING_ANYWHERE = f".*{DRAFT} *.lock *-wal *-shm *-journal".split()

Member = tuple[str, int, IO[bytes]]


class Label(BaseModel):
    format: int = 1
    version: str = __version__
    station: str
    time: Instant
    revision: str
    database_bytes: int


def usual_name(settings: Settings) -> str:
    return f"zwitscher-{settings.station}-{now().astimezone(settings.zone):%Y-%m-%d-%H%M%S}.tar"


def is_among(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def pack(settings: Settings) -> Generator[bytes, None, None]:
    checksum, waiting = hashlib.sha256(), bytearray()
    for name, size, content in _members(settings):
        checksum.update(os.fsencode(f"{name}\n{size}\n"))
        waiting += _header(name, size)
        for start in range(0, size, BLOCK_BYTES):
            wanted = min(BLOCK_BYTES, size - start)
            if len(block := content.read(wanted)) < wanted:
                raise ZwitscherError(f"{name} shrank while it was read. Try again.")
            checksum.update(block)
            waiting += block
            if len(waiting) >= BLOCK_BYTES:
                yield bytes(waiting)
                waiting.clear()
        waiting += _padding(size)
    digest = checksum.hexdigest().encode()
    ending = _header(CHECKSUM, len(digest)) + digest + _padding(len(digest))
    yield bytes(waiting) + ending + bytes(2 * tarfile.BLOCKSIZE)


def files_of(settings: Settings) -> Iterator[Path]:
    """All that travels, but for the database."""
    for top in _travelling(settings):
        if not lies_in(settings.data, top):
            continue
        if top.is_file():
            yield top
            continue
        for folder, folders, names in os.walk(top, onerror=_unless_gone):
            folders[:] = sorted(name for name in folders if Path(folder, name) != settings.cache)
            wanted = (Path(folder, name) for name in names if not is_among(name, PASSING_ANYWHERE))
            for path in sorted(wanted):
                if path.is_file() and (not path.is_symlink() or lies_in(settings.data, path)):
                    yield path


def links_left_out(settings: Settings) -> list[Path]:
    """Those at the top of the data folder, which the owner will have made."""
    return [top for top in _travelling(settings) if not lies_in(settings.data, top)]


def _travelling(settings: Settings) -> Iterator[Path]:
    for top in sorted(settings.data.iterdir()):
        if not is_among(top.name, STAYING + PASSING + PASSING_ANYWHERE) and top != settings.cache:
            yield top


def _members(settings: Settings) -> Iterator[Member]:
    """The records first: a clip that comes meanwhile is merely one too many."""
    if (revision := revision_of(settings.database)) is None:
        raise ZwitscherError(f"No station has run on {settings.data}. Name its folder with --data.")
    with snapshot(settings.database) as db:
        (pages,), (page_bytes,) = (
            db.execute(f"PRAGMA page_{what}").fetchone() for what in ("count", "size")
        )
        label = Label(
            station=settings.station,
            time=now(),
            revision=revision,
            database_bytes=pages * page_bytes,
        )
        yield _held(LABEL, label.model_dump_json(indent=2).encode())
        for number, part in enumerate(_parts(records.write(db))):
            yield _held(f"{RECORDS}{number:06}.jsonl.gz", gzip.compress(part, 4))
    for path in files_of(settings):
        name = f"{FILES}{path.relative_to(settings.data)}"
        with suppress(FileNotFoundError), path.open("rb") as file:  # it may be deleted meanwhile
            yield name, os.fstat(file.fileno()).st_size, file


def _parts(lines: Iterable[bytes]) -> Iterator[bytes]:
    """A tar file wants each member's size beforehand."""
    part = bytearray()
    for line in lines:
        part += line
        if len(part) >= PART_BYTES:
            yield bytes(part)
            part.clear()
    yield bytes(part)


def _held(name: str, content: bytes) -> Member:
    return name, len(content), io.BytesIO(content)


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = size, 0o600, int(time.time())
    return member.tobuf()


def _padding(size: int) -> bytes:
    return bytes(-size % tarfile.BLOCKSIZE)


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error

"""Writing a file so that a reader, or a crash, finds it whole or not at all."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DRAFT = ".draft"
# Nobody is still writing a draft that has not changed for so long.
ABANDONED_SECONDS = 3600


def home_path(path: str | Path) -> Path:
    """With `~` expanded. As in a shell, `~draft.wav` stays as it is if there is no such user."""
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        return Path(path)


def write_whole(path: Path, content: bytes, *, durable: bool = True) -> None:
    with drafting(path, durable=durable) as file:
        file.write(content)


@contextmanager
def drafting(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Unless the block fails, replace `path` with a file that only its owner can read.

    A durable file also survives a power cut, at the price of a write to the card right now.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=DRAFT)
    try:
        with os.fdopen(handle, "w+b") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def rewind_to_disk(file: BinaryIO) -> None:
    """What is read next comes from the disk, and not from the memory that it was written to."""
    file.flush()
    os.fsync(file.fileno())
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    file.seek(0)


def force_to_disk(path: Path) -> None:
    """A file's content, or a folder's names. Not for an open database: it drops the locks."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def sweep_drafts(folder: Path, older_than: float = ABANDONED_SECONDS) -> None:
    """Remove those that a killed process has left."""
    for draft in folder.glob(f".*{DRAFT}"):
        with suppress(FileNotFoundError):
            if abs(time.time() - draft.stat().st_mtime) >= older_than:
                draft.unlink()


def size_of(path: Path) -> int:
    """Nothing, if it is gone."""
    try:
        return path.stat().st_size
    except OSError:
        return 0

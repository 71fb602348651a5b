"""From a path in the database to the file. A database may come from elsewhere, and name any."""

import errno
import os
from pathlib import Path

from zwitscher.media.suffixes import PHOTO_SUFFIXES, SOUND_SUFFIXES


def stored_file(data: Path, stored: str) -> Path | None:
    """None unless it is a clip or photo in the data folder, wherever `..` and links lead."""
    try:
        file = Path(os.path.realpath(data / stored, strict=True))
    except (OSError, ValueError):
        return None
    is_media = file.suffix.lower() in SOUND_SUFFIXES | PHOTO_SUFFIXES and file.is_file()
    return file if is_media and lies_in(data, file) else None


def lies_in(data: Path, path: Path) -> bool:
    """The owner may have made `media` as a whole a link to a larger disk."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(each)) for each in (data, data / "media"))


def read_stored(data: Path, stored: str) -> bytes:
    if (file := stored_file(data, stored)) is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    return file.read_bytes()


def remove_stored(data: Path, stored: str) -> None:
    if stored_file(data, stored):
        (data / stored).unlink(missing_ok=True)

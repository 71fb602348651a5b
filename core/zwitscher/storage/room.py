"""How much room the disk has, and a reserve that nothing else on it can take."""

import errno
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path
from typing import NamedTuple

from zwitscher.errors import ZwitscherError
from zwitscher.files import size_of

# Clips and photos stop here, so that the database and the system keep room to work.
MARGIN_BYTES = 250_000_000
RESERVE_FILE = ".reserve"
RESERVE_BYTES = 16_000_000
# Given up bit by bit, or whatever has filled the disk would take it all at once.
SLICE_BYTES = 1_000_000

FULL, READ_ONLY, FAILING = "full", "read-only", "failing"
_BY_ERRNO = {errno.ENOSPC: FULL, errno.EDQUOT: FULL, errno.EROFS: READ_ONLY}
_BY_SQLITE = {
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_IOERR: FAILING,
    sqlite3.SQLITE_CANTOPEN: FAILING,
}
REMEDIES = {
    FULL: "Make room on it.",
    READ_ONLY: "Restart the machine. If that does not help, the card is worn out: replace it.",
    FAILING: "Restart the machine. If that does not help, the card is worn out: replace it.",
}


class DiskError(ZwitscherError):
    def __init__(self, folder: Path, state: str) -> None:
        super().__init__(f"The disk that holds {folder} is {state}. {REMEDIES[state]}")
        self.state = state


class Room(NamedTuple):
    free: int
    total: int

    @property
    def margin(self) -> int:
        return min(MARGIN_BYTES, self.total // 10)

    def fits(self, size: int = 0) -> bool:
        return self.free - size > self.margin

    def wanted_beside(self, database: Path, growth: int = 0) -> int:
        """With less free, old clips and photos go. It is enough to mend the database."""
        return 2 * self.margin + min(size_of(database) + growth, self.total // 4)


def room_at(folder: Path) -> Room:
    """The folder need not exist yet."""
    usage = shutil.disk_usage(nearest_existing(folder))
    return Room(usage.free, usage.total)


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if each.exists())


def is_read_only(folder: Path) -> bool:
    return bool(os.statvfs(nearest_existing(folder)).f_flag & os.ST_RDONLY)


def sqlite_code(error: BaseException) -> int:
    """The primary result code, also from within SQLAlchemy's wrapper."""
    return getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF


def is_disk_failure(error: BaseException) -> bool:
    return sqlite_code(error) in _BY_SQLITE


def disk_state(error: BaseException, folder: Path) -> str | None:
    """What is wrong with the disk, if that is what caused the error."""
    if isinstance(error, OSError):
        return _BY_ERRNO.get(error.errno or 0)
    if (state := _BY_SQLITE.get(sqlite_code(error))) != FAILING:
        return state
    # SQLite has only one word for most failures.
    if is_read_only(folder):
        return READ_ONLY
    return FULL if room_at(folder).free < SLICE_BYTES else FAILING


def fill_reserve(data: Path) -> None:
    """The blocks are only set aside. Nothing is written to the card."""
    room, path = room_at(data), data / RESERVE_FILE
    wanted = min(RESERVE_BYTES, room.margin)
    if (lacking := wanted - size_of(path)) > 0 and room.fits(lacking):
        with path.open("ab") as file:
            os.posix_fallocate(file.fileno(), 0, wanted)


def draw_on_reserve(data: Path) -> bool:
    """Whether there was any left."""
    if size := size_of(data / RESERVE_FILE):
        os.truncate(data / RESERVE_FILE, max(size - SLICE_BYTES, 0))
    return size > 0


def make_room_to_start(data: Path) -> None:
    """Raises `DiskError` unless a little can be written, if need be at the reserve's cost."""
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=data) as probe:
            os.posix_fallocate(probe.fileno(), 0, SLICE_BYTES // 2)
    except OSError as error:
        if (state := disk_state(error, data)) is None:
            raise
        if state != FULL or not draw_on_reserve(data):
            raise DiskError(data, state) from None
        make_room_to_start(data)

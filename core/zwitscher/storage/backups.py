"""The automatic backups: each day's changes, and a full one as often as the card can bear.

Fusion runs this module as a process, which therefore imports nothing heavy.
"""

import gzip
import os
import sys
import time
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from zwitscher.errors import ZwitscherError
from zwitscher.files import drafting, force_to_disk, rewind_to_disk, size_of
from zwitscher.storage import records
from zwitscher.storage.reading import (
    DamagedError,
    check,
    import_stamp_in,
    revision_in,
    sequence_in,
    snapshot,
    suspect,
)
from zwitscher.storage.room import FULL, DiskError, room_at

FOLDER = "backups"
DAY_SECONDS = 86_400
FULL_BYTES_A_DAY = 10_000_000
FULL_ONES_KEPT = 2
# Mending a database moves its change numbers ahead by at least this.
LEAP = 10_000_000
UNREADABLE = (OSError, EOFError, ValueError, zlib.error)


class Backup(NamedTuple):
    path: Path
    heading: records.Heading

    @property
    def full(self) -> bool:
        return self.heading.after is None

    @property
    def age_days(self) -> float:
        """One from the future counts as old, so that a wrong clock cannot stop the backups."""
        return abs(time.time() - self.heading.time) / DAY_SECONDS

    def content(self) -> Iterator[records.Table | records.Rows]:
        with self.path.open("rb") as file:
            yield from _content(file)

    def is_sound(self) -> bool:
        try:
            deque(self.content(), maxlen=0)
        except UNREADABLE:
            return False
        return True


def backups_of(database: Path) -> list[Backup]:
    """Oldest first. They are numbered, since the clock may be wrong."""
    found = []
    for path in _files(database):
        with suppress(*UNREADABLE), gzip.open(path) as lines:
            found.append(Backup(path, records.heading(lines.readline(1000))))
    return found


def best_chain(database: Path) -> list[Backup]:
    """The latest full backup that is sound, and all sound changes since."""
    chain = []
    for backup in reversed(backups_of(database)):
        if backup.is_sound():
            chain.append(backup)
            if backup.full:
                break
    return chain[::-1]


def back_up(database: Path, previous: records.Heading | None = None) -> None:
    """It gets its name only when it has been read back from the disk."""
    number = max((int(path.name[:6]) for path in _files(database)), default=0) + 1
    day, kind = time.strftime("%Y-%m-%d", time.gmtime()), "changes" if previous else "full"
    path = database.parent / FOLDER / f"{number:06}-{day}-{kind}.jsonl.gz"
    with drafting(path) as file:
        with snapshot(database) as db, gzip.GzipFile("", "wb", 6, file) as packed:
            for line in records.write(db, previous):
                # Half of the margin is for backups, and the rest stays the database's.
                if (room := room_at(path.parent)).free < room.margin / 2:
                    raise DiskError(path.parent, FULL)
                packed.write(line)
        rewind_to_disk(file)
        deque(_content(file), maxlen=0)
    force_to_disk(path.parent)


def keep_up(database: Path) -> None:
    """Check the database, and make the backups that are due."""
    check(database)
    with snapshot(database) as db:
        revision, sequence, stamp = revision_in(db), sequence_in(db), import_stamp_in(db)
    known = backups_of(database)
    base = next((each for each in reversed(known) if each.full), None)
    if (
        base
        and base.heading.revision == revision
        and known[-1].heading.sequence <= sequence < base.heading.sequence + LEAP
    ):
        imported = stamp != base.heading.import_stamp  # only a full one shows what that did
        if known[-1].age_days < 1 and not imported:
            return
        chain_is_whole = all(each.is_sound() for each in known[known.index(base) :])
        # Also on the day of a full one, so that the one before it can stand in for it.
        back_up(database, known[-1].heading)
        if (
            chain_is_whole
            and not imported
            and base.age_days < size_of(base.path) / FULL_BYTES_A_DAY
        ):
            return
    if base and not room_at(base.path).fits(size_of(base.path) - room_at(base.path).margin // 2):
        raise DiskError(base.path.parent, FULL)  # known beforehand, which spares the card
    back_up(database)
    _rotate(database)


def _rotate(database: Path) -> None:
    sound = (each.path for each in backups_of(database) if each.full and each.is_sound())
    oldest_kept = list(sound)[-FULL_ONES_KEPT:][0]
    for path in _files(database):
        if path < oldest_kept:
            path.unlink()


def _files(database: Path) -> list[Path]:
    return sorted((database.parent / FOLDER).glob(f"{'[0-9]' * 6}-*.jsonl.gz"))


def _content(file: BinaryIO) -> Iterator[records.Table | records.Rows]:
    with gzip.open(file) as lines:
        records.heading(lines.readline(1000))
        yield from records.read(lines)


if __name__ == "__main__":
    os.nice(19)
    try:
        keep_up(Path(sys.argv[1]))
    except DamagedError:
        suspect(Path(sys.argv[1]))
    except (ZwitscherError, *UNREADABLE) as error:
        sys.exit(str(error))

"""Setting a damaged database aside, and making a new one from the backups and its remains."""

import logging
import shutil
import sqlite3
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from zwitscher.errors import ZwitscherError
from zwitscher.files import force_to_disk, size_of
from zwitscher.settings import Settings
from zwitscher.storage import incident
from zwitscher.storage.backups import Backup, best_chain
from zwitscher.storage.incident import Incident, latest_incident
from zwitscher.storage.reading import (
    SUSPICION,
    DamagedError,
    check,
    import_stamp_in,
    log_of,
    revision_in,
    snapshot,
)
from zwitscher.storage.rebuilding import EVER, Rebuilding
from zwitscher.storage.records import tables_in
from zwitscher.storage.room import (
    FULL,
    DiskError,
    disk_state,
    make_room_to_start,
    room_at,
)
from zwitscher.storage.salvage import salvage
from zwitscher.store.database import MENDED, open_database, refuse_newer, revision_of
from zwitscher.store.schema import REVISION
from zwitscher.times import now

log = logging.getLogger(__name__)

WORKSHOP = ".mending"
# A larger one is checked in the background, so that the start stays quick.
CHECKED_AT_START_BYTES = 20_000_000


def open_mended(settings: Settings) -> sa.Engine:
    """For the one writer, before it begins."""
    path = settings.database
    try:
        if path.with_name(MENDED).exists():
            _exchange(path)
        with suppress(DiskError):  # it may need none
            make_room_to_start(path.parent)
        try:
            examine(path)
        except DamagedError as damage:
            log.warning("The database is damaged: %s. Mending it.", damage.cause)
            _mend(settings, damage.cause)
            _exchange(path)
        if path.with_name(SUSPICION).exists():
            path.with_name(SUSPICION).unlink()
        return open_database(path, writer=True)
    except (OSError, sqlite3.Error, sa.exc.DBAPIError) as error:
        if state := disk_state(error, settings.data):
            raise DiskError(settings.data, state) from None
        raise


def examine(path: Path) -> None:
    """Before anyone writes. It raises if the database is damaged, as far as a quick look shows."""
    suspected = path.with_name(SUSPICION).exists()
    if (revision := revision_of(path)) is None:
        if suspected:
            raise DamagedError(path, "the file is empty or gone")
        return
    refuse_newer(revision, path)
    if suspected or size_of(path) < CHECKED_AT_START_BYTES:
        check(path, thorough=suspected)


def _mend(settings: Settings, cause: str) -> None:
    """Makes the new file. The damaged one is only read."""
    path, workshop = settings.database, settings.data / WORKSHOP
    shutil.rmtree(workshop, ignore_errors=True)
    if room_at(path).free < size_of(path):
        raise DiskError(settings.data, FULL)
    chain = best_chain(path)
    for backup in chain:
        refuse_newer(backup.heading.revision, backup.path)
    latest = chain[-1].heading if chain else None
    workshop.mkdir()
    try:
        rebuilding = Rebuilding(draft := workshop / path.name)
        for backup in chain:
            rebuilding.load(backup.heading.revision, backup.content(), backup.heading.after)
        after = latest.sequence if latest else 0
        backed_up = _imported_or_newer(draft, after)
        try:
            _salvage_into(rebuilding, path, chain)
        except ZwitscherError as error:
            if isinstance(error, DiskError) and error.state == FULL:
                raise
            log.warning("No more can be read of the damaged file.")
        salvaged = max(_imported_or_newer(draft, after) - backed_up, 0)
        rebuilding.finish(settings.data, settings.station, leap=True)
        number = len(list(settings.data.glob(f"{incident.FOLDER}/*/"))) + 1
        Incident(
            time=now(),
            cause=cause,
            folder=f"{incident.FOLDER}/{now():%Y-%m-%d-%H%M%S}-{number}",
            backup=datetime.fromtimestamp(latest.time, UTC) if latest else None,
            salvaged=salvaged,
        ).save(settings.data)
        draft.rename(path.with_name(MENDED))
    finally:
        shutil.rmtree(workshop)


def _salvage_into(rebuilding: Rebuilding, path: Path, chain: list[Backup]) -> None:
    if not size_of(path):
        return
    with snapshot(path) as db:
        db.execute("PRAGMA writable_schema = ON")  # also reads a file that was cut short
        revision = REVISION
        with suppress(sqlite3.DatabaseError, ZwitscherError):
            refuse_newer(revision_in(db), path)
            revision = revision_in(db)
        after = chain[-1].heading.sequence if chain else None
        if chain and import_stamp_in(db) != chain[0].heading.import_stamp:
            after = EVER
        for name in tables_in(db):
            rebuilding.overlay(revision, *salvage(db, name), after)


def _imported_or_newer(draft: Path, sequence: int) -> int:
    if not draft.exists():
        return 0
    with snapshot(draft) as db:
        query = "SELECT count(*) FROM observations WHERE sequence < 0 OR sequence > ?"
        return int(db.execute(query, [sequence]).fetchone()[0])


def _exchange(path: Path) -> None:
    """It can be done again, if it was cut short. Readers notice the new file by themselves."""
    told = latest_incident(path.parent)
    aside = path.parent / (told.folder if told else f"{incident.FOLDER}/{now():%Y-%m-%d-%H%M%S}")
    aside.mkdir(parents=True, exist_ok=True)
    for file in (path, log_of(path), path.with_name(f"{path.name}-shm")):
        with suppress(FileNotFoundError):
            file.rename(aside / file.name)
    force_to_disk(aside)
    path.with_name(MENDED).rename(path)
    force_to_disk(path.parent)

"""Putting an archived station into a data folder. What was there is moved aside."""

import os
import shutil
import sqlite3
from itertools import count
from pathlib import Path
from typing import NamedTuple

from zwitscher.errors import ZwitscherError
from zwitscher.settings import Settings
from zwitscher.storage.archive import STAYING, is_among
from zwitscher.storage.occupancy import RESTORED, alone_in
from zwitscher.storage.rebuilding import Rebuilding
from zwitscher.storage.room import room_at
from zwitscher.storage.unpacking import Archive, Inventory
from zwitscher.times import now

WORKSHOP, REPLACED = ".restoring", ".replaced"


class Restored(NamedTuple):
    inventory: Inventory
    missing_files: int
    former: Path | None
    """Where what was in the folder now lies."""


def restore(path: Path, settings: Settings) -> Restored:
    data, workshop = settings.data, settings.data / WORKSHOP
    if data.exists():
        with alone_in(data):  # said at once, and not after reading gigabytes
            _refuse_other_folders(settings, path)
            shutil.rmtree(workshop, ignore_errors=True)
    with path.open("rb") as file:
        archive = Archive(file, path)
        inventory = archive.verify()
        if (free := room_at(data).free) < (needed := 1.1 * inventory.unpacked_bytes):
            raise ZwitscherError(
                f"{path} needs {needed / 1e6:,.0f} MB, and the disk that holds {data} has "
                f"{free / 1e6:,.0f} MB free. Make room, or choose another folder with --data."
            )
        with alone_in(data):
            if (data / RESTORED).exists():
                _exchange(settings, path)
            try:
                missing = _unpack(archive, inventory, settings)
            except (
                ValueError,
                OverflowError,
                sqlite3.Error,
                FileExistsError,
                NotADirectoryError,
            ) as error:
                raise ZwitscherError(f"{path} cannot be restored: {error}.") from None
            finally:
                shutil.rmtree(workshop, ignore_errors=True)
            return Restored(inventory, missing, _exchange(settings, path))


def _refuse_other_folders(settings: Settings, archive: Path) -> None:
    """Or a mistyped --data would have a home folder's content moved aside."""
    ours = (settings.database.name, "secrets.json", "zwitscher.toml", "backups", RESTORED)
    if _in_the_way(settings, archive) and not any((settings.data / each).exists() for each in ours):
        raise ZwitscherError(
            f"{settings.data} holds other files, and no station. Choose an empty one with --data."
        )


def _unpack(archive: Archive, inventory: Inventory, settings: Settings) -> int:
    workshop = settings.data / WORKSHOP
    workshop.mkdir(mode=0o700)
    archive.unpack_files(workshop)
    rebuilding = Rebuilding(workshop / settings.database.name)
    rebuilding.load(inventory.label.revision, archive.records())
    had_clients = settings.database.exists()
    missing = rebuilding.finish(workshop, inventory.label.station, leap=had_clients)
    os.sync()
    (settings.data / REPLACED).mkdir(exist_ok=True)
    workshop.rename(settings.data / RESTORED)
    return missing


def _exchange(settings: Settings, archive: Path) -> Path | None:
    """Only renames. If they are cut short, the two folders' names tell how far they came."""
    data, former = settings.data, None
    if (replaced := data / REPLACED).exists():
        for each in _in_the_way(settings, archive):
            each.rename(replaced / each.name)
        if any(replaced.iterdir()):
            names = (data / f"before-restore-{now():%Y-%m-%d}-{number}" for number in count(1))
            former = replaced.rename(next(name for name in names if not name.exists()))
        else:
            replaced.rmdir()
    for each in list((data / RESTORED).iterdir()):
        each.rename(data / each.name)
    (data / RESTORED).rmdir()
    os.sync()
    return former


def _in_the_way(settings: Settings, archive: Path) -> list[Path]:
    staying = settings.cache, archive.absolute()
    present = settings.data.iterdir()
    return [each for each in present if not is_among(each.name, STAYING) and each not in staying]

"""Fusion's care of its disk and database, and what it tells the owner about them."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import sqlalchemy as sa

from zwitscher.messages import Problem
from zwitscher.requests import UnavailableError
from zwitscher.settings import Settings
from zwitscher.spool import RESEND_SECONDS
from zwitscher.storage.incident import incident_problems
from zwitscher.storage.mending import open_mended
from zwitscher.storage.reading import SUSPICION, is_damage
from zwitscher.storage.room import (
    FULL,
    READ_ONLY,
    REMEDIES,
    disk_state,
    draw_on_reserve,
    is_read_only,
    room_at,
)
from zwitscher_fusion.backup_runs import BackupRuns
from zwitscher_fusion.housekeeping import Housekeeping
from zwitscher_fusion.media_files import MediaFiles

log = logging.getLogger(__name__)

# Until senders have had time to try again, so that a half-working disk is reported once.
CALM_SECONDS = RESEND_SECONDS + 2

Given = TypeVar("Given")
Made = TypeVar("Made")


class UnwritableError(UnavailableError):
    pass


class Storekeeper:
    def __init__(self, settings: Settings) -> None:
        self.engine = open_mended(settings)
        self.files = MediaFiles(self.engine, settings.database)
        self.housekeeping = Housekeeping(self.engine, self.files)
        self.backups = BackupRuns(settings.database)
        self._data = settings.data
        self._unwritable: str | None = None
        self._failed_at = 0.0
        self._had_room = True

    @property
    def suspects_damage(self) -> bool:
        return (self._data / SUSPICION).exists()

    def attempt(self, work: Callable[[], Made]) -> Made:
        """Do `work`, which may be done twice, or raise `UnwritableError`. Safe from any thread."""
        while True:
            try:
                return work()
            except (sa.exc.DBAPIError, OSError) as error:
                if is_damage(error) or self.suspects_damage:
                    raise UnwritableError("The database is damaged, and will be mended.") from None
                if (state := disk_state(error, self._data)) is None:
                    raise
                if state != FULL or not draw_on_reserve(self._data):
                    self._unwritable, self._failed_at = state, time.monotonic()
                    raise UnwritableError(f"The station's disk is {state}.") from None

    def answering(self, answer: Callable[[Given], Made]) -> Callable[[Given], Made]:
        """The one who asks is told what is wrong."""
        return lambda request: self.attempt(lambda: answer(request))

    def quietly(self, handler: Callable[[Given], object]) -> Callable[[Given], None]:
        """A result that is not stored gets no receipt, so its sender will send it again."""

        def handle(message: Given) -> None:
            with suppress(UnwritableError):
                self.attempt(lambda: handler(message))

        return handle

    def look_at_disk(self) -> None:
        """Raises `UnwritableError` for as long as the database cannot be written."""
        if is_read_only(self._data):
            self._unwritable = READ_ONLY
            raise UnwritableError
        if self._unwritable:
            self.attempt(self._write_something)
            if time.monotonic() > self._failed_at + CALM_SECONDS:
                self._unwritable = None
                log.info("The database can be written again.")
        had_room, self._had_room = self._had_room, room_at(self._data).fits()
        if self._had_room and not had_room:
            self.backups.try_again()

    def problems(self) -> list[Problem]:
        found = self._disk_problem(), *self.backups.problems(), *incident_problems(self._data)
        return [problem for problem in found if problem]

    def _write_something(self) -> None:
        with self.engine.begin() as db:
            db.exec_driver_sql("PRAGMA application_id = 0")

    def _disk_problem(self) -> Problem | None:
        folder = str(self._data)
        values, fix = {"folder": folder}, f"Make room on the disk that holds {folder}."
        if state := self._unwritable:
            what = f"Nothing can be stored, as the disk that holds {folder} is {state}."
            values["state"], fix = state, REMEDIES[state]
            return Problem(code="disk_unwritable", values=values, what=what, fix=fix)
        if not all(room_at(self._data / each).fits() for each in (".", "media")):
            what = "The disk is nearly full. Observations are stored without clips and photos."
            return Problem(code="disk_full", values=values, what=what, fix=fix)
        if cause := self.files.failure:
            what = f"Clips and photos cannot be stored: {cause}."
            values["cause"], fix = cause, f"Check the disk, and who may write to {folder}."
            return Problem(code="media_unwritable", values=values, what=what, fix=fix)
        if self.housekeeping.out_of_options:
            what = "The disk is so short of room that clips last only a day."
            return Problem(code="disk_short", values=values, what=what, fix=fix)
        return None

"""When to delete old clips and photos, and when to sweep. Each tick does a bounded piece of it."""

import os
import time
from datetime import datetime, timedelta

import sqlalchemy as sa

from zwitscher.files import sweep_drafts
from zwitscher.settings import Settings
from zwitscher.storage.room import fill_reserve, room_at
from zwitscher.times import now
from zwitscher_fusion.media_files import MediaFiles
from zwitscher_fusion.retention import Pass, start_of_kept_days

ROUND_SECONDS = 3600.0
# However short the disk is, the owner gets a day to hear and star a clip.
ALWAYS_KEPT = timedelta(days=1)


class Housekeeping:
    def __init__(self, engine: sa.Engine, files: MediaFiles) -> None:
        self._engine = engine
        self._files = files
        self._round_at = 0.0
        self._littered = True
        self._pressed = False
        self._for_room = _passes_for_room()
        self._for_age = Pass("expired")
        self._kept_days: int | None = None
        self._kept_from: datetime | None = None

    @property
    def out_of_options(self) -> bool:
        """The disk is short, and all that may go has gone."""
        return self._pressed and all(each.finished for each in self._for_room)

    def step(self, settings: Settings) -> set[int]:
        """Returns the numbers of the changes that it made."""
        if time.monotonic() >= self._round_at or settings.keep_days != self._kept_days:
            self._begin_round(settings)
        changes: set[int] = set()
        due = [(each, now() - ALWAYS_KEPT) for each in self._passes_due(settings)]
        if self._kept_from and not self._for_age.finished:
            due.append((self._for_age, self._kept_from))
        if os.access(settings.data / "media", os.W_OK):  # or rows would change and files stay
            for walk, before in due:
                changes.update(self._proceed(walk, before))
        if self._littered:
            self._littered = False  # after a failure, not before the next round
            self._littered = self._files.sweep()
        fill_reserve(settings.data)
        return changes

    def _begin_round(self, settings: Settings) -> None:
        self._kept_from = None
        if settings.keep_days:
            with self._engine.begin() as db:
                self._kept_from = start_of_kept_days(db, settings.keep_days, now())
        self._round_at, self._kept_days = time.monotonic() + ROUND_SECONDS, settings.keep_days
        if self._for_age.finished:
            self._for_age = Pass("expired")
        if self._for_room[-1].finished:  # a star may have been taken away
            self._for_room = _passes_for_room()
        self._for_room[0].finished = False  # another day may have come within its reach
        self._littered = True
        for pattern in ("backups", "spool/*", "learning", "learning/*"):
            for folder in settings.data.glob(pattern):
                sweep_drafts(folder)
        sweep_drafts(settings.data)

    def _passes_due(self, settings: Settings) -> list[Pass]:
        """It frees a little more than is wanted, so as to start seldom."""
        room = room_at(settings.data / "media")
        wanted = room.wanted_beside(settings.database)
        was_pressed = self._pressed
        self._pressed = room.free < wanted + (room.margin // 5 if was_pressed else 0)
        if was_pressed and not self._pressed and self._for_room[-1].finished:
            self._for_room = _passes_for_room()
        unfinished = [each for each in self._for_room if self._pressed and not each.finished]
        return unfinished[:1] if room.fits() else unfinished  # new clips cannot wait for the first

    def _proceed(self, walk: Pass, before: datetime) -> range:
        position = walk.position
        try:
            with self._engine.begin() as db:
                removed = walk.step(db, before)
        except sa.exc.DBAPIError:
            walk.position = position
            raise
        self._files.remove(*removed.paths)
        return removed.changes


def _passes_for_room() -> list[Pass]:
    return [Pass("made_room", extras_only=True), Pass("made_room")]

"""One night's work: the species that have news, as far as its allowance goes."""

import logging
import shutil
from itertools import groupby, islice

import sqlalchemy as sa
from filelock import FileLock

from zwitscher.files import sweep_drafts
from zwitscher.repertoires.shelf import FOLDER, LAST_NIGHT, SUMMARY, Shelf
from zwitscher.settings import Settings
from zwitscher.storage.room import room_at
from zwitscher.store.read_only import read_only
from zwitscher.store.song_clips import SongClip, confirmed_species, song_clips
from zwitscher_audio_classifier.repertoires.study import Study

log = logging.getLogger(__name__)

CLIPS_A_NIGHT, CLIPS_A_SPECIES = 2000, 300
BYTES_A_NIGHT = 4_000_000
MOST_WEEKS = 104


def work(settings: Settings, only: str | None = None) -> None:
    """Those that have waited longest come first, so that no species is put off for ever."""
    data, clips_left, bytes_left = settings.data, CLIPS_A_NIGHT, BYTES_A_NIGHT
    with read_only(settings.database) as engine, FileLock(data / f".{FOLDER}.lock"):
        with engine.connect() as db:
            shelves = {name: Shelf.of(data, name) for name in confirmed_species(db)}
        in_use = {shelf.folder for shelf in shelves.values()}
        for shelf in Shelf.all_in(data):
            sweep_drafts(shelf.folder)
            if shelf.folder not in in_use:
                _clear(shelf)
        for name in [only] if only else sorted(shelves, key=lambda each: _done_at(shelves[each])):
            shelf, weeks = Shelf.of(data, name), _by_week(engine, name)
            study = Study(data, shelf, weeks, settings.zone)
            if not study.has_news():
                continue
            if not room_at(data).fits(BYTES_A_NIGHT):
                log.warning("The repertoires wait, as the disk is nearly full.")
                return
            clips_left -= study.run(min(clips_left, CLIPS_A_SPECIES))
            bytes_left -= shelf.written_bytes
            if clips_left <= 0 or bytes_left <= 0:
                break
        if not only:
            (data / FOLDER).mkdir(exist_ok=True)
            (data / LAST_NIGHT).touch()


def _by_week(engine: sa.Engine, scientific_name: str) -> dict[str, list[SongClip]]:
    """The latest first. A visit's clips stay together, in the week in which it began."""
    with engine.connect() as db:
        weeks = groupby(song_clips(db, scientific_name), lambda clip: f"{clip.visit_start:%G-W%V}")
        return {week: list(clips) for week, clips in islice(weeks, MOST_WEEKS)}


def _done_at(shelf: Shelf) -> float:
    return path.stat().st_mtime if (path := shelf.path(SUMMARY)).exists() else 0


def _clear(shelf: Shelf) -> None:
    """Of a species with no visit left. Types that the owner has named wait for its return."""
    if not shelf.names():
        shutil.rmtree(shelf.folder)
    for name in (SUMMARY, *shelf.weeks()):
        shelf.path(name).unlink(missing_ok=True)

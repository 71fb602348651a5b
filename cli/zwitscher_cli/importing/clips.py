"""A clip for each imported visit: found, checked for speech and stored as the station's own are."""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from unicodedata import normalize

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from zwitscher.errors import ZwitscherError
from zwitscher.files import write_whole
from zwitscher.media.suffixes import SOUND_SUFFIXES
from zwitscher.messages import Clip, Withheld
from zwitscher.sound import SAMPLE_RATE
from zwitscher.storage.room import room_at
from zwitscher.store.schema import evidence, litter, media, observations
from zwitscher.times import from_milliseconds
from zwitscher_cli.importing.excerpts import Excerpt, SoundCheck, excerpts
from zwitscher_cli.importing.planning import WITHOUT_A_CLIP
from zwitscher_cli.importing.reading import Given
from zwitscher_cli.importing.rows import SECOND
from zwitscher_cli.importing.runs import Run, event_id
from zwitscher_cli.importing.writing import Turns
from zwitscher_cli.recordings.progress import Progress
from zwitscher_cli.terminal import say
from zwitscher_fusion.grouping import QuietGrouping

# Old clips must not crowd out what the station is about to record.
SPARE_BYTES = 2_000_000_000
_STREAM = re.compile(r"RTSP_\d+-")
_PUNCTUATION = re.compile(r"[\W_]+")


class Wanted(NamedTuple):
    file: bytes
    offset: int
    event_id: str
    start: int
    end: int


class Clips:
    def __init__(self, scratch: sqlite3.Connection, given: Given) -> None:
        self._scratch, self._settings, self._folder = scratch, given.settings, given.clips
        self._cut = False
        self._outcomes: Counter[str] = Counter()
        scratch.execute(f"CREATE TABLE wanted ({', '.join(Wanted._fields)})")

    def want(self, runs: Iterable[Run], *, cut: bool) -> None:
        """The best of its rows whose file is there: the peers purge old clips."""
        self._cut = cut
        for run in runs:
            for row in sorted(run.rows, key=lambda row: -row.confidence):
                if file := row.clip and self._find(row.clip):
                    key = event_id(row.start, run.key)
                    wanted = Wanted(file, row.clip_offset, key, row.start, row.end)
                    self._scratch.execute("INSERT INTO wanted VALUES (?, ?, ?, ?, ?)", wanted)
                    self._outcomes["found"] += 1
                    break
            else:
                self._outcomes["not in the folder"] += 1

    def summary(self) -> str:
        if not self._settings.keep_audio:
            return "Clips: none, as the setting keep_audio is off"
        outcomes = [f"{number:,} {what}" for what, number in self._outcomes.most_common()]
        return f"Clips: {', '.join(outcomes) or 'none to add'}"

    def fetch(self, turns: Turns, *, show_progress: bool) -> None:
        if self._settings.keep_audio and (found := self._outcomes.pop("found", 0)):
            with Progress(1, show=show_progress) as progress:
                for done, outcome in enumerate(self._fetched(turns), 1):
                    self._outcomes[outcome] += 1
                    progress.advance("clips", done, found)
            self._scratch.execute("DELETE FROM wanted")

    @cached_property
    def _check(self) -> SoundCheck:
        return SoundCheck(self._settings)

    def _fetched(self, turns: Turns) -> Iterator[str]:
        db, settings = turns.db, self._settings
        order = "file, offset" if self._cut else "rowid DESC"  # the newest first
        rows = self._scratch.execute(f"SELECT * FROM wanted ORDER BY {order}")
        for file, of_file in groupby(map(Wanted._make, rows), key=lambda each: each.file):
            path, waiting = Path(os.fsdecode(file)), [each for each in of_file if _lacks(db, each)]
            room = room_at(settings.data / "media")
            if room.free < SPARE_BYTES + room.wanted_beside(settings.database):
                yield from ["left for when the disk has more room"] * len(waiting)
                continue
            windows, check = [(each.offset, each.end - each.start) for each in waiting], self._check
            try:
                for excerpt in excerpts(path, windows, whole=not self._cut):
                    yield self._store(turns, waiting.pop(0), excerpt, *check(excerpt.samples))
            except (ZwitscherError, ValueError) as error:
                say(f"{path}: {error}")
                yield from ["unreadable"] * len(waiting)

    def _store(
        self,
        turns: Turns,
        wanted: Wanted,
        excerpt: Excerpt,
        sound: bytes,
        withheld: Withheld | None,
    ) -> str:
        begins = wanted.start - excerpt.lead
        start = from_milliseconds(begins)
        end = from_milliseconds(begins + len(excerpt.samples) * SECOND // SAMPLE_RATE)
        path = f"media/{start:%Y/%m/%d}/{wanted.event_id}{Clip.suffix}" if sound else None
        row, db = {"start": start, "end": end, "path": path, "withheld": withheld}, turns.db
        if path:
            with db.begin():  # so that a kill leaves no file behind
                db.execute(insert(litter).on_conflict_do_nothing(), {"path": path})
        with turns.take(pause=False):
            grouping = QuietGrouping(db)
            owners = grouping.owners(wanted.event_id)  # none, if it was deleted meanwhile
            if path and owners:  # within the transaction, which keeps the station's sweeper out
                write_whole(self._settings.data / path, sound)
            for owner in owners:
                statement = insert(media).values(event_id=wanted.event_id, kind="clip", **row)
                db.execute(statement.on_conflict_do_update(set_=row))
                grouping.note_media(owner["id"])
        return {None: "stored", "speech": "withheld for speech"}.get(withheld, "not checked")

    @cached_property
    def _files(self) -> sqlite3.Connection:
        assert self._folder
        self._scratch.execute("CREATE TABLE files (name PRIMARY KEY, path) WITHOUT ROWID")
        self._scratch.executemany(
            "INSERT OR IGNORE INTO files VALUES (?, ?)", _listing(self._folder)
        )
        return self._scratch

    def _find(self, name: str) -> bytes | None:
        """A name from the source is only ever compared with those in the folder."""
        if self._cut:
            return os.fsencode(name)
        found = self._files.execute("SELECT path FROM files WHERE name = ?", [_spelling(name)])
        return next((path for (path,) in found), None)


def _lacks(db: sa.Connection, wanted: Wanted) -> bool:
    query = sa.select(observations.c.clip).join_from(evidence, observations)
    with db.begin():
        states = db.scalars(query.where(evidence.c.event_id == wanted.event_id)).all()
    return any(state in WITHOUT_A_CLIP for state in states)


def _listing(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Links are not followed."""
    for parent, _, names in os.walk(folder):
        for name in names:
            path = Path(parent, name)
            is_sound = path.suffix.lower() in SOUND_SUFFIXES and not name.startswith(".")
            if is_sound and not path.is_symlink():
                yield _spelling(name), os.fsencode(path)


def _spelling(name: str) -> str:
    """The same after a copy that replaced colons and spaces, or a conversion to another format."""
    stem = _STREAM.sub("", PureWindowsPath(name).stem)
    return _PUNCTUATION.sub("", normalize("NFC", stem)).casefold()

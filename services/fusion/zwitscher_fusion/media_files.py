"""The files of clips and photos. No row names a missing one, and none outlives its rows for long.

A file is written before its row, and removed after it. In between, its path is in `litter`.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from zwitscher.files import force_to_disk, sweep_drafts, write_whole
from zwitscher.media.stored import remove_stored
from zwitscher.storage.reading import log_of
from zwitscher.storage.room import room_at
from zwitscher.store.schema import discoveries, litter, media

SWEPT_AT_ONCE = 500


class MediaFiles:
    """Safe from any thread."""

    def __init__(self, engine: sa.Engine, database: Path) -> None:
        self._engine = engine
        self._database = database
        self._data = database.parent
        self._lock = threading.Lock()
        self.failure: str | None = None
        """Why the latest file could not be written, although there was room."""

    @contextmanager
    def adding(self, path: str, content: bytes) -> Iterator[str | None]:
        """The block writes the row. It is given the path, or None if the file is not stored."""
        with self._lock:
            yield path if content and self._write(path, content) else None

    def remove(self, *paths: str) -> None:
        """Those that no row names any more."""
        if not paths:
            return
        force_to_disk(log_of(self._database))  # or a power cut might bring their rows back
        for path in paths:
            remove_stored(self._data, path)

    def sweep(self) -> bool:
        """Remove what a kill has left behind. Returns whether there is more to look at."""
        named = (sa.exists().where(table.c.path == litter.c.path) for table in (media, discoveries))
        query = sa.select(litter.c.path, sa.or_(*named)).limit(SWEPT_AT_ONCE)
        with self._lock, self._engine.begin() as db:
            found = dict(db.execute(query).all())
            self.remove(*(path for path, needed in found.items() if not needed))
            for folder in {(self._data / path).parent for path in found}:
                sweep_drafts(folder, older_than=0)
            db.execute(litter.delete().where(litter.c.path.in_(found)))
        return len(found) == SWEPT_AT_ONCE

    def _write(self, path: str, content: bytes) -> bool:
        if not room_at(self._data / path).fits(len(content)):
            return False
        with self._engine.begin() as db:
            db.execute(insert(litter).on_conflict_do_nothing(), {"path": path})
        try:
            write_whole(self._data / path, content)
        except OSError as error:
            self.failure = error.strerror
            return False
        self.failure = None
        return True

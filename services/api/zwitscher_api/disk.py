"""How full the disk is, and how much of that is the station's."""

import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from zwitscher.files import size_of
from zwitscher.settings import Settings
from zwitscher.storage.reading import log_of

MEASURE_SECONDS = 60.0


class Disk(BaseModel):
    free_bytes: int
    total_bytes: int
    database_bytes: int
    media_bytes: int | None = Field(description="Up to a minute old; null until it is counted.")


class DiskGauge:
    """Media is counted in the background, and a day's folder again only when it has changed."""

    def __init__(self, settings: Settings) -> None:
        self._data, self._database = settings.data, settings.database
        self._days: dict[Path, tuple[int, int]] = {}
        self._media_bytes: int | None = None
        self._due = 0.0

    def __call__(self) -> Disk | None:
        if time.monotonic() >= self._due:
            self._due = float("inf")
            threading.Thread(target=self._count_media, daemon=True).start()
        try:
            usage = shutil.disk_usage(self._data)
        except OSError:
            return None
        return Disk(
            free_bytes=usage.free,
            total_bytes=usage.total,
            database_bytes=size_of(self._database) + size_of(log_of(self._database)),
            media_bytes=self._media_bytes,
        )

    def _count_media(self) -> None:
        days = {}
        for folder in self._data.glob("media/*/*/*"):
            with suppress(OSError):  # it was deleted meanwhile
                changed, known = folder.stat().st_mtime_ns, self._days.get(folder)
                if known is None or known[0] != changed:
                    known = changed, sum(map(size_of, folder.iterdir()))
                days[folder] = known
        self._days, self._media_bytes = days, sum(size for _, size in days.values())
        self._due = time.monotonic() + MEASURE_SECONDS

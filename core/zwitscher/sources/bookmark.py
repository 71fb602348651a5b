"""When a file began to play, so that a restarted capture does not play it a second time."""

import shutil
from contextlib import suppress
from pathlib import Path

from zwitscher.clock import read_clock
from zwitscher.files import write_whole
from zwitscher.messages import content_id
from zwitscher.sources.addresses import Source

FOLDER = "spool/bookmarks"


class Bookmark:
    def __init__(self, data: Path, medium: str, source: Source) -> None:
        name = content_id(read_clock().boot, medium, source.name, source.address)
        self._path = data / FOLDER / name

    def read(self) -> float | None:
        """On the monotonic clock."""
        with suppress(OSError, ValueError):
            return float(self._path.read_text())
        return None

    def began(self, now: float) -> float:
        """If it has not begun before, it does now."""
        if earlier := self.read():
            return earlier
        with suppress(OSError):
            write_whole(self._path, repr(now).encode(), durable=False)
        return now

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def rewind(data: Path) -> None:
    """A new start of the whole station plays its files from their beginnings."""
    shutil.rmtree(data / FOLDER, ignore_errors=True)

"""Reading another program's SQLite database, even while it runs, without touching it."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from zwitscher.errors import ZwitscherError

MARK = b"SQLite format 3\0"
ATTEMPTS = 3


@contextmanager
def snapshot(path: Path, scratch: Path) -> Iterator[sqlite3.Connection]:
    """Of a copy. Even a reader would lock the original, and leave files beside one in WAL mode."""
    copy = scratch / "source.db"
    if not any(_copied(path.resolve(), copy) for _ in range(ATTEMPTS)):
        raise ZwitscherError(
            f"{path} changes faster than it can be copied. Stop its program first."
        )
    with closing(sqlite3.connect(copy)) as db:
        db.text_factory = lambda text: text.decode(errors="replace")
        yield db


def columns_of(db: sqlite3.Connection, table: str) -> set[str]:
    """In lower case. Empty if there is no such table."""
    return {name for (name,) in db.execute("SELECT lower(name) FROM pragma_table_info(?)", [table])}


def _copied(path: Path, copy: Path) -> bool:
    """A log may grow meanwhile, since SQLite reads it only as far as it is whole."""
    before = path.stat()
    shutil.copyfile(path, copy)
    for ending in ("-wal", "-journal"):
        Path(f"{copy}{ending}").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")
    after = path.stat()
    return (before.st_mtime_ns, before.st_size) == (after.st_mtime_ns, after.st_size)

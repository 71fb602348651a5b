"""Looking into a database without changing it, and telling whether it is damaged."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.storage.room import DiskError, disk_state, is_read_only, room_at, sqlite_code

# Whoever meets damage leaves this file, and fusion looks into it.
SUSPICION = ".suspect"
SHARED_MEMORY_BYTES = 65_536


class DamagedError(ZwitscherError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged: {cause}. The station mends it when it runs.")
        self.cause = str(cause)


def is_damage(error: BaseException) -> bool:
    return sqlite_code(error) in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


def suspect(database: Path) -> None:
    with suppress(OSError):  # nothing can be mended on such a disk anyway
        database.with_name(SUSPICION).touch()


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-wal")


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """The database as it is at the first read, whatever is written meanwhile."""
    # Even a reader makes two files beside it, unless it is told that nobody writes.
    stuck = is_read_only(path) or room_at(path).free < SHARED_MEMORY_BYTES
    mode = "immutable=1" if stuck and not log_of(path).exists() else "mode=ro"
    try:
        address = f"{path.absolute().as_uri()}?{mode}"
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as db:
            db.text_factory = lambda text: text.decode(errors="replace")
            db.execute("BEGIN")
            yield db
    except UnicodeDecodeError:  # SQLite's complaint quotes the garbled schema
        raise DamagedError(path, "its schema is garbled") from None
    except sqlite3.DatabaseError as error:
        if is_damage(error) or str(error) == "unsupported file format":
            raise DamagedError(path, error) from None
        if state := disk_state(error, path.parent):
            raise DiskError(path.parent, state) from None
        raise ZwitscherError(f"Cannot read {path}: {error}.") from None


def check(path: Path, *, thorough: bool = False) -> None:
    """Read all of it, and raise if it is damaged. A thorough check also compares the indexes."""
    with snapshot(path) as db:
        (verdict,) = db.execute(
            f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)"
        ).fetchone()
    if verdict != "ok":
        raise DamagedError(path, verdict.splitlines()[-1])


def revision_in(db: sqlite3.Connection) -> str:
    (revision,) = db.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    if not (isinstance(revision, str) and revision.isprintable() and revision.isascii()):
        garbled = sqlite3.DatabaseError("its revision is garbled")
        garbled.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise garbled
    return revision


def sequence_in(db: sqlite3.Connection) -> int:
    return max(db.execute("SELECT max(sequence) FROM observations").fetchone()[0] or 0, 0)


def import_stamp_in(db: sqlite3.Connection) -> int:
    """An import takes no change numbers. It changes this instead, with `bulk.stamp`."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def columns_in(db: sqlite3.Connection, table: str) -> list[str]:
    """Without the computed ones."""
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])]


def quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)

"""Opening the database: WAL, real transactions, and the schema of this release."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.pool import ConnectionPoolEntry

from zwitscher.errors import ZwitscherError
from zwitscher.files import size_of
from zwitscher.storage.backups import back_up, backups_of
from zwitscher.storage.reading import DamagedError, check, is_damage, revision_in, snapshot, suspect
from zwitscher.store.schema import REVISION

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = Path(__file__).parent / "migrations"
# An event changes a dozen pages, and each goes to the SD card whole.
PAGE_BYTES = 1024
# A mended database that has yet to take the damaged one's place.
MENDED = ".mended"
# Beside any of these, a file that is no database at all was once ours.
SIGNS_OF_A_STATION = ("backups", "media", "spool")


def open_database(path: Path, *, writer: bool) -> sa.Engine:
    """Create or migrate the database if need be."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if revision_of(path) != REVISION:
        with FileLock(path.with_name(".schema.lock")):
            if (revision := revision_of(path)) not in (None, REVISION):
                refuse_newer(str(revision), path)
                back_up(path)
            upgrade(path, REVISION)
    return _engine(path, writer=writer)


def check_database(path: Path) -> None:
    """Read all of it, change none of it, and raise if it is damaged."""
    if revision := revision_of(path):
        refuse_newer(revision, path)
        check(path)


def revision_of(path: Path) -> str | None:
    """Read without Alembic, which a station that is up to date need not hold in memory."""
    if path.with_name(MENDED).exists():
        raise DamagedError(path, "its mending is not finished")
    if not size_of(path):
        if backups_of(path):
            raise DamagedError(path, "the file is empty or gone")
        return None
    try:
        with snapshot(path) as db:
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            revision = revision_in(db) if "alembic_version" in tables else None
        if tables and revision != REVISION:
            check(path)  # damage may look like another release, or another program
    except DamagedError as damage:
        if any(path.with_name(sign).exists() for sign in SIGNS_OF_A_STATION):
            raise
        raise ZwitscherError(
            f"Cannot open {path}: {damage.cause}. It was left untouched."
        ) from None
    if tables and not revision:
        raise ZwitscherError(f"{path} is not a Zwitscher database. It was left untouched.")
    return revision


def refuse_newer(revision: str, path: Path) -> None:
    if revision == REVISION:
        return
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory.from_config(_alembic()).walk_revisions()
    if revision not in {script.revision for script in scripts}:
        raise ZwitscherError(
            f"{path} was written by a newer Zwitscher. It was left untouched; upgrade to open it."
        )


def upgrade(path: Path, revision: str) -> None:
    from alembic import command

    if not size_of(path):
        with closing(sqlite3.connect(path)) as db:  # a reader could not undo a journal's remains
            db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
            db.executescript("PRAGMA journal_mode = OFF; PRAGMA journal_mode = WAL")
    config, engine = _alembic(), _engine(path, writer=True)
    try:
        with engine.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, revision)
    finally:
        engine.dispose()


def _alembic() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def _engine(path: Path, *, writer: bool) -> sa.Engine:
    address = f"{path.absolute().as_uri()}?mode=rw"  # never an empty file in place of a lost one
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        creator=lambda: sqlite3.connect(address, uri=True, check_same_thread=False),
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, entry: ConnectionPoolEntry) -> None:
        entry.info["file"] = identity_of(path)
        # Python's driver would begin transactions late, and not at all for schema changes.
        connection.isolation_level = None
        connection.execute("PRAGMA wal_autocheckpoint = 4000")
        connection.execute("PRAGMA journal_mode = WAL")
        # Survives any crash; a power cut can undo the last commits but not damage the file.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA query_only = {not writer}")

    @sa.event.listens_for(engine, "checkout")
    def follow_a_new_file(_connection: object, entry: ConnectionPoolEntry, _: object) -> None:
        if entry.info["file"] != identity_of(path):
            if not path.exists():
                suspect(path)
            raise sa.exc.DisconnectionError

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writer else "BEGIN")

    @sa.event.listens_for(engine, "handle_error")
    def report_damage(context: sa.engine.ExceptionContext) -> None:
        if is_damage(context.original_exception):
            suspect(path)

    return engine


def identity_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None

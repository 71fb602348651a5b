"""Opening the database: WAL, real transactions, and the schema of this release."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from zwitscher.errors import ZwitscherError
from zwitscher.store.schema import REVISION

MIGRATIONS = Path(__file__).parent / "migrations"


def open_database(path: Path, *, writer: bool) -> sa.Engine:
    """Create or migrate the database if need be."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_name(".schema.lock")):
        if (revision := _revision(path)) != REVISION:
            _migrate(path, revision)
    return _engine(path, writer=writer)


def check_database(path: Path) -> None:
    """Read all of it, change none of it, and raise if it is damaged."""
    _revision(path)
    with closing(sqlite3.connect(path)) as connection:
        try:
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.DatabaseError as error:
            verdict = str(error)
    if verdict != "ok":
        raise ZwitscherError(f"{path} is damaged: {verdict}. Move it away to start a new one.")


def _engine(path: Path, *, writer: bool) -> sa.Engine:
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)))

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # Python's driver would begin transactions late, and not at all for schema changes.
        connection.isolation_level = None
        # An event changes a dozen pages, and each goes to the SD card whole.
        connection.execute("PRAGMA page_size = 1024")
        connection.execute("PRAGMA wal_autocheckpoint = 4000")
        connection.execute("PRAGMA journal_mode = WAL")
        # Survives any crash; a power cut can undo the last commits but not damage the file.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA query_only = {not writer}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writer else "BEGIN")

    return engine


def _revision(path: Path) -> str | None:
    """Read without Alembic, which a station that is up to date need not hold in memory."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            if not tables:
                return None
            if "alembic_version" not in tables:
                raise ZwitscherError(f"{path} is not a Zwitscher database. It was left untouched.")
            return str(connection.execute("SELECT version_num FROM alembic_version").fetchone()[0])
    except sqlite3.DatabaseError as error:
        raise ZwitscherError(f"Cannot open {path}: {error}. It was left untouched.") from None


def _migrate(path: Path, revision: str | None) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if revision is not None and revision not in known:
        raise ZwitscherError(
            f"{path} was written by a newer Zwitscher. It was left untouched; upgrade to open it."
        )
    engine = _engine(path, writer=True)
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    engine.dispose()

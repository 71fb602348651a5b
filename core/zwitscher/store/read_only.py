"""Opening a station's database without making, migrating or changing it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from zwitscher.errors import ZwitscherError
from zwitscher.store.schema import REVISION


@contextmanager
def read_only(path: Path) -> Iterator[sa.Engine]:
    """Damage that shows later, while the engine is in use, is reported in the same words."""
    if not path.is_file():
        raise ZwitscherError(f"No station has run on {path.parent}. Name its folder with --data.")
    # On a write-protected card SQLite cannot make its log, and must be told that it needs none.
    at_rest = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    address = f"{path.absolute().as_uri()}?mode=ro&immutable={at_rest:d}"
    engine = sa.create_engine("sqlite://", creator=lambda: sqlite3.connect(address, uri=True))
    try:
        _check_revision(engine, path)
        yield engine
    except (sa.exc.DatabaseError, sqlite3.DatabaseError) as error:
        raise ZwitscherError(f"Cannot read {path}: {getattr(error, 'orig', error)}.") from None
    finally:
        engine.dispose()


def _check_revision(engine: sa.Engine, path: Path) -> None:
    if not sa.inspect(engine).has_table("alembic_version"):
        raise ZwitscherError(f"{path} is not a Zwitscher database.")
    with engine.connect() as db:
        if db.scalar(sa.text("SELECT version_num FROM alembic_version")) != REVISION:
            raise ZwitscherError(
                f"{path} is from another release of Zwitscher. Run the newer of the two on it once."
            )

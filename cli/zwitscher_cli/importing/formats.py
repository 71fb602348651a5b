"""Telling a source's format from its content, whatever its name."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.files import size_of
from zwitscher.storage.reading import log_of
from zwitscher.tables import LongText, NoHeaderError, read_head
from zwitscher_cli.importing import analyzer, birdnet_go, birdnet_pi, exports
from zwitscher_cli.importing.reading import Given
from zwitscher_cli.importing.room import need_room
from zwitscher_cli.importing.rows import Source
from zwitscher_cli.importing.snapshot import MARK, snapshot


@contextmanager
def open_source(path: Path, given: Given, scratch: Path) -> Iterator[Source]:
    if path.is_dir():
        yield analyzer.from_folder(path, given)
    elif path.exists() and not path.is_file():
        raise ZwitscherError(f"{path} is not a plain file. Save its content in one.")
    elif read_head(path, len(MARK)) == MARK:
        need_room(given.settings.database, scratch=size_of(path) + size_of(log_of(path)))
        try:
            with snapshot(path, scratch) as db:
                yield _from_database(path, db, given)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise ZwitscherError(f"Cannot read {path}: {error}. Nothing was imported.") from None
    else:
        yield _from_text(LongText(path), given)


def _from_database(path: Path, db: sqlite3.Connection, given: Given) -> Source:
    if source := birdnet_pi.from_database(db, given) or birdnet_go.from_database(db, given):
        return source
    raise ZwitscherError(
        f"{path} has neither BirdNET-Pi's nor BirdNET-Go's tables. If a file {path.name}-wal lay "
        "beside the original, copy that too."
    )


def _from_text(text: LongText, given: Given) -> Source:
    lacks = []
    for reader in (exports, birdnet_pi, analyzer):
        try:
            source: Source = reader.from_text(text, given)
            return source
        except NoHeaderError as error:
            lacks.append(f"\n  as {reader.PROGRAM}'s, it{str(error).removeprefix(str(text.path))}")
    raise ZwitscherError(f"{text.path} is no table that can be imported:{''.join(lacks)}")

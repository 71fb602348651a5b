"""BirdNET-Go's two schemas, with their reviews, comments and locks."""

import sqlite3
from contextlib import suppress
from datetime import date, datetime

from zwitscher.times import EPOCH, MILLISECOND
from zwitscher_cli.importing.cells import Dates, score, shown, since_midnight
from zwitscher_cli.importing.reading import Given, as_name, parsed
from zwitscher_cli.importing.rows import DAY, HOUR, SECOND, WINDOW, Row, SkipError, Source, Traits
from zwitscher_cli.importing.snapshot import columns_of

PROGRAM = "BirdNET-Go"
SOURCE = "birdnet-go"
VERDICTS = {"correct": "confirmed", "false_positive": "rejected"}
CLIP_LEAD = 3 * SECOND


def from_database(db: sqlite3.Connection, given: Given) -> Source | None:
    if columns_of(db, "detections") >= {"detected_at", "label_id", "confidence"}:
        return _current(db, given)
    if columns_of(db, "notes") >= {"date", "time", "scientific_name", "confidence"}:
        return _legacy(db, given)
    return None


def _current(db: sqlite3.Connection, given: Given) -> Source:
    # Never the source's address, which may hold a password.
    sources = _lookup(db, "audio_sources", "display_name", "node_name")
    sources = {key: (as_name(_plain_name(*names), SOURCE),) for key, names in sources.items()}
    models = _lookup(db, "ai_models", "name", "version")
    models = {key: (" ".join(map(str, filter(None, names))),) for key, names in models.items()}
    labels = _lookup(db, "labels", "scientific_name")

    def parse(
        place: str, seconds: int, label: int, model: int, source: int, written: float, *marks: str
    ) -> Row:
        if not isinstance(seconds, int):
            raise SkipError(f"the time {shown(seconds)} is no number of seconds")
        (name,), (heard_by,) = labels.get(label, [""]), sources.get(source, [SOURCE])
        traits = given.traits(name, "", heard_by, models.get(model, [""])[0] or "BirdNET")
        return _row(seconds * SECOND, traits, score(written), place, *marks)

    wanted = "detected_at", "label_id", "model_id", "source_id", "confidence"
    return Source(PROGRAM, parsed(_records(db, "detection", *wanted), parse))


def _legacy(db: sqlite3.Connection, given: Given) -> Source:
    dates = Dates(given.date_order)

    def parse(
        place: str,
        written_date: str,
        written_time: str,
        began: str,
        scientific: str,
        common: str,
        written: float,
        *marks: str,
    ) -> Row:
        day, clock = dates.read(written_date), since_midnight(written_time)
        start = _with_offset_of(began, day, clock) or given.clock.of_row(day, clock)
        traits = given.traits(scientific, common, SOURCE, "BirdNET")
        return _row(start, traits, score(written), place, *marks)

    wanted = "date", "time", "begin_time", "scientific_name", "common_name", "confidence"
    return Source(PROGRAM, parsed(_records(db, "note", *wanted), parse))


def _row(start: int, traits: Traits, confidence: float, place: str, *marks: str) -> Row:
    clip, review, locked, comments = marks
    window = start, start + WINDOW, traits, confidence, confidence, place
    verdict, note = VERDICTS.get(review, ""), str(comments or "").strip()
    return Row(*window, str(clip or ""), CLIP_LEAD, verdict, int(bool(locked)), note)


def _with_offset_of(began: str, day: date, clock: int) -> int | None:
    """The date and time are what the newer schema keeps, so both give the same moment.

    They have no zone. The capture's beginning, shortly before, has an offset if it is set at all.
    """
    with suppress(TypeError, ValueError):
        beginning = datetime.fromisoformat(began)
        if (offset := beginning.utcoffset()) is not None:
            local = (day - EPOCH.date()).days * DAY + clock
            start = local - offset // MILLISECOND
            # An hour lies between them if the clocks changed in those seconds.
            if abs(hours := round((start - (beginning - EPOCH) // MILLISECOND) / HOUR)) <= 1:
                return start - hours * HOUR
    return None


def _records(db: sqlite3.Connection, kind: str, *wanted: str) -> sqlite3.Cursor:
    """Each with its place first and its marks last. Older releases lack some tables and columns."""
    chosen = ["'id ' || own.rowid", *_or_null(db, f"{kind}s", *wanted, "clip_name")]
    joins = []
    for table, value in (
        ("reviews", "max(verified)"),
        ("locks", "count(*)"),
        ("comments", "group_concat(entry, char(10))"),
    ):
        if columns_of(db, f"{kind}_{table}"):
            marks = f"SELECT {kind}_id AS of, {value} AS mark FROM {kind}_{table} GROUP BY 1"
            joins.append(f"LEFT JOIN ({marks}) AS {table} ON {table}.of = own.rowid")
        chosen.append(f"{table}.mark" if columns_of(db, f"{kind}_{table}") else "NULL")
    return db.execute(
        f"SELECT {', '.join(chosen)} FROM {kind}s AS own {' '.join(joins)} ORDER BY own.rowid"
    )


def _lookup(db: sqlite3.Connection, table: str, *wanted: str) -> dict[int, tuple[str, ...]]:
    if not columns_of(db, table):
        return {}
    rows = db.execute(f"SELECT id, {', '.join(_or_null(db, table, *wanted))} FROM {table}")
    return {row[0]: row[1:] for row in rows}


def _or_null(db: sqlite3.Connection, table: str, *wanted: str) -> list[str]:
    there = columns_of(db, table)
    return [column if column in there else "NULL" for column in wanted]


def _plain_name(*names: str) -> str:
    """A source that was given no name is shown by its address."""
    return next((name for name in names if name and not set(str(name)) & set("@/")), "")

"""Histories that are spelt out row by row, and their exports read back."""

import csv
import io
import sqlite3
from contextlib import closing
from datetime import datetime

from zwitscher.export import start_export
from zwitscher.export.job import Job
from zwitscher.export.options import Options
from zwitscher.store.database import open_database
from zwitscher.store.history import History
from zwitscher.store.read_only import read_only
from zwitscher.times import to_milliseconds
from zwitscher_api.filters import Selection

STATIONS = [
    ("garden", 52.51631, 13.37773, "Europe/Berlin"),
    ("Maple-Street-12", 42.47991, -76.45112, "America/New_York"),
    ("nowhere", None, None, None),
]
USUAL = {
    "station": "garden",
    "confidence": 0.9,
    "modality": "heard",
    "status": "confirmed",
    "closed": True,
    "range_check": "expected",
    "model": "BirdNET v2.4",
    "evidence_count": 1,
    "grounds": "clear_sound",
    "was_confirmed": True,
    "verdict": None,
    "starred": False,
    "note": None,
    "imported_from": None,
    "clip": None,
}
GERMAN = {"Parus major": "Kohlmeise", "Chloris chloris": "Grünfink"}


def visit(start="2026-05-04T04:00Z", label="Parus major_Great Tit", **fields):
    scientific, _, common = label.partition("_")
    start = start if isinstance(start, int) else to_milliseconds(datetime.fromisoformat(start))
    names = {"scientific_name": scientific, "common_name": common or scientific}
    return USUAL | names | {"start": start, "end": start + 3000} | fields


def store(settings, visits):
    """Returns their ids."""
    open_database(settings.database, writer=True).dispose()
    with closing(sqlite3.connect(settings.database)) as db, db:
        db.executemany("INSERT OR IGNORE INTO stations VALUES (?, ?, ?, ?)", STATIONS)
        (before,) = db.execute("SELECT count(*) FROM observations").fetchone()
        rows = [
            {"id": f"{n:020x}", "sequence": n} | row for n, row in enumerate(visits, before + 1)
        ]
        for row in rows:
            places = ", ".join(f":{name}" for name in row)
            db.execute(f"INSERT INTO observations ({', '.join(row)}) VALUES ({places})", row)
    return [row["id"] for row in rows]


def job_on(engine, settings, format, **wanted):
    options = {name: wanted.pop(name) for name in Options.model_fields if name in wanted}
    history = History(engine, lambda: GERMAN)
    return Job(history, settings, Selection(**wanted).search, Options(format=format, **options))


def exported(settings, format="csv", **wanted):
    with read_only(settings.database) as engine:
        return b"".join(start_export(job_on(engine, settings, format, **wanted)))


def table(content, **dialect):
    return list(csv.DictReader(io.StringIO(content.decode(), newline=""), strict=True, **dialect))

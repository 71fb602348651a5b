"""Fusion's ledger on a real database."""

import sqlite3
from contextlib import closing

from zwitscher.messages import Clip
from zwitscher.settings import load_settings
from zwitscher.store.database import open_database
from zwitscher.store.history import History
from zwitscher.times import from_milliseconds
from zwitscher_fusion.ledger import Ledger


def open_ledger(folder):
    settings = load_settings(data=folder)
    engine = open_database(settings.database, writer=True)
    ledger = Ledger(engine)
    ledger.register(settings)
    return ledger, History(engine, dict)


def clip_of(event, withheld=None):
    where = event.model_dump(include={"station", "source", "time", "end"})
    return Clip(**where, event=event, withheld=withheld, media=b"" if withheld else b"OggS")


def record(books, *events):
    """The observations that this changed."""
    ledger, history = books
    before = history.latest_sequence()
    for each in events:
        ledger.record_event(each)
    return history.changes(before, 100)


def rows(folder, query, *values):
    with closing(sqlite3.connect(folder / "zwitscher.db")) as connection:
        return connection.execute(query, values).fetchall()


def timeline(folder, source):
    """The start, end and fate of each of its spans, in order."""
    query = """
        SELECT start, end, 'analysed' FROM efforts WHERE source = ?1
        UNION ALL SELECT start, end, reason FROM gaps WHERE source = ?1 ORDER BY 1
    """
    return [
        (from_milliseconds(start), from_milliseconds(end), fate)
        for start, end, fate in rows(folder, query, source)
    ]

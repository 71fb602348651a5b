"""The owner's edits through the real ledger."""

import sqlite3
from contextlib import closing

from zwitscher.messages import Deletion, Edit

FROM_THE_API = {"station": "garden", "source": "api"}


def edit(books, observation, **changes):
    ledger, history = books
    command = Edit(**FROM_THE_API, observation_id=observation.id, **changes)
    return history.get(ledger.record_edit(command))


def delete(books, observation):
    """The paths of the files to remove."""
    return books[0].record_deletion(Deletion(**FROM_THE_API, observation_id=observation.id))


def rows_of(data, table):
    with closing(sqlite3.connect(data / "zwitscher.db")) as connection:
        return connection.execute(f"SELECT * FROM {table}").fetchall()

"""Writing discoveries. They have a table and a folder of their own, and no count looks there."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from zwitscher.errors import ZwitscherError
from zwitscher.files import write_whole
from zwitscher.media.stored import remove_stored
from zwitscher.messages.uploads import (
    EXHIBITS,
    ChangeDiscovery,
    DiscoveryDone,
    Entry,
    FindingsWanted,
    ForgetDiscovery,
    KeepDiscovery,
)
from zwitscher.requests import Answerer
from zwitscher.store.schema import discoveries
from zwitscher_fusion.findings import findings

FOLDER = "discoveries"


class DiscoveryBook:
    """Its commands run on the answering thread, one at a time."""

    def __init__(self, engine: sa.Engine, data: Path, has_room: Callable[[], bool]) -> None:
        self._engine = engine
        self._data = data
        self._has_room = has_room

    def serve(self, answerer: Answerer) -> None:
        answerer.serve(FindingsWanted, findings)
        answerer.serve(KeepDiscovery, self.keep)
        answerer.serve(ChangeDiscovery, self.change)
        answerer.serve(ForgetDiscovery, self.forget)

    def keep(self, command: KeepDiscovery) -> DiscoveryDone:
        with self._engine.begin() as db:
            known = db.scalar(sa.select(discoveries.c.id).filter_by(id=command.discovery_id))
        if not known:
            row = command.model_dump(include={"time", "modality", "model"})
            row |= {"id": command.discovery_id, **_columns(command.entry), **self._store(command)}
            with self._engine.begin() as db:
                db.execute(discoveries.insert(), row)
        return DiscoveryDone(**command.return_address())

    def change(self, command: ChangeDiscovery) -> DiscoveryDone:
        update = discoveries.update().filter_by(id=command.discovery_id)
        with self._engine.begin() as db:
            if not db.execute(update, _columns(command.entry)).rowcount:
                raise ZwitscherError("The discovery was deleted meanwhile.")
        return DiscoveryDone(**command.return_address())

    def forget(self, command: ForgetDiscovery) -> DiscoveryDone:
        delete = discoveries.delete().filter_by(id=command.discovery_id)
        with self._engine.begin() as db:
            path = db.scalar(delete.returning(discoveries.c.path))
        if path:
            remove_stored(self._data, path)
        return DiscoveryDone(**command.return_address())

    def _store(self, command: KeepDiscovery) -> dict[str, str | None]:
        """The file first: a row must never name a file that is not there."""
        if command.withheld or not self._has_room():
            return {"path": None, "withheld": command.withheld or "disk_full"}
        path = f"{FOLDER}/{command.discovery_id}{EXHIBITS[command.modality].suffix}"
        write_whole(self._data / path, command.media)
        return {"path": path, "withheld": None}


def _columns(entry: Entry) -> dict[str, Any]:
    location = entry.location.model_dump() if entry.location else {"lat": None, "lon": None}
    own = entry.model_dump(include={"confidence", "place", "note"})
    return own | entry.species._asdict() | location

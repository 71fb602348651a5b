"""Writing discoveries. They have a table and a folder of their own, and no count looks there."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from zwitscher.errors import ZwitscherError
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
from zwitscher_fusion.media_files import MediaFiles

FOLDER = "discoveries"


class DiscoveryBook:
    """Its commands run on the answering thread, one at a time."""

    def __init__(self, engine: sa.Engine, files: MediaFiles) -> None:
        self._engine = engine
        self._files = files

    def serve(self, answerer: Answerer, guarded: Callable[[Any], Any]) -> None:
        answerer.serve(FindingsWanted, findings)
        answerer.serve(KeepDiscovery, guarded(self.keep))
        answerer.serve(ChangeDiscovery, guarded(self.change))
        answerer.serve(ForgetDiscovery, guarded(self.forget))

    def keep(self, command: KeepDiscovery) -> DiscoveryDone:
        with self._engine.begin() as db:
            known = db.scalar(sa.select(discoveries.c.id).filter_by(id=command.discovery_id))
        if not known:
            row = command.model_dump(include={"time", "modality", "model"})
            row |= {"id": command.discovery_id, **_columns(command.entry)}
            path = f"{FOLDER}/{command.discovery_id}{EXHIBITS[command.modality].suffix}"
            content = b"" if command.withheld else command.media
            with self._files.adding(path, content) as stored, self._engine.begin() as db:
                withheld = None if stored else command.withheld or "disk_full"
                db.execute(discoveries.insert(), row | {"path": stored, "withheld": withheld})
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
            self._files.remove(path)
        return DiscoveryDone(**command.return_address())


def _columns(entry: Entry) -> dict[str, Any]:
    location = entry.location.model_dump() if entry.location else {"lat": None, "lon": None}
    own = entry.model_dump(include={"confidence", "place", "note"})
    return own | entry.species._asdict() | location

"""Reading discoveries back: what the owner found on walks, apart from the station's counts."""

from collections.abc import Callable, Mapping
from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field

from zwitscher.messages import Sense, Withheld
from zwitscher.messages.uploads import Entry
from zwitscher.settings import Location
from zwitscher.species import Species
from zwitscher.store.schema import discoveries


class Discovery(BaseModel):
    id: str
    time: datetime = Field(description="When it was heard or seen.")
    modality: Sense
    scientific_name: str
    common_name: str = Field(description="In the station's language.")
    confidence: float | None = Field(description="`null` if the model did not offer the species.")
    model: str
    place: str | None
    lat: float | None
    lon: float | None
    note: str | None
    media_url: str | None = Field(description="The path of its clip or photo.")
    media_withheld: Withheld | None = Field(description="Why it has none.")


class Discoveries:
    def __init__(self, engine: sa.Engine, common_names: Callable[[], Mapping[str, str]]) -> None:
        self._engine = engine
        self._common_names = common_names

    def find(self, before: tuple[datetime, str] | None, limit: int) -> list[Discovery]:
        """Newest first. `before` is the time and id of the last one on the previous page."""
        column = discoveries.c
        query = discoveries.select().order_by(column.time.desc(), column.id.desc()).limit(limit)
        if before:
            query = query.where(sa.tuple_(column.time, column.id) < before)
        with self._engine.connect() as connection:
            return [self._discovery(row) for row in connection.execute(query).mappings()]

    def get(self, discovery_id: str) -> Discovery | None:
        return self._discovery(row) if (row := self._row(discovery_id)) else None

    def entry(self, discovery_id: str) -> Entry | None:
        if (row := self._row(discovery_id)) is None:
            return None
        location = None if row["lat"] is None else Location(lat=row["lat"], lon=row["lon"])
        species = Species(row["scientific_name"], row["common_name"])
        return Entry(**row, species=species, location=location)

    def media_path(self, discovery_id: str) -> str | None:
        """Relative to the data folder."""
        return row["path"] if (row := self._row(discovery_id)) else None

    def _row(self, discovery_id: str) -> sa.RowMapping | None:
        query = discoveries.select().filter_by(id=discovery_id)
        with self._engine.connect() as connection:
            return connection.execute(query).mappings().first()

    def _discovery(self, row: sa.RowMapping) -> Discovery:
        name = self._common_names().get(row["scientific_name"], row["common_name"])
        return Discovery(
            **{**row, "common_name": name},
            media_url=f"/api/v1/discoveries/{row['id']}/media" if row["path"] else None,
            media_withheld=row["withheld"],
        )

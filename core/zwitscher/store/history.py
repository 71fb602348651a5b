"""Reading observations back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, get_args

import sqlalchemy as sa

from zwitscher.messages import Sense
from zwitscher.observations import Evidence, Modality, Observation, Status
from zwitscher.store.lessons import alike
from zwitscher.store.schema import DOUBTFUL, events, evidence, gaps, media, observations, tracks

STORED = "stored"
MEDIA_KINDS = ("clip", "photo")
# The latest confirmed observations that may be asked about, beside all doubtful ones.
CONFIRMED_ASKED_ABOUT = 500


@dataclass(frozen=True)
class Search:
    """Which observations are wanted. They come newest first."""

    statuses: Sequence[Status] = ("confirmed",)
    species: str | None = None
    station: str | None = None
    modality: Modality | None = None
    since: datetime | None = None
    until: datetime | None = None
    min_confidence: float = 0.0
    before: tuple[datetime, str] | None = None
    """The start and id of the last observation on the previous page."""


class StoredClip(NamedTuple):
    """A clip and the window that it was cut around."""

    event_id: str
    path: str
    clip_start: datetime
    window_start: datetime
    window_end: datetime

    def for_request(self, data_folder: Path) -> dict[str, Any]:
        """The fields of a `ClipRequest`. It reads the file."""
        return {
            "clip_start": self.clip_start,
            "window_start": self.window_start,
            "window_end": self.window_end,
            "media": (data_folder / self.path).read_bytes(),
        }


CLIP_COLUMNS = events.c.id, media.c.path, media.c.start, events.c.start, events.c.end


class History:
    def __init__(self, engine: sa.Engine, common_names: Callable[[], Mapping[str, str]]) -> None:
        self._engine = engine
        self.common_names = common_names

    def latest_sequence(self) -> int:
        with self._engine.connect() as connection:
            return latest_sequence(connection)

    def changes(self, after: int, limit: int) -> list[Observation]:
        """The present state of those that changed since `after`, in the order of their changes."""
        sequence = observations.c.sequence
        return self._observations(
            observations.select().where(sequence > after).order_by(sequence).limit(limit)
        )

    def find(self, search: Search, limit: int) -> list[Observation]:
        column = observations.c
        query = observations.select().where(
            column.status.in_(search.statuses), column.confidence >= search.min_confidence
        )
        if set(search.statuses) == {"provisional"}:  # they are all open, and the open are few
            query = query.where(column.id.in_(sa.select(column.id).where(sa.text("closed = 0"))))
        if search.species:
            query = query.where(column.scientific_name.in_(self._named(search.species)))
        if search.station:
            query = query.where(column.station == search.station)
        if search.modality:
            query = query.where(column.modality == search.modality)
        if search.since:
            query = query.where(column.start >= search.since)
        if search.until:
            query = query.where(column.start < search.until)
        if search.before:
            query = query.where(sa.tuple_(column.start, column.id) < search.before)
        return self._observations(
            query.order_by(column.start.desc(), column.id.desc()).limit(limit)
        )

    def get(self, observation_id: str) -> Observation | None:
        found = self._observations(observations.select().where(observations.c.id == observation_id))
        return found[0] if found else None

    def evidence_for(self, observation_id: str) -> list[Evidence]:
        query = (
            sa.select(evidence, events, tracks.c.candidates)
            .join_from(evidence, events)
            .outerjoin(tracks)
            .where(evidence.c.observation_id == observation_id)
            .order_by(events.c.start)
        )
        names = self.common_names()

        def translated(candidate: dict[str, str]) -> dict[str, str]:
            name = names.get(candidate["scientific_name"], candidate["common_name"])
            return candidate | {"common_name": name}

        return [
            Evidence(**{**row, "candidates": map(translated, row["candidates"] or [])})
            for row in self._rows(query)
        ]

    def best_media(self, observation_id: str, kind: str) -> tuple[str, datetime] | None:
        """The path of its best clip or photo in the data folder, and when that was taken."""
        query = best_media(observation_id, kind, media.c.path, media.c.start)
        return next(((row["path"], row["start"]) for row in self._rows(query)), None)

    def best_clip(self, observation_id: str) -> StoredClip | None:
        with self._engine.connect() as connection:
            row = connection.execute(best_media(observation_id, "clip", *CLIP_COLUMNS)).first()
        return StoredClip(*row) if row else None

    def unreviewed(self) -> list[Observation]:
        """Those that are over, and have a clip or photo to go by."""
        column = observations.c
        shown = observations.select().where((column.clip == STORED) | (column.photo == STORED))
        shown = shown.where(column.closed, column.verdict.is_(None))
        confirmed = shown.filter_by(status="confirmed").order_by(column.start.desc())
        queries = shown.where(sa.text(DOUBTFUL)), confirmed.limit(CONFIRMED_ASKED_ABOUT)
        return [each for query in queries for each in self._observations(query)]

    def reviews_by_species(self) -> dict[str, int]:
        name = observations.c.scientific_name
        query = (
            sa.select(name, sa.func.count()).where(sa.text("verdict IS NOT NULL")).group_by(name)
        )
        with self._engine.connect() as connection:
            return dict(connection.execute(query).all())

    def similar(
        self, observation_id: str, sense: Sense, limit: int
    ) -> list[tuple[Observation, float]] | None:
        """The most alike first. None if it has no embedding."""
        kind = "clip" if sense == "heard" else "photo"
        with self._engine.connect() as connection:
            event_id = connection.scalar(best_media(observation_id, kind, events.c.id))
            # A visit may have several clips among the best.
            if (likeness := event_id and alike(connection, event_id, 5 * limit)) is None:
                return None
        query = sa.select(observations, evidence.c.event_id).join_from(evidence, observations)
        rows = self._rows(query.where(evidence.c.event_id.in_(likeness)))
        best = {row["id"]: row for row in sorted(rows, key=lambda row: likeness[row["event_id"]])}
        best.pop(observation_id, None)
        ranked = sorted(best.values(), key=lambda row: -likeness[row["event_id"]])[:limit]
        names = self.common_names()
        return [(_observation(dict(row), names), likeness[row["event_id"]]) for row in ranked]

    def media_since(self, since: datetime) -> dict[str, dict[str, int]]:
        """For clips and for photos: how many were stored, and how many withheld for each reason."""
        fate = sa.func.coalesce(media.c.withheld, STORED).label("fate")
        query = sa.select(media.c.kind, fate, sa.func.count().label("count")).join_from(
            events, media
        )
        # Naming both modalities lets it use their index.
        query = query.where(events.c.modality.in_(get_args(Sense)), events.c.end >= since)
        counts: dict[str, dict[str, int]] = {kind: {} for kind in MEDIA_KINDS}
        for row in self._rows(query.group_by(media.c.kind, fate)):
            counts[row["kind"]][row["fate"]] = row["count"]
        return counts

    def latest_gaps(self, limit: int) -> Sequence[sa.RowMapping]:
        return self._rows(gaps.select().order_by(gaps.c.end.desc()).limit(limit))

    def _named(self, name: str) -> list[str]:
        """The scientific names that `name` may mean, in English or in the station's language."""
        english = {row["scientific_name"]: row["common_name"] for row in self._rows(_SPECIES)}
        wanted = name.strip().casefold()
        return [
            scientific
            for scientific, common in english.items()
            for known in (scientific, common, self.common_names().get(scientific, common))
            if known.casefold() == wanted
        ]

    def _rows(self, query: sa.Executable) -> Sequence[sa.RowMapping]:
        with self._engine.connect() as connection:
            return connection.execute(query).mappings().all()

    def _observations(self, query: sa.Executable) -> list[Observation]:
        names = self.common_names()
        return [_observation(dict(row), names) for row in self._rows(query)]


def latest_sequence(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(observations.c.sequence))) or 0


def best_media(observation_id: str, kind: str, *columns: sa.ColumnElement[Any]) -> sa.Executable:
    return (
        sa.select(*columns)
        .select_from(evidence.join(events).join(media))
        .where(evidence.c.observation_id == observation_id)
        .where(media.c.kind == kind, media.c.path.is_not(None))
        .order_by(evidence.c.role != "counts", evidence.c.confidence.desc())
        .limit(1)
    )


def _observation(row: dict[str, Any], common_names: Mapping[str, str]) -> Observation:
    row["common_name"] = common_names.get(row["scientific_name"], row["common_name"])
    for kind in MEDIA_KINDS:
        stored = row[kind] == STORED
        row[f"{kind}_url"] = f"/api/v1/observations/{row['id']}/{kind}" if stored else None
        row[f"{kind}_withheld"] = None if stored else row[kind]
    return Observation(**row)


# Hops through the index from one species to the next, where DISTINCT would read every row.
_SPECIES = sa.text("""
    WITH RECURSIVE species(name) AS (
        SELECT min(scientific_name) FROM observations
        UNION ALL
        SELECT (SELECT min(scientific_name) FROM observations WHERE scientific_name > name)
        FROM species WHERE name IS NOT NULL
    )
    SELECT name AS scientific_name,
        (SELECT common_name FROM observations WHERE scientific_name = name LIMIT 1) AS common_name
    FROM species WHERE name IS NOT NULL
""")

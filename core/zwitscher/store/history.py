"""Reading observations back."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

import sqlalchemy as sa

from zwitscher.media.stored import read_stored
from zwitscher.messages import Sense
from zwitscher.observations import Evidence, Observation, Status
from zwitscher.store.batches import Batches
from zwitscher.store.counts import Counts
from zwitscher.store.likeness import Likeness
from zwitscher.store.quarters import quarter_of
from zwitscher.store.schema import (
    DOUBTFUL,
    confirmed_with,
    events,
    evidence,
    fates,
    gaps,
    kinds,
    media,
    observations,
    tracks,
)
from zwitscher.store.search import Search, having_facets, matching
from zwitscher.store.song_clips import origins
from zwitscher.times import to_milliseconds

STORED = "stored"
MEDIA_KINDS = ("clip", "photo")
# The latest confirmed observations that may be asked about, beside all doubtful ones.
CONFIRMED_ASKED_ABOUT = 500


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
            "media": read_stored(data_folder, self.path),
        }


CLIP_COLUMNS = events.c.id, media.c.path, media.c.start, events.c.start, events.c.end


class History:
    def __init__(self, engine: sa.Engine, common_names: Callable[[], Mapping[str, str]]) -> None:
        self._engine = engine
        self.common_names = common_names
        self._likeness = Likeness()
        self.counts = Counts(engine, common_names)
        self.batches = Batches(engine, common_names)
        self.origins = partial(origins, engine)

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
        with self._engine.connect() as connection:
            query = matching(connection, search, self.common_names(), limit)
        return self._observations(query)

    def best_of(self, scientific_name: str, kind: str, limit: int) -> list[Observation]:
        """With a clip or photo: starred ones first, then the owner's confirmed, then by score."""
        query = observations.select().filter_by(scientific_name=scientific_name)
        query = query.where(sa.text(confirmed_with(kind))).order_by(observations.c.merit.desc())
        return self._observations(query.limit(limit))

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

        others = defaultdict(list)
        for row in self._rows(_sharing_events_with(observation_id)):
            others[row["event_id"]].append(translated(dict(row)))
        return [
            Evidence(
                **{**row, "candidates": map(translated, row["candidates"] or [])},
                others=others[row["event_id"]],
            )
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
        shown = (column.clip == STORED) | (column.photo == STORED)
        # One that BirdNET overruled keeps its clip, but has no evidence left to take a verdict.
        waiting = observations.select().where(shown, sa.text(DOUBTFUL), column.evidence_count > 0)
        doubtful = self._observations(waiting)
        search = Search(verdict="none", has_media=True)
        found = doubtful + self.find(search, CONFIRMED_ASKED_ABOUT)
        # An imported clip has no embedding, so its review would teach nothing.
        return [each for each in found if each.closed and not each.imported_from]

    def reviews_by_species(self) -> dict[str, int]:
        name, every = kinds.c.scientific_name, get_args(Status)
        reviewed = ~having_facets(Search(every, verdict="none"))
        query = sa.select(name, sa.func.sum(kinds.c.number)).where(reviewed).group_by(name)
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
            likeness = event_id and self._likeness.alike(connection, event_id, 5 * limit)
        if likeness is None:
            return None
        query = sa.select(observations, evidence.c.event_id).join_from(evidence, observations)
        rows = self._rows(query.where(evidence.c.event_id.in_(likeness)))
        best = {row["id"]: row for row in sorted(rows, key=lambda row: likeness[row["event_id"]])}
        best.pop(observation_id, None)
        ranked = sorted(best.values(), key=lambda row: -likeness[row["event_id"]])[:limit]
        names = self.common_names()
        return [(as_observation(dict(row), names), likeness[row["event_id"]]) for row in ranked]

    def media_since(self, since: datetime) -> dict[str, dict[str, int]]:
        """For clips and for photos: how many were stored, and how many withheld for each reason."""
        number = sa.func.sum(fates.c.number).label("count")
        query = sa.select(fates.c.kind, fates.c.fate, number).having(number > 0)
        query = query.where(fates.c.quarter >= quarter_of(since))
        counts: dict[str, dict[str, int]] = {kind: {} for kind in MEDIA_KINDS}
        for row in self._rows(query.group_by(fates.c.kind, fates.c.fate)):
            counts[row["kind"]][row["fate"]] = row["count"]
        return counts

    def latest_gaps(self, limit: int) -> Sequence[sa.RowMapping]:
        return self._rows(gaps.select().order_by(gaps.c.end.desc()).limit(limit))

    def gap_seconds_since(self, since: datetime) -> dict[tuple[str, str], float]:
        """By source and reason."""
        start, end = (sa.type_coerce(each, sa.Integer) for each in (gaps.c.start, gaps.c.end))
        length = sa.func.sum(end - sa.func.max(start, to_milliseconds(since))).label("length")
        query = sa.select(gaps.c.source, gaps.c.reason, length).where(gaps.c.end > since)
        rows = self._rows(query.group_by(gaps.c.source, gaps.c.reason))
        return {(row["source"], row["reason"]): row["length"] / 1000 for row in rows}

    def _rows(self, query: sa.Executable) -> Sequence[sa.RowMapping]:
        with self._engine.connect() as connection:
            return connection.execute(query).mappings().all()

    def _observations(self, query: sa.Executable) -> list[Observation]:
        names = self.common_names()
        with self._engine.connect() as connection:
            rows = connection.execute(query)
            columns = tuple(map(str, rows.keys()))  # quicker than a mapping for each row
            return [as_observation(dict(zip(columns, row, strict=True)), names) for row in rows]


def latest_sequence(connection: sa.Connection) -> int:
    return max(connection.scalar(sa.select(sa.func.max(observations.c.sequence))) or 0, 0)


def earliest_sequence(connection: sa.Connection) -> int:
    """Imported observations count down from 0, where nobody who follows the changes looks."""
    return min(connection.scalar(sa.select(sa.func.min(observations.c.sequence))) or 0, 0)


def best_media(observation_id: str, kind: str, *columns: sa.ColumnElement[Any]) -> sa.Executable:
    return (
        sa.select(*columns)
        .select_from(evidence.join(events).join(media))
        .where(evidence.c.observation_id == observation_id)
        .where(media.c.kind == kind, media.c.path.is_not(None))
        .order_by(evidence.c.role != "counts", evidence.c.confidence.desc())
        .limit(1)
    )


def _sharing_events_with(observation_id: str) -> sa.Executable:
    column = observations.c
    own = sa.select(evidence.c.event_id).filter_by(observation_id=observation_id).correlate(None)
    return (
        sa.select(evidence, column.scientific_name, column.common_name, column.status)
        .join(observations)
        .where(evidence.c.event_id.in_(own), column.id != observation_id)
        .order_by(evidence.c.confidence.desc())
    )


def as_observation(row: dict[str, Any], common_names: Mapping[str, str]) -> Observation:
    row["common_name"] = common_names.get(row["scientific_name"], row["common_name"])
    for kind in MEDIA_KINDS:
        stored = row[kind] == STORED
        row[f"{kind}_url"] = f"/api/v1/observations/{row['id']}/{kind}" if stored else None
        row[f"{kind}_withheld"] = None if stored else row[kind]
    row["spectrogram_url"] = row["clip_url"] and f"/api/v1/observations/{row['id']}/spectrogram"
    return Observation(**row)

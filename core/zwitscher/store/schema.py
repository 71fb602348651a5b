"""The tables as they are today. A change here needs a migration and a new `REVISION`."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, Table, Text

from zwitscher.times import from_milliseconds, to_milliseconds

REVISION = "0001"


class Instant(sa.TypeDecorator[datetime]):
    """Milliseconds since 1970 in UTC."""

    impl = Integer
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else to_milliseconds(value)

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else from_milliseconds(value)


class Words(sa.TypeDecorator[tuple[str, ...]]):
    """With spaces between them."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: sa.Dialect) -> str:
        return " ".join(value or ())

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> tuple[str, ...]:
        return tuple((value or "").split())


def _span() -> tuple[Column[datetime], Column[datetime]]:
    return Column("start", Instant, nullable=False), Column("end", Instant, nullable=False)


def _station() -> Column[str]:
    return Column("station", Text, ForeignKey("stations.name"), nullable=False)


metadata = sa.MetaData()

stations = Table(
    "stations",
    metadata,
    Column("name", Text, primary_key=True),
    Column("lat", Float),
    Column("lon", Float),
    Column("timezone", Text),
)

# Never believed, and never reviewed. Only such rows are ever removed, and never the one with the
# highest `sequence`, so that is always the latest change.
DOUBTFUL = "status = 'retracted' AND was_confirmed = 0 AND verdict IS NULL"

observations = Table(
    "observations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("sequence", Integer, nullable=False),
    _station(),
    Column("scientific_name", Text(collation="NOCASE"), nullable=False),
    Column("common_name", Text, nullable=False),
    Column("confidence", Float, nullable=False),
    # The confidences of its two best pieces of evidence, and the least that any needs.
    Column("best", Float, nullable=False, server_default="0"),
    Column("second", Float, nullable=False, server_default="0"),
    Column("threshold", Float, nullable=False, server_default="1"),
    Column("notes", Words, nullable=False, server_default=""),
    Column("verdict", Text),
    Column("modality", Text, nullable=False),
    *_span(),
    Column("status", Text, nullable=False),
    Column("closed", Boolean, nullable=False),
    Column("merged_into", Text, ForeignKey("observations.id")),
    Column("range_check", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("evidence_count", Integer, nullable=False),
    Column("grounds", Text, nullable=False),
    Column("was_confirmed", Boolean, nullable=False),
    Column("clip", Text),  # "stored", or why it was withheld
    Column("photo", Text),  # likewise
    Index("observations_by_sequence", "sequence", unique=True),
    Index("observations_by_time", "start", "id"),
    Index("observations_by_species", "scientific_name", "start", "id"),
    Index("observations_open", "end", sqlite_where=sa.text("closed = 0")),
    Index("observations_in_doubt", "sequence", sqlite_where=sa.text("range_check != 'expected'")),
    Index("observations_doubtful", "start", sqlite_where=sa.text(DOUBTFUL)),
    Index("observations_merged", "merged_into", sqlite_where=sa.text("merged_into IS NOT NULL")),
    Index("observations_reviewed", "scientific_name", sqlite_where=sa.text("verdict IS NOT NULL")),
)

events = Table(
    "events",
    metadata,
    Column("id", Text, primary_key=True),
    _station(),
    Column("source", Text, nullable=False),
    Column("modality", Text, nullable=False),
    *_span(),
    Column("model", Text, nullable=False),
    Column("range_filtered", Boolean, nullable=False),
    Column("stand_in", Boolean, nullable=False),
    Index("events_by_end", "modality", "end"),
    sqlite_with_rowid=False,
)

# The latest revision of each event that was seen.
tracks = Table(
    "tracks",
    metadata,
    Column("event_id", Text, ForeignKey("events.id"), primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("bird", Float, nullable=False),
    Column("settled", Boolean, nullable=False),
    # By the picture alone: label, scientific_name, common_name and confidence of each.
    Column("candidates", sa.JSON, nullable=False),
)

evidence = Table(
    "evidence",
    metadata,
    Column("event_id", Text, ForeignKey("events.id"), primary_key=True),
    Column("label", Text, primary_key=True),
    Column("confidence", Float, nullable=False),
    Column("score", Float),
    Column("threshold", Float),
    Column("notes", Words, nullable=False, server_default=""),
    Column("grounds", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("observation_id", Text, ForeignKey("observations.id"), nullable=False),
    Index("evidence_by_observation", "observation_id"),
    sqlite_with_rowid=False,
)

media = Table(
    "media",
    metadata,
    Column("event_id", Text, ForeignKey("events.id"), primary_key=True),
    Column("kind", Text, primary_key=True),  # "clip" or "photo"
    *_span(),
    Column("path", Text),  # relative to the data folder; two models' events may share one
    Column("withheld", Text),
    sqlite_with_rowid=False,
)

# Of each event whose clip or photo is stored, in the order in which they came.
embeddings = Table(
    "embeddings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("event_id", Text, ForeignKey("events.id"), nullable=False, unique=True),
    Column("vector", sa.LargeBinary, nullable=False),
    Column("logits", sa.JSON, nullable=False),
)

# What the latest review says of the clip or photo that the owner was shown.
lessons = Table(
    "lessons",
    metadata,
    Column("event_id", Text, ForeignKey("events.id"), primary_key=True),
    Column("scientific_name", Text(collation="NOCASE"), primary_key=True),
    Column("common_name", Text, nullable=False),
    Column("present", Boolean, nullable=False),
    Column("time", Instant, nullable=False),
    sqlite_with_rowid=False,
)

# A stand-in's stored clips, in the order in which BirdNET is to score them again.
rescorings = Table(
    "rescorings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("event_id", Text, ForeignKey("events.id"), nullable=False, unique=True),
    Column("state", Text, nullable=False),  # "waiting", "scored" or "unreadable"
    Column("opinion", sa.JSON(none_as_null=True)),  # BirdNET's species event, if it heard a bird
    Index("rescorings_waiting", "id", sqlite_where=sa.text("state = 'waiting'")),
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", Text, primary_key=True),
    Column("observation_id", Text, ForeignKey("observations.id"), nullable=False),
    Column("time", Instant, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("scientific_name", Text, nullable=False),  # as the observation was named until then
    Column("note", Text),
    Index("reviews_by_observation", "observation_id"),
)

gaps = Table(
    "gaps",
    metadata,
    Column("id", Integer, primary_key=True),
    _station(),
    Column("source", Text, nullable=False),
    *_span(),
    Column("reason", Text, nullable=False),
    Index("gaps_by_end", "end"),
)

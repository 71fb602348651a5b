"""The tables as they are today. A change here needs a migration and a new `REVISION`."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, Table, Text

from zwitscher.store.columns import Instant, Words

REVISION = "0001"


def _span() -> tuple[Column[datetime], Column[datetime]]:
    return Column("start", Instant, nullable=False), Column("end", Instant, nullable=False)


def _station() -> Column[str]:
    return Column("station", Text, ForeignKey("stations.name"), nullable=False)


def confirmed_with(kind: str) -> str:
    return f"status = 'confirmed' AND {kind} = 'stored'"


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
# All that a search can ask for but species and time, as one word: a letter or digit each for
# status, modality, verdict, star, clip, photo and a band of confidence, and then the station.
FACETS = """
    substr(status, 1, 1)
    || CASE modality WHEN 'heard' THEN 'h' WHEN 'seen' THEN 's' ELSE 'b' END
    || substr(coalesce(verdict, 'none'), 1, 1)
    || starred || (clip IS 'stored') || (photo IS 'stored')
    || ((confidence >= 0.9) + (confidence >= 0.99))
    || station
"""

# A species' best come first by this.
MERIT = "4 * starred + 2 * (verdict IS 'confirmed') + best"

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
    Column("starred", Boolean, nullable=False, server_default=sa.text("0")),
    Column("note", Text),
    Column("imported_from", Text),  # the program or recorder, unless the station found it live
    Column("facets", Text, sa.Computed(FACETS)),
    Column("merit", Float, sa.Computed(MERIT)),
    Index("observations_by_sequence", "sequence", unique=True),
    Index("observations_by_time", "start", "id"),
    Index("observations_by_species", "scientific_name", "start", "id"),
    Index("observations_by_facets", "facets", "start", "id"),
    Index("observations_by_kind", "scientific_name", "facets", "start", "id"),
    *(
        Index(
            f"observations_best_{kind}s",
            "scientific_name",
            "merit",
            sqlite_where=sa.text(confirmed_with(kind)),
        )
        for kind in ("clip", "photo")
    ),
    Index("observations_open", "start", sqlite_where=sa.text("closed = 0")),
    Index("observations_in_doubt", "sequence", sqlite_where=sa.text("range_check != 'expected'")),
    Index("observations_doubtful", "start", sqlite_where=sa.text(DOUBTFUL)),
    Index("observations_merged", "merged_into", sqlite_where=sa.text("merged_into IS NOT NULL")),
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
    Column("analysed_since", Instant),
    # The owner deleted an observation of it. The row stays, so that redelivery changes nothing.
    Column("deleted", Boolean, nullable=False, server_default=sa.text("0")),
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
    Index("media_by_path", "path", sqlite_where=sa.text("path IS NOT NULL")),
    sqlite_with_rowid=False,
)

# Files that no row may name, until fusion has looked. Triggers add those whose rows go.
litter = Table("litter", metadata, Column("path", Text, primary_key=True), sqlite_with_rowid=False)

# Of each event whose clip or photo is stored, in the order in which they came.
embeddings = Table(
    "embeddings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("event_id", Text, ForeignKey("events.id"), nullable=False, unique=True),
    Column("vector", sa.LargeBinary, nullable=False),
    Column("logits", sa.JSON, nullable=False),
    sqlite_autoincrement=True,  # `likeness` remembers them by their ids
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

# What the owner kept of uploads. No count looks here.
discoveries = Table(
    "discoveries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("time", Instant, nullable=False),
    Column("modality", Text, nullable=False),
    Column("scientific_name", Text, nullable=False),
    Column("common_name", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("confidence", Float),
    Column("lat", Float),
    Column("lon", Float),
    Column("place", Text),
    Column("note", Text),
    Column("path", Text),  # relative to the data folder
    Column("withheld", Text),
    Index("discoveries_by_time", "time", "id"),
)

gaps = Table(
    "gaps",
    metadata,
    Column("id", Integer, primary_key=True),
    _station(),
    Column("source", Text, nullable=False),
    Column("modality", Text, nullable=False),
    *_span(),
    Column("reason", Text, nullable=False),
    Index("gaps_by_end", "end"),
    Index("gaps_by_source", "station", "source", "modality", "end"),
)

# How the records of each boot are dated. Fusion's `dating` explains it.
clocks = Table(
    "clocks",
    metadata,
    Column("boot", Text, primary_key=True),
    Column("zero", Integer, nullable=False),
    Column("unsure_from", Float),
    Column("earliest", Instant, nullable=False),
    Column("reached", Instant),
    sqlite_with_rowid=False,
)

# The spans in which each source was analysed.
efforts = Table(
    "efforts",
    metadata,
    Column("modality", Text, primary_key=True),
    Column("end", Instant, primary_key=True),
    Column("station", Text, ForeignKey("stations.name"), primary_key=True),
    Column("source", Text, primary_key=True),
    Column("start", Instant, nullable=False),
    sqlite_with_rowid=False,
)

# The seconds in which any source was analysed, as strips (see `quarters`). `spans` keeps it.
coverage = Table(
    "coverage",
    metadata,
    Column("week", Integer, primary_key=True),
    Column("modality", Text, primary_key=True),
    Column("seconds", Text, nullable=False),
    sqlite_with_rowid=False,
)

# Triggers keep the tables from here on, whoever writes. The migration has them.

# The confirmed observations by their start, as strips.
tallies = Table(
    "tallies",
    metadata,
    Column("week", Integer, primary_key=True),
    Column("scientific_name", Text(collation="NOCASE"), primary_key=True),
    Column("station", Text, primary_key=True),
    Column("visits", Text, nullable=False),
    Index("tallies_by_species", "scientific_name", "week"),
    sqlite_with_rowid=False,
)

# How many observations there are of each species with each word of facets.
kinds = Table(
    "kinds",
    metadata,
    Column("scientific_name", Text(collation="NOCASE"), primary_key=True),
    Column("facets", Text, primary_key=True),
    Column("common_name", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("best", Float, nullable=False),  # none of them has a higher confidence
    sqlite_with_rowid=False,
)

# How many clips and photos that ended in each quarter hour were stored, or withheld and why.
fates = Table(
    "fates",
    metadata,
    Column("quarter", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("fate", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    sqlite_with_rowid=False,
)

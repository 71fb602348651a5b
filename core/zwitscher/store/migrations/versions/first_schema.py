"""The first schema."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]


def _integers(*names: str) -> list[Column[int]]:
    return [Column(name, Integer, nullable=False) for name in names]


def _reference(name: str, target: str, *, key: bool = False) -> Column[str]:
    return Column(name, Text, ForeignKey(target), nullable=False, primary_key=key)


def upgrade() -> None:
    op.create_table(
        "stations",
        Column("name", Text, primary_key=True),
        Column("lat", Float),
        Column("lon", Float),
        Column("timezone", Text),
    )
    op.create_table(
        "observations",
        Column("id", Text, primary_key=True),
        _reference("station", "stations.name"),
        Column("scientific_name", Text(collation="NOCASE"), nullable=False),
        *_texts("common_name", "modality", "status", "range_check", "model", "grounds"),
        Column("confidence", Float, nullable=False),
        Column("best", Float, nullable=False, server_default="0"),
        Column("second", Float, nullable=False, server_default="0"),
        Column("threshold", Float, nullable=False, server_default="1"),
        Column("notes", Text, nullable=False, server_default=""),
        Column("verdict", Text),
        *_integers("start", "end", "sequence", "evidence_count"),
        Column("closed", Boolean, nullable=False),
        Column("merged_into", Text, ForeignKey("observations.id")),
        Column("was_confirmed", Boolean, nullable=False),
        Column("clip", Text),
        Column("photo", Text),
    )
    op.create_index("observations_by_sequence", "observations", ["sequence"], unique=True)
    op.create_index("observations_by_time", "observations", ["start", "id"])
    op.create_index("observations_by_species", "observations", ["scientific_name", "start", "id"])
    for name, column, condition in (
        ("open", "end", "closed = 0"),
        ("in_doubt", "sequence", "range_check != 'expected'"),
        ("doubtful", "start", "status = 'retracted' AND was_confirmed = 0 AND verdict IS NULL"),
        ("merged", "merged_into", "merged_into IS NOT NULL"),
        ("reviewed", "scientific_name", "verdict IS NOT NULL"),
    ):
        where = sa.text(condition)
        op.create_index(f"observations_{name}", "observations", [column], sqlite_where=where)
    op.create_table(
        "events",
        Column("id", Text, primary_key=True),
        _reference("station", "stations.name"),
        *_texts("source", "modality", "model"),
        *_integers("start", "end"),
        Column("range_filtered", Boolean, nullable=False),
        Column("stand_in", Boolean, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("events_by_end", "events", ["modality", "end"])
    op.create_table(
        "tracks",
        _reference("event_id", "events.id", key=True),
        *_integers("revision"),
        Column("bird", Float, nullable=False),
        Column("settled", Boolean, nullable=False),
        Column("candidates", sa.JSON, nullable=False),
    )
    op.create_table(
        "evidence",
        _reference("event_id", "events.id", key=True),
        Column("label", Text, primary_key=True),
        Column("confidence", Float, nullable=False),
        Column("score", Float),
        Column("threshold", Float),
        Column("notes", Text, nullable=False, server_default=""),
        *_texts("grounds", "role"),
        _reference("observation_id", "observations.id"),
        sqlite_with_rowid=False,
    )
    op.create_index("evidence_by_observation", "evidence", ["observation_id"])
    op.create_table(
        "media",
        _reference("event_id", "events.id", key=True),
        Column("kind", Text, primary_key=True),
        *_integers("start", "end"),
        Column("path", Text),
        Column("withheld", Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "embeddings",
        Column("id", Integer, primary_key=True),
        Column("event_id", Text, ForeignKey("events.id"), nullable=False, unique=True),
        Column("vector", sa.LargeBinary, nullable=False),
        Column("logits", sa.JSON, nullable=False),
    )
    op.create_table(
        "lessons",
        _reference("event_id", "events.id", key=True),
        Column("scientific_name", Text(collation="NOCASE"), primary_key=True),
        *_texts("common_name"),
        Column("present", Boolean, nullable=False),
        *_integers("time"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rescorings",
        Column("id", Integer, primary_key=True),
        Column("event_id", Text, ForeignKey("events.id"), nullable=False, unique=True),
        *_texts("state"),
        Column("opinion", sa.JSON),
    )
    op.create_index(
        "rescorings_waiting", "rescorings", ["id"], sqlite_where=sa.text("state = 'waiting'")
    )
    op.create_table(
        "reviews",
        Column("id", Text, primary_key=True),
        _reference("observation_id", "observations.id"),
        *_integers("time"),
        *_texts("verdict", "scientific_name"),
        Column("note", Text),
    )
    op.create_index("reviews_by_observation", "reviews", ["observation_id"])
    op.create_table(
        "gaps",
        Column("id", Integer, primary_key=True),
        _reference("station", "stations.name"),
        *_texts("source", "reason"),
        *_integers("start", "end"),
    )
    op.create_index("gaps_by_end", "gaps", ["end"])

"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, Text

revision = "0001"
down_revision = None

FACETS = """
    substr(status, 1, 1)
    || CASE modality WHEN 'heard' THEN 'h' WHEN 'seen' THEN 's' ELSE 'b' END
    || substr(coalesce(verdict, 'none'), 1, 1)
    || starred || (clip IS 'stored') || (photo IS 'stored')
    || ((confidence >= 0.9) + (confidence >= 0.99))
    || station
"""
MERIT = "4 * starred + 2 * (verdict IS 'confirmed') + best"

# Each adds `{step}`, which is 1 or -1, for `{row}`, which is NEW or OLD.
TALLY = """
    INSERT INTO tallies (week, scientific_name, station, visits)
    SELECT {row}.start / 604800000, {row}.scientific_name, {row}.station, hex(zeroblob(336))
    WHERE {row}.status = 'confirmed' AND NOT EXISTS (
        SELECT 1 FROM tallies WHERE week = {row}.start / 604800000
        AND scientific_name = {row}.scientific_name AND station = {row}.station
    );
    UPDATE tallies SET visits = substr(visits, 1, {row}.start / 900000 % 672)
        || char(unicode(substr(visits, {row}.start / 900000 % 672 + 1, 1)) + {step})
        || substr(visits, {row}.start / 900000 % 672 + 2)
    WHERE {row}.status = 'confirmed' AND week = {row}.start / 604800000
        AND scientific_name = {row}.scientific_name AND station = {row}.station;
"""
KIND = """
    INSERT INTO kinds (scientific_name, facets, common_name, number, best)
    VALUES ({row}.scientific_name, {row}.facets, {row}.common_name, {step}, {row}.confidence)
    ON CONFLICT (scientific_name, facets)
    DO UPDATE SET number = number + {step}, best = max(best, excluded.best);
    DELETE FROM kinds WHERE {step} < 0
        AND scientific_name = {row}.scientific_name AND facets = {row}.facets AND number = 0;
"""
FATE = """
    INSERT INTO fates (quarter, kind, fate, number)
    VALUES ({row}."end" / 900000, {row}.kind, coalesce({row}.withheld, 'stored'), {step})
    ON CONFLICT (quarter, kind, fate) DO UPDATE SET number = number + {step};
"""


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
        Column("starred", Boolean, nullable=False, server_default=sa.text("0")),
        Column("note", Text),
        Column("imported_from", Text),
        Column("facets", Text, sa.Computed(FACETS)),
        Column("merit", Float, sa.Computed(MERIT)),
    )
    op.create_index("observations_by_sequence", "observations", ["sequence"], unique=True)
    op.create_index("observations_by_time", "observations", ["start", "id"])
    op.create_index("observations_by_species", "observations", ["scientific_name", "start", "id"])
    op.create_index("observations_by_facets", "observations", ["facets", "start", "id"])
    op.create_index(
        "observations_by_kind", "observations", ["scientific_name", "facets", "start", "id"]
    )
    for kind in ("clip", "photo"):
        op.create_index(
            f"observations_best_{kind}s",
            "observations",
            ["scientific_name", "merit"],
            sqlite_where=sa.text(f"status = 'confirmed' AND {kind} = 'stored'"),
        )
    for name, column, condition in (
        ("open", "start", "closed = 0"),
        ("in_doubt", "sequence", "range_check != 'expected'"),
        ("doubtful", "start", "status = 'retracted' AND was_confirmed = 0 AND verdict IS NULL"),
        ("merged", "merged_into", "merged_into IS NOT NULL"),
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
        Column("analysed_since", Integer),
        Column("deleted", Boolean, nullable=False, server_default=sa.text("0")),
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
        sqlite_autoincrement=True,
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
        "discoveries",
        Column("id", Text, primary_key=True),
        *_integers("time"),
        *_texts("modality", "scientific_name", "common_name", "model"),
        *(Column(name, Float) for name in ("confidence", "lat", "lon")),
        *(Column(name, Text) for name in ("place", "note", "path", "withheld")),
    )
    op.create_index("discoveries_by_time", "discoveries", ["time", "id"])
    op.create_table(
        "gaps",
        Column("id", Integer, primary_key=True),
        _reference("station", "stations.name"),
        *_texts("source", "modality", "reason"),
        *_integers("start", "end"),
    )
    op.create_index("gaps_by_end", "gaps", ["end"])
    op.create_index("gaps_by_source", "gaps", ["station", "source", "modality", "end"])
    op.create_table(
        "clocks",
        Column("boot", Text, primary_key=True),
        *_integers("zero", "earliest"),
        Column("unsure_from", Float),
        Column("reached", Integer),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "efforts",
        Column("modality", Text, primary_key=True),
        Column("end", Integer, primary_key=True),
        _reference("station", "stations.name", key=True),
        Column("source", Text, primary_key=True),
        *_integers("start"),
        sqlite_with_rowid=False,
    )
    _create_rollups()
    _create_litter()


def _create_litter() -> None:
    op.create_index("media_by_path", "media", ["path"], sqlite_where=sa.text("path IS NOT NULL"))
    op.create_table("litter", Column("path", Text, primary_key=True), sqlite_with_rowid=False)
    for table in ("media", "discoveries"):
        for name, change in (("delete", "DELETE"), ("update", "UPDATE OF path")):
            op.execute(
                f"CREATE TRIGGER litter_after_{table}_{name} AFTER {change} ON {table} "
                "WHEN OLD.path IS NOT NULL "
                "AND NOT EXISTS (SELECT 1 FROM litter WHERE path = OLD.path) "
                "BEGIN INSERT INTO litter VALUES (OLD.path); END"
            )


def _create_rollups() -> None:
    def create(name: str, key: dict[str, sa.types.TypeEngine[Any]], *others: Column[Any]) -> None:
        keys = (Column(column, kind, primary_key=True) for column, kind in key.items())
        op.create_table(name, *keys, *others, sqlite_with_rowid=False)

    number, text, name = Integer(), Text(), Text(collation="NOCASE")
    create("coverage", {"week": number, "modality": text}, *_texts("seconds"))
    create("tallies", {"week": number, "scientific_name": name, "station": text}, *_texts("visits"))
    op.create_index("tallies_by_species", "tallies", ["scientific_name", "week"])
    create(
        "kinds",
        {"scientific_name": name, "facets": text},
        *_texts("common_name"),
        *_integers("number"),
        Column("best", Float, nullable=False),
    )
    create("fates", {"quarter": number, "kind": text, "fate": text}, *_integers("number"))
    _keep("tallies", "observations", TALLY, "scientific_name", "station", "status", "start")
    _keep("kinds", "observations", KIND, "scientific_name", "facets", "confidence")
    _keep("fates", "media", FATE, "kind", "withheld", "end")


def _keep(rollup: str, table: str, counting: str, *columns: str) -> None:
    """The triggers that keep a rollup equal to a count of the table by these columns."""
    add, take = counting.format(row="NEW", step=1), counting.format(row="OLD", step=-1)
    changed = " OR ".join(f'OLD."{column}" IS NOT NEW."{column}"' for column in columns)
    for change, condition, body in (
        ("insert", "", add),
        ("update", f"WHEN {changed}", take + add),
        ("delete", "", take),
    ):
        head = f"CREATE TRIGGER {rollup}_after_{change} AFTER {change} ON {table} {condition}"
        op.execute(f"{head} BEGIN {body} END")

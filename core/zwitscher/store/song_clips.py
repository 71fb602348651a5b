"""The clips that show a species' song: of its confirmed visits, with no likelier bird in them."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from zwitscher.observations import CLEARLY_BETTER
from zwitscher.store.schema import events, evidence, kinds, media, observations
from zwitscher.store.search import Search, having_facets

# A visit's first clip may be of a mere hint of the bird.
LIKELY = 0.5

_CLIPS = observations.join(evidence).join(events).join(media)
_IS_CONFIRMED_CLIP = sa.and_(
    observations.c.status == "confirmed", evidence.c.role != "replaced", media.c.kind == "clip"
)


class SongClip(NamedTuple):
    event_id: str
    path: str | None
    """None if it was withheld, or retention has taken it."""
    start: datetime
    window_start: datetime
    window_end: datetime
    end: datetime
    visit_id: str
    visit_start: datetime
    confidence: float


def confirmed_species(db: sa.Connection) -> list[str]:
    query = sa.select(kinds.c.scientific_name).distinct()
    return list(db.scalars(query.where(having_facets(Search()), kinds.c.number > 0)))


def song_clips(db: sa.Connection, scientific_name: str) -> Iterator[SongClip]:
    """The latest visit first."""
    visit, rival = observations.c, evidence.alias()
    outdone = sa.exists().where(
        rival.c.event_id == evidence.c.event_id,
        rival.c.role == "counts",
        rival.c.confidence > evidence.c.confidence + CLEARLY_BETTER,
    )
    likely = (evidence.c.confidence >= LIKELY) | (evidence.c.confidence >= visit.best)
    query = (
        sa.select(events.c.id, media.c.path, media.c.start, events.c.start, events.c.end)
        .add_columns(media.c.end, visit.id, visit.start, evidence.c.confidence)
        .select_from(_CLIPS)
        .where(_IS_CONFIRMED_CLIP, visit.scientific_name == scientific_name)
        .where((visit.verdict == "confirmed") | (likely & ~outdone))
        .order_by(visit.start.desc(), visit.id.desc())
    )
    return map(SongClip._make, db.execute(query))


class Origin(NamedTuple):
    path: str
    visit_id: str
    start: datetime


def origins(
    engine: sa.Engine, event_ids: Collection[str], scientific_name: str | None = None
) -> dict[str, Origin]:
    """Of those whose clips are stored and whose visits are confirmed now."""
    query = (
        sa.select(events.c.id, media.c.path, observations.c.id, media.c.start)
        .add_columns(observations.c.scientific_name)
        .select_from(_CLIPS)
        .where(_IS_CONFIRMED_CLIP, events.c.id.in_(event_ids), media.c.path.is_not(None))
    )
    with engine.connect() as db:
        rows = db.execute(query).all()
    # Not in the query, or SQLite might begin with all visits of the species.
    return {
        event_id: Origin(path, visit_id, start)
        for event_id, path, visit_id, start, name in rows
        if scientific_name is None or name.lower() == scientific_name.lower()
    }

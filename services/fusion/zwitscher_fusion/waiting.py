"""Doubtful candidates wait for a review, but only so many. The rest go, with their media."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from zwitscher.store.history import STORED, latest_sequence
from zwitscher.store.schema import (
    DOUBTFUL,
    embeddings,
    events,
    evidence,
    lessons,
    media,
    observations,
    rescorings,
    tracks,
)

MOST_WAITING = 500
DROPPED_AT_ONCE = 200
# Until then its clip may still come, and a page may yet have to learn that it was retracted.
GRACE = timedelta(minutes=5)
# So far back, photos that no observation shows are looked for.
SWEPT = timedelta(days=1)


def drop_surplus(db: sa.Connection, today: datetime) -> list[str]:
    """Returns the paths of the files that nothing needs any more.

    Those with nothing to review go first, and then the oldest of the most numerous species.
    """
    column = observations.c
    reviewable = (column.clip.is_(STORED) | column.photo.is_(STORED)) & (column.evidence_count > 0)
    turn = sa.func.row_number().over(
        partition_by=column.scientific_name, order_by=(reviewable.desc(), column.start.desc())
    )
    surplus = (
        sa.select(column.id)
        .where(sa.text(DOUBTFUL), column.closed, column.end < today - GRACE)
        .where(~column.starred, column.note.is_(None))
        .order_by(reviewable.desc(), turn, column.start.desc())
        .offset(MOST_WAITING)
        .limit(DROPPED_AT_ONCE)
    )
    latest, paths = latest_sequence(db), []
    for observation_id in db.scalars(surplus).all():
        family = _with_those_merged_into(db, observation_id)
        if latest not in family.values():
            shown = evidence.delete().filter_by(observation_id=observation_id)
            event_ids = db.scalars(shown.returning(evidence.c.event_id)).all()
            db.execute(observations.delete().where(column.id.in_(family)))
            paths += [path for each in set(event_ids) for path in drop_if_unused(db, each)]
    return paths


def drop_strays(db: sa.Connection, today: datetime) -> list[str]:
    """Returns the paths of the photos of tracks that proved to be no bird.

    The tracks stay, so that the redelivery of an earlier revision changes nothing.
    """
    strays = sa.select(events.c.id).filter_by(modality="seen")
    strays = strays.where(events.c.end.between(today - SWEPT, today - GRACE))
    for table in (evidence, lessons):
        strays = strays.where(~sa.exists().where(table.c.event_id == events.c.id))
    db.execute(embeddings.delete().where(embeddings.c.event_id.in_(strays)))
    photos = media.delete().where(media.c.event_id.in_(strays), media.c.path.is_not(None))
    return list(db.scalars(photos.returning(media.c.path)))


def _with_those_merged_into(db: sa.Connection, observation_id: str) -> dict[str, int]:
    """Each with its sequence number."""
    rows = sa.select(observations.c.id, observations.c.sequence)
    family = rows.filter_by(id=observation_id).cte(recursive=True)
    family = family.union_all(rows.join(family, observations.c.merged_into == family.c.id))
    return dict(db.execute(family.select()).all())


def drop_if_unused(db: sa.Connection, event_id: str) -> list[str]:
    """Returns the paths of its files, unless another event shares them."""
    if any(db.scalar(table.select().filter_by(event_id=event_id)) for table in (evidence, lessons)):
        return []
    paths = db.scalars(media.delete().filter_by(event_id=event_id).returning(media.c.path)).all()
    for table in (embeddings, tracks, rescorings):
        db.execute(table.delete().filter_by(event_id=event_id))
    event = db.execute(events.select().filter_by(id=event_id)).one()
    db.execute(events.delete().filter_by(id=event_id, deleted=False))
    # A stand-in's window and BirdNET's opinion of it share their clip.
    twins = sa.select(media.c.path).join(events)
    shared = db.scalars(twins.where(events.c.modality == event.modality, events.c.end == event.end))
    return list(set(filter(None, paths)) - set(shared))

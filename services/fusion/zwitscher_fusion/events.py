"""Species events in the database: storing them, and finding those that bear on each other."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from zwitscher.messages import SpeciesEvent, Track
from zwitscher.observations import VISIT_GAP
from zwitscher.sound import LONGEST_WINDOW
from zwitscher.store.schema import events, evidence, observations, tracks


def store_event(db: sa.Connection, event: SpeciesEvent) -> bool:
    """Whether it was new, and not a repetition or an outdated revision of a track."""
    row = event.model_dump(
        include={"station", "source", "modality", "end", "model", "range_filtered", "stand_in"}
    )
    row |= {"id": event.subject, "start": event.time, "analysed_since": event.analysed_since}
    if event.track is None:
        return bool(db.execute(insert(events).on_conflict_do_nothing(), row).rowcount)
    if db.scalar(sa.select(events.c.deleted).filter_by(id=event.subject)):
        return False
    known = db.scalar(sa.select(tracks.c.revision).filter_by(event_id=event.subject))
    if known is not None and known >= event.track.revision:
        return False
    track = event.track.model_dump(exclude={"id"}) | event.model_dump(include={"candidates"})
    for table, values in ((events, row), (tracks, track | {"event_id": event.subject})):
        db.execute(insert(table).values(values).on_conflict_do_update(set_=values))
    return True


def is_discarded(db: sa.Connection, event_id: str) -> bool:
    """Whether the owner deleted its observation, and no other rests on it."""
    needed = sa.exists().where(evidence.c.event_id == event_id)
    return bool(db.scalar(sa.select(events.c.deleted).filter_by(id=event_id).where(~needed)))


def tracks_near(
    db: sa.Connection, station: str, start: datetime, end: datetime
) -> list[SpeciesEvent]:
    return _tracks(db, events.c.modality == "seen", *_near(station, start, end))


def tracks_of(db: sa.Connection, observation_id: str) -> list[SpeciesEvent]:
    owned = sa.select(evidence.c.event_id).filter_by(observation_id=observation_id)
    return _tracks(db, events.c.id.in_(owned))


def heard_near(db: sa.Connection, event: SpeciesEvent) -> dict[str, float]:
    """Each species' best score."""
    species = observations.c.scientific_name
    query = (
        sa.select(species, sa.func.max(evidence.c.confidence))
        .select_from(events.join(evidence).join(observations))
        .where(events.c.modality == "heard", *_near(event.station, event.time, event.end))
        .where(evidence.c.role == "counts", observations.c.verdict.is_distinct_from("rejected"))
        .where(observations.c.range_check != "unexpected")
        .where(events.c.end <= event.end + VISIT_GAP + LONGEST_WINDOW)  # ends the index's scan
        .group_by(species)
    )
    return dict(db.execute(query).all())


def _near(station: str, start: datetime, end: datetime) -> list[sa.ColumnElement[bool]]:
    """As near as two parts of one visit, so that a song that names a track also joins it."""
    return [
        events.c.station == station,
        events.c.end >= start - VISIT_GAP,
        events.c.start <= end + VISIT_GAP,
    ]


def _tracks(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[SpeciesEvent]:
    rows = db.execute(sa.select(events, tracks).join(tracks).where(*conditions)).mappings()
    return [SpeciesEvent(**row, time=row["start"], track=Track(**row)) for row in rows]

"""The owner's verdicts: what each does to its observation, and what it teaches."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy import RowMapping
from sqlalchemy.dialects.sqlite import insert

from zwitscher.errors import ZwitscherError
from zwitscher.messages import Review
from zwitscher.species import NO_BIRD, UNIDENTIFIED, Species
from zwitscher.store.history import MEDIA_KINDS, best_media
from zwitscher.store.schema import (
    embeddings,
    events,
    evidence,
    lessons,
    observations,
    rescorings,
    reviews,
)
from zwitscher_fusion.grouping import Grouping

LATELY = timedelta(days=14)


def apply_review(db: sa.Connection, grouping: Grouping, review: Review) -> str:
    """Returns the id of the observation that now holds the evidence."""
    if done := db.scalar(sa.select(reviews.c.observation_id).filter_by(id=review.request_id)):
        return str(done)
    row = _surviving(grouping, review.observation_id)
    named = Species(row["scientific_name"], row["common_name"])
    meant = _as_spelt_before(db, review.species) if review.species else named
    renamed = meant if meant[0] != named[0] else None
    entry = {"id": review.request_id, "observation_id": row["id"], "time": review.time}
    db.execute(reviews.insert(), entry | {"verdict": review.verdict, "scientific_name": named[0]})
    verdicts = {named: review.verdict == "confirmed" and not renamed}
    if named == UNIDENTIFIED:
        verdicts = {Species(NO_BIRD, NO_BIRD): review.verdict == "rejected"}
    if renamed:
        verdicts[renamed] = True
    _teach(db, row, verdicts, review.time)  # first, since the roles decide what is shown
    if renamed:  # its scores were for another species
        counting = evidence.update().filter_by(observation_id=row["id"], role="counts")
        db.execute(counting, {"role": "extends"})
        cancel_rescoring(db, row["id"])
    grouping.judge(row, review.verdict, renamed)
    return str(_surviving(grouping, row["id"])["id"])


def cancel_rescoring(db: sa.Connection, observation_id: str) -> None:
    """Or BirdNET, asked about another bird in its clips, might name the same species anew."""
    own = sa.select(evidence.c.event_id).filter_by(observation_id=observation_id)
    db.execute(rescorings.delete().where(rescorings.c.event_id.in_(own)))


def here_lately(db: sa.Connection, station: str, today: datetime) -> frozenset[str]:
    column = observations.c
    by_two_senses = (column.modality == "heard_and_seen") & (column.grounds == "clear_picture")
    query = sa.select(column.scientific_name)  # with DISTINCT, SQLite would read all years
    query = query.filter_by(station=station, status="confirmed")
    query = query.where(
        column.start >= today - LATELY, (column.verdict == "confirmed") | by_two_senses
    )
    return frozenset(db.scalars(query))


def _surviving(grouping: Grouping, observation_id: str) -> RowMapping:
    if (row := grouping.surviving(observation_id)) and row["evidence_count"]:
        return row
    raise ZwitscherError("The observation is gone, or has lost all its evidence to others.")


def _as_spelt_before(db: sa.Connection, species: Species) -> Species:
    """Visits take `frog` and `Frog` for one class, so a head must not learn two."""
    column = observations.c
    query = sa.select(column.scientific_name, column.common_name).limit(1)
    known = db.execute(query.filter_by(scientific_name=species.scientific_name)).first()
    return Species(*known) if known and known[0] != species.scientific_name else species


def _teach(
    db: sa.Connection, row: RowMapping, verdicts: dict[Species, bool], time: datetime
) -> None:
    """About what the owner is shown now, and what an earlier review of it was about."""
    shown = {db.scalar(best_media(row["id"], kind, events.c.id)) for kind in MEDIA_KINDS}
    own = sa.select(evidence.c.event_id).filter_by(observation_id=row["id"])
    earlier = sa.select(lessons.c.event_id).filter_by(scientific_name=row["scientific_name"])
    shown.update(db.scalars(earlier.where(lessons.c.event_id.in_(own))))
    embedded = sa.select(embeddings.c.event_id).where(embeddings.c.event_id.in_(shown - {None}))
    for event_id in db.scalars(embedded).all():
        for species, present in verdicts.items():
            lesson = {"event_id": event_id, **species._asdict(), "present": present, "time": time}
            db.execute(insert(lessons).values(lesson).on_conflict_do_update(set_=lesson))

"""Reading what reviews have taught, and the embeddings that it applies to."""

from collections import defaultdict
from datetime import datetime, timedelta

import sqlalchemy as sa

from zwitscher.learning.fitting import Example
from zwitscher.messages import Embedding, Sense
from zwitscher.species import Species
from zwitscher.store.schema import embeddings, events, evidence, lessons, observations
from zwitscher.times import EPOCH

# Within this, two examples may be the same bird on the same branch.
OCCASION = timedelta(minutes=10)
# Of the latest examples that nobody reviewed: of each reviewed species, and of any.
UNREVIEWED_OF_EACH = 20
UNREVIEWED_OF_ANY = 800

_EXAMPLES = sa.select(embeddings, events.c.source, events.c.start).join_from(embeddings, events)


def latest_lessons(db: sa.Connection) -> dict[Sense, datetime]:
    # As a join, SQLite would read every event to have them in the order of their modality.
    of_event = sa.select(events.c.modality).where(events.c.id == lessons.c.event_id)
    modality = of_event.scalar_subquery().label("modality")
    return dict(
        db.execute(sa.select(modality, sa.func.max(lessons.c.time)).group_by(modality)).all()
    )


def examples_for(db: sa.Connection, sense: Sense) -> tuple[str, list[Example]]:
    """With the name of their model, which is that of the latest embedding."""
    of_sense = _EXAMPLES.where(events.c.modality == sense).order_by(embeddings.c.id.desc())
    size = sa.func.length(embeddings.c.vector)  # the owner's own model may change and keep its name
    newest = db.execute(of_sense.with_only_columns(events.c.model, size).limit(1)).first()
    if newest is None:
        return "", []
    model, dimensions = newest
    of_model = of_sense.where(events.c.model == model, size == dimensions)
    verdicts: dict[str, dict[Species, bool]] = defaultdict(dict)
    for lesson in db.execute(sa.select(lessons).join(events).where(events.c.model == model)):
        species = Species(lesson.scientific_name, lesson.common_name)
        verdicts[lesson.event_id][species] = lesson.present
    queries = [
        of_model.where(embeddings.c.event_id.in_(sa.select(lessons.c.event_id))),
        of_model.limit(UNREVIEWED_OF_ANY),
    ]
    for name in {species.scientific_name for each in verdicts.values() for species in each}:
        visits = sa.select(observations.c.id).filter_by(scientific_name=name)
        latest = visits.order_by(observations.c.start.desc()).limit(2 * UNREVIEWED_OF_EACH)
        shown = sa.select(evidence.c.event_id).where(evidence.c.observation_id.in_(latest))
        queries.append(of_model.where(embeddings.c.event_id.in_(shown)).limit(UNREVIEWED_OF_EACH))
    rows = {row.event_id: row for query in queries for row in db.execute(query)}
    return model, [
        Example(
            key=key,
            group=f"{row.source} {(row.start - EPOCH) // OCCASION}",
            embedding=Embedding(vector=row.vector, logits=row.logits),
            verdicts=verdicts[key],
            complete=sense == "seen" and any(verdicts[key].values()),  # a track is one bird
        )
        for key, row in rows.items()
    ]

"""The owner's stars, notes and deletions."""

import sqlalchemy as sa

from zwitscher.errors import ZwitscherError
from zwitscher.messages import Deletion, Edit
from zwitscher.store.schema import events, evidence, lessons, observations, reviews
from zwitscher_fusion.grouping import Grouping
from zwitscher_fusion.reviews import cancel_rescoring
from zwitscher_fusion.waiting import drop_if_unused


def apply_edit(grouping: Grouping, edit: Edit) -> str:
    """Returns the id of the observation that now holds the evidence."""
    row = grouping.surviving(edit.observation_id)
    if row is None or row["status"] == "deleted":
        raise ZwitscherError("The observation is gone.")
    grouping.mark(
        row,
        starred=row["starred"] if edit.starred is None else edit.starred,
        note=row["note"] if edit.note is None else edit.note or None,
    )
    return str(row["id"])


def apply_deletion(db: sa.Connection, grouping: Grouping, deletion: Deletion) -> list[str]:
    """Returns the paths of the files that nothing needs any more."""
    if (row := grouping.surviving(deletion.observation_id)) is None:
        return []
    cancel_rescoring(db, row["id"])
    own = {"observation_id": row["id"]}
    db.execute(reviews.delete().filter_by(**own))
    event_ids = db.scalars(evidence.delete().filter_by(**own).returning(evidence.c.event_id)).all()
    grouping.bury(row)
    paths = []
    for event_id in set(event_ids):
        db.execute(events.update().filter_by(id=event_id), {"deleted": True})
        _unlearn(db, event_id)
        paths += drop_if_unused(db, event_id)
    return paths


def _unlearn(db: sa.Connection, event_id: str) -> None:
    """What the reviews of other birds in the same window taught stays."""
    others = sa.select(evidence.c.observation_id).filter_by(event_id=event_id)
    reviewed = observations.c.id.in_(others), observations.c.verdict.is_not(None)
    their_names = sa.union(
        sa.select(observations.c.scientific_name).where(*reviewed),
        sa.select(reviews.c.scientific_name).where(reviews.c.observation_id.in_(others)),
    )
    taught = lessons.delete().filter_by(event_id=event_id)
    db.execute(taught.where(lessons.c.scientific_name.not_in(their_names)))

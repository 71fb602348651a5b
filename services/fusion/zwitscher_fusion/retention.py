"""Which clips and photos go when the disk runs short, or when they pass the owner's age.

Observations stay, and say why their media is gone.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, partial

import sqlalchemy as sa

from zwitscher.messages import Withheld
from zwitscher.store.history import best_media, latest_sequence
from zwitscher.store.schema import (
    confirmed_with,
    evidence,
    lessons,
    media,
    observations,
    rescorings,
)
from zwitscher_fusion.grouping import Grouping

BEST_OF_EACH_SPECIES = 10
LOOKED_AT_AT_ONCE = 200
REMOVED_AT_ONCE = 20

_FILES = sa.select(media.c.path).distinct().order_by(media.c.path).limit(LOOKED_AT_AT_ONCE)
_TREASURED = sa.or_(
    observations.c.imported_from.is_not(None),
    observations.c.starred,
    observations.c.verdict.is_not(None),
    observations.c.note.is_not(None),
    ~observations.c.closed,
    sa.exists().where(lessons.c.event_id == media.c.event_id),
)
# A row for each observation that a file is evidence for.
_USES = (
    sa.select(media.c.path, media.c.kind, media.c.end, observations.c.id)
    .add_columns(observations.c.scientific_name, observations.c.status)
    .add_columns(_TREASURED.label("treasured"))
    .select_from(media.outerjoin(evidence, evidence.c.event_id == media.c.event_id))
    .outerjoin(observations, observations.c.id == evidence.c.observation_id)
)


@dataclass
class Removed:
    paths: list[str] = field(default_factory=list)
    changes: range = range(0)
    """The change numbers that this took."""


@dataclass
class Pass:
    """One walk through the files, from the oldest day on, which is the order of their paths."""

    reason: Withheld
    extras_only: bool = False
    """Only what no page shows: all but a visit's best clip and its best photo."""
    position: str = ""
    finished: bool = False

    def step(self, db: sa.Connection, before: datetime) -> Removed:
        """A bounded piece of work. The caller removes the files once it has committed."""
        last_day = f"media/{before:%Y/%m/%d}/~"
        query = _FILES.where(media.c.path > self.position, media.c.path < last_day)
        uses: dict[str, list[sa.Row[*tuple[object, ...]]]] = {
            path: [] for path in db.scalars(query)
        }
        for use in db.execute(_USES.where(media.c.path.in_(uses))):
            uses[use.path].append(use)
        best_of = cache(partial(_best_of, db))
        doomed: list[str] = []
        position = self.position
        for position, its_uses in uses.items():
            if not any(
                use.end >= before
                or use.treasured
                or (self.extras_only and _is_shown(db, use.id, use.kind, use.path))
                or (use.status == "confirmed" and use.id in best_of(use.scientific_name, use.kind))
                for use in its_uses
            ):
                doomed.append(position)
                if len(doomed) == REMOVED_AT_ONCE:
                    break
        first = latest_sequence(db) + 1
        _strike(db, doomed, self.reason)
        self.position, self.finished = position, not uses
        return Removed(doomed, range(first, latest_sequence(db) + 1))


def start_of_kept_days(db: sa.Connection, days: int, today: datetime) -> datetime | None:
    """Only days with an observation count, so a clock that leaps years ahead adds just one."""
    start = observations.c.start
    latest_before = sa.select(sa.func.max(start)).where(
        start < sa.bindparam("edge", type_=start.type)
    )
    edge = today + timedelta(milliseconds=1)
    for _ in range(days + 1):
        if (latest := db.scalar(latest_before, {"edge": edge})) is None:
            return None
        edge = latest.replace(hour=0, minute=0, second=0, microsecond=0)
    return edge


def _best_of(db: sa.Connection, scientific_name: str, kind: str) -> set[str]:
    query = sa.select(observations.c.id).filter_by(scientific_name=scientific_name)
    query = query.where(sa.text(confirmed_with(kind))).order_by(observations.c.merit.desc())
    return set(db.scalars(query.limit(BEST_OF_EACH_SPECIES)))


def _is_shown(db: sa.Connection, observation_id: str | None, kind: str, path: str) -> bool:
    return bool(
        observation_id and db.scalar(best_media(observation_id, kind, media.c.path)) == path
    )


def _strike(db: sa.Connection, paths: list[str], reason: Withheld) -> None:
    if not paths:
        return
    struck = media.update().where(media.c.path.in_(paths)).values(path=None, withheld=reason)
    event_ids = db.scalars(struck.returning(media.c.event_id)).all()
    db.execute(
        rescorings.delete().filter_by(state="waiting").where(rescorings.c.event_id.in_(event_ids))
    )
    owners = sa.select(evidence.c.observation_id).where(evidence.c.event_id.in_(event_ids))
    for observation_id in db.scalars(owners.distinct()).all():
        Grouping(db, None).note_media(observation_id)

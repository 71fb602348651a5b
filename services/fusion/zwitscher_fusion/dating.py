"""Dating records rightly, although the machine's clock starts in the past and steps.

What was recorded while the clock was synchronised is settled, and so is what earlier boots
recorded. All since is unsure: it moves with every step of the clock, but never to before what is
settled, so that visits of two different days cannot meet.
"""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import get_args

import sqlalchemy as sa

from zwitscher.clock import NO_CLOCK, Clock
from zwitscher.messages import Result, Sense, SpeciesEvent
from zwitscher.observations import LONGEST_VISIT, VISIT_GAP
from zwitscher.store.schema import (
    clocks,
    efforts,
    events,
    evidence,
    gaps,
    media,
    observations,
    rescorings,
)
from zwitscher.store.spans import Timeline
from zwitscher.times import EPOCH, MILLISECOND, to_milliseconds
from zwitscher_fusion.grouping import Grouping, moved

# Capture may have begun this long before fusion first ran.
USUAL_HEAD_START_SECONDS, LONGEST_HEAD_START_SECONDS = 15.0, 600.0
REACHED_ROUNDING = timedelta(seconds=15)


@dataclass(frozen=True)
class Dating:
    """How the records are dated."""

    boot: str
    zero: int
    unsure_from: float | None
    """In uptime. None while the clock is synchronised."""
    earliest: datetime
    """The earliest date that this moment can have had."""

    @property
    def clock(self) -> Clock:
        return Clock(boot=self.boot, zero=self.zero)

    @classmethod
    def at_boot(cls, machine: Clock, uptime: float, settled_until: datetime | None) -> "Dating":
        if settled_until and machine.at(uptime) < (earliest := settled_until + VISIT_GAP):
            unsure_from = max(uptime - USUAL_HEAD_START_SECONDS, 0)
            return cls(machine.boot, _zero(earliest, unsure_from), unsure_from, earliest)
        earliest = settled_until or EPOCH
        after_it = (earliest - machine.at(0)).total_seconds()
        unsure_from = max(uptime - LONGEST_HEAD_START_SECONDS, after_it, 0)
        return cls(machine.boot, machine.zero, unsure_from, earliest)

    def following(self, machine: Clock, uptime: float, *, synchronised: bool) -> "Dating":
        """What it becomes now that the machine's clock reads so."""
        dating, zero = self, machine.zero
        if synchronised:
            dating = replace(self, unsure_from=None)
        elif self.unsure_from is None:
            dating = replace(self, unsure_from=uptime, earliest=self.clock.at(uptime))
        if dating.unsure_from is not None:
            zero = max(zero, _zero(dating.earliest, dating.unsure_from))
        stepped = self.clock.step_to(Clock(boot=self.boot, zero=zero))
        return replace(dating, zero=zero) if stepped else dating


def load_dating(db: sa.Connection, machine: Clock, uptime: float) -> Dating:
    """And store it, if this is a new boot."""
    if row := db.execute(clocks.select().filter_by(boot=machine.boot)).first():
        return Dating(row.boot, row.zero, row.unsure_from, row.earliest)
    reached = db.scalar(sa.select(sa.func.max(clocks.c.reached)))
    dating = Dating.at_boot(machine, uptime, reached)
    db.execute(clocks.update().where(clocks.c.reached.is_not(None)), {"reached": None})
    db.execute(clocks.insert(), asdict(dating) | {"reached": reached})
    return dating


def clock_of(db: sa.Connection, boot: str) -> Clock | None:
    """That by which the records of an earlier boot are dated."""
    zero = db.scalar(sa.select(clocks.c.zero).filter_by(boot=boot))
    return None if zero is None else Clock(boot=boot, zero=zero)


def note_reached(db: sa.Connection, result: Result) -> None:
    """The next boot's records come after this. It is rounded up, so that it is seldom written."""
    if result.clock:
        behind = clocks.c.reached.is_(None) | (clocks.c.reached < result.end)
        own = clocks.update().filter_by(boot=result.clock.boot)
        db.execute(own.where(behind), {"reached": result.end + REACHED_ROUNDING})


def redate(
    db: sa.Connection, grouping: Grouping, old: Dating, new: Dating, uptime: float
) -> set[int]:
    """Store the new dating, and move what was unsure. Returns the changes that are no news."""
    own = clocks.update().filter_by(boot=new.boot)
    db.execute(own, asdict(new))
    if old.unsure_from is None or not (step := old.clock.step_to(new.clock)):
        return set()
    since, until = old.clock.at(old.unsure_from), old.clock.at(uptime + 1)
    db.execute(own, {"reached": new.clock.at(uptime)})
    _move_events(db, since, until, step)
    no_news = _move_visits(grouping, since, until, step)
    sources = (
        sa.select(table.c.station, table.c.source, table.c.modality).where(table.c.end > since)
        for table in (efforts, gaps)
    )
    for source in db.execute(sa.union(*sources)).all():
        Timeline(db, *source).move(since, until, step)
    return no_news


def _move_visits(grouping: Grouping, since: datetime, until: datetime, step: timedelta) -> set[int]:
    column = observations.c
    live = column.imported_from.is_(None)
    begun = column.start.between(since - LONGEST_VISIT, since + VISIT_GAP)
    at_the_seam = grouping.select(live, begun, column.end > since)
    no_news = grouping.move(step, live, column.start.between(since, until))
    for row in at_the_seam:
        if (row := grouping.get(row["id"]))["evidence_count"] and not row["merged_into"]:
            grouping.regroup(row)
    # A swift that was ruled out in a false January is in season now.
    ruled_out = column.range_check == "unexpected", column.status == "retracted"
    there = column.start.between(since + step, until + step)
    for row in grouping.select(live, there, *ruled_out, column.evidence_count > 0):
        grouping.check_range(row)
    return no_news


def _move_events(db: sa.Connection, since: datetime, until: datetime, step: timedelta) -> None:
    imported = sa.select(evidence.c.event_id).join(observations).correlate(None)
    imported = imported.where(
        observations.c.imported_from.is_not(None),
        observations.c.start.between(since - LONGEST_VISIT, until),
    )
    column = events.c
    unsure = (
        column.modality.in_(get_args(Sense)),  # for the index
        column.end.between(since, until),
        column.start >= since,
        column.id.not_in(imported),
    )
    ids = sa.select(column.id).where(*unsure)
    _move_opinions(db, ids, step)
    db.execute(moved(media, step).where(media.c.event_id.in_(ids)))
    db.execute(moved(events, step).where(*unsure))


def _move_opinions(db: sa.Connection, event_ids: sa.Select[str], step: timedelta) -> None:
    """BirdNET's of a stand-in's clips, which may yet become events. They keep their ids."""
    column = rescorings.c
    query = sa.select(column.id, column.opinion).where(column.opinion.is_not(None))
    for key, stored in db.execute(query.where(column.event_id.in_(event_ids))).all():
        opinion = SpeciesEvent(**stored)
        clock = opinion.clock or NO_CLOCK
        stepped = Clock(boot=clock.boot, zero=clock.zero + step // MILLISECOND)
        opinion = opinion.model_copy(update={"clock": clock}).by(stepped)
        db.execute(
            rescorings.update().filter_by(id=key), {"opinion": opinion.model_dump(mode="json")}
        )


def _zero(moment: datetime, uptime: float) -> int:
    return to_milliseconds(moment) - round(1000 * uptime)

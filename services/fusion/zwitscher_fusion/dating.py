"""Dating records rightly, although the machine's clock starts in the past and steps.

What was recorded while the clock was synchronised is settled, and so is what earlier boots
recorded. All since is unsure: it moves with every step of the clock, but never to before what is
settled, so that visits of two different days cannot meet.
"""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import get_args

import sqlalchemy as sa

from zwitscher.clock import Clock
from zwitscher.messages import Result, Sense
from zwitscher.observations import VISIT_GAP
from zwitscher.store.schema import clocks, efforts, events, evidence, gaps, media, observations
from zwitscher.store.spans import Timeline
from zwitscher.times import EPOCH, MILLISECOND, to_milliseconds
from zwitscher_fusion.grouping import Grouping

# Capture may have begun this long before fusion first ran.
USUAL_HEAD_START_SECONDS, LONGEST_HEAD_START_SECONDS = 15.0, 600.0
LONGEST_VISIT = timedelta(days=1)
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
    row = db.execute(clocks.select()).mappings().first()
    if row and row["boot"] == machine.boot:
        return Dating(row["boot"], row["zero"], row["unsure_from"], row["earliest"])
    dating = Dating.at_boot(machine, uptime, row["reached"] if row else None)
    db.execute(clocks.delete())
    db.execute(clocks.insert(), asdict(dating) | {"reached": row and row["reached"]})
    return dating


def note_reached(db: sa.Connection, result: Result) -> None:
    """The next boot's records come after this. It is rounded up, so that it is seldom written."""
    if result.clock:
        behind = clocks.c.reached.is_(None) | (clocks.c.reached < result.end)
        db.execute(clocks.update().where(behind), {"reached": result.end + REACHED_ROUNDING})


def redate(db: sa.Connection, grouping: Grouping, old: Dating, new: Dating, uptime: float) -> None:
    """Store the new dating, and move what was unsure."""
    db.execute(clocks.update(), asdict(new))
    if old.unsure_from is None or not (step := old.clock.step_to(new.clock)):
        return
    since, until = old.clock.at(old.unsure_from), old.clock.at(uptime + 1)
    db.execute(clocks.update(), {"reached": new.clock.at(uptime)})
    _move_events(db, since, until, step)
    live = observations.c.imported_from.is_(None)
    begun = observations.c.start.between(since - LONGEST_VISIT, since + VISIT_GAP)
    at_the_seam = grouping.select(live, begun, observations.c.end > since)
    for row in grouping.select(live, observations.c.start.between(since, until)):
        grouping.move(row, step)
    for row in at_the_seam:
        if (row := grouping.get(row["id"]))["evidence_count"] and not row["merged_into"]:
            grouping.regroup(row)
    sources = (
        sa.select(table.c.station, table.c.source, table.c.modality).where(table.c.end > since)
        for table in (efforts, gaps)
    )
    for source in db.execute(sa.union(*sources)).all():
        Timeline(db, *source).move(since, until, step)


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
    db.execute(_moved(media, step).where(media.c.event_id.in_(sa.select(column.id).where(*unsure))))
    db.execute(_moved(events, step).where(*unsure))


def _moved(table: sa.Table, step: timedelta) -> sa.Update:
    later = {
        name: sa.type_coerce(table.c[name], sa.Integer) + step // MILLISECOND
        for name in ("start", "end", "analysed_since")
        if name in table.c
    }
    return table.update().values(later)


def _zero(moment: datetime, uptime: float) -> int:
    return to_milliseconds(moment) - round(1000 * uptime)

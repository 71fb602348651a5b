"""What to do with each run, given what the history holds. A dry run stops after this."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

import sqlalchemy as sa

from zwitscher_cli.importing.account import Account
from zwitscher_cli.importing.rows import DAY, Fate, Row
from zwitscher_cli.importing.runs import GAP, Run, bird_key, event_id, with_note

# The clip is tried again where an earlier attempt says nothing of its content.
WITHOUT_A_CLIP = (None, "unchecked", "disk_full", "switched_off")


class Held(NamedTuple):
    """An observation in the history."""

    id: str
    start: int
    end: int
    sequence: int
    status: str
    closed: bool
    imported_from: str | None
    verdict: str | None
    starred: bool
    note: str | None
    clip: str | None
    evidence_count: int

    @property
    def untouched(self) -> bool:
        """It is as an import left it."""
        return self.sequence < 0

    @property
    def decided(self) -> bool:
        return self.status == "deleted" or bool(self.verdict and not self.untouched)

    @property
    def recorded_live(self) -> bool:
        """One that the station only suspected is completed by the import."""
        return not self.imported_from and not (self.status == "retracted" and self.closed)

    def lacks_marks_of(self, run: Run) -> bool:
        return (
            run.verdict not in (None, self.verdict)
            or run.starred > self.starred
            or with_note(self.note or "", run.note) != (self.note or "")
        )


_HELD = ", ".join(f'observations."{name}"' for name in Held._fields)
_KNOWN = f"""
    SELECT events.id, {_HELD} FROM events
    LEFT JOIN evidence ON event_id = events.id
    LEFT JOIN observations ON observations.id = observation_id
    WHERE events.id BETWEEN ? AND ? AND (events.deleted OR observation_id IS NOT NULL)
"""
_NEARBY = f"""
    SELECT station, scientific_name, {_HELD} FROM observations INDEXED BY observations_by_time
    WHERE start BETWEEN ? AND ? AND "end" >= ?
        AND (status = 'deleted' OR status != 'merged' AND evidence_count > 0)
    ORDER BY start
"""


def imported_before(db: sa.Connection, runs: list[Run]) -> dict[str, Held | None]:
    """By event. Those of a deleted observation stay, and belong to none."""
    start, end = _span(runs)
    found = db.exec_driver_sql(_KNOWN, (event_id(start, ""), event_id(end + 1, "")))
    return {row[0]: Held(*row[1:]) if row[1] else None for row in found.all()}


def _span(runs: list[Run]) -> tuple[int, int]:
    return min(run.start for run in runs), max(run.end for run in runs)


@dataclass
class Plan:
    new: list[Run] = field(default_factory=list)
    joining: list[Run] = field(default_factory=list)
    """They touch observations that are there."""
    marking: list[tuple[str, Run]] = field(default_factory=list)
    """Observations that were reviewed in the source since they were imported."""
    without_clip: list[Run] = field(default_factory=list)


class Planner:
    """For one batch of runs."""

    def __init__(
        self, db: sa.Connection, runs: list[Run], least_confidence: float, account: Account
    ) -> None:
        self.plan = Plan()
        self._least, self._account = least_confidence, account
        start, end = _span(runs)
        account.note_span(start, end)
        self._known = imported_before(db, runs)
        self._nearby: defaultdict[str, list[Held]] = defaultdict(list)
        for row in db.exec_driver_sql(_NEARBY, (start - DAY, end + GAP, start - GAP)).all():
            self._nearby[bird_key(row[0], row[1])].append(Held(*row[2:]))
        for run in runs:
            self._consider(run)

    def _consider(self, run: Run) -> None:
        unknown, owners = self._sift(run) if self._known else (run.rows, set())
        touched = self._touched_by(run) if unknown and run.key in self._nearby else []
        held = [*touched, *filter(None, owners)] if touched or owners else []
        for owner in filter(None, owners):
            if owner.untouched and owner.lacks_marks_of(run):
                self.plan.marking.append((owner.id, run))
                self._account.marked_visits += 1
        if unknown and (fate := self._obstacle(run, held, deleted=None in owners)):
            self._account.skip_rows(fate, unknown)
            unknown = []
        if unknown:
            self._add(run, unknown, joins=bool(held) or run.continues)
        if (unknown or any(owners)) and all(each.clip in WITHOUT_A_CLIP for each in held):
            self.plan.without_clip.append(run)

    def _obstacle(self, run: Run, held: list[Held], *, deleted: bool) -> Fate | None:
        if deleted or (held and any(each.decided for each in held)):
            return Fate.DECIDED
        if held and any(each.recorded_live for each in held):
            return Fate.RECORDED_LIVE
        if self._least and run.confidence < self._least and not run.verdict:
            return None if any(each.imported_from for each in held) else Fate.FAINT
        return None

    def _add(self, run: Run, rows: list[Row], *, joins: bool) -> None:
        account = self._account
        account.rows[Fate.ADDED] += len(rows)
        if joins:
            account.longer_visits += not run.continues
            self.plan.joining.append(run.only(rows))
        else:
            account.new_visits += 1
            account.species.add(run.best.traits.scientific_name)
            self.plan.new.append(run)

    def _sift(self, run: Run) -> tuple[list[Row], set[Held | None]]:
        """The rows that are new, and the observations of the others."""
        unknown, owners = [], set()
        for row in run.rows:
            if (key := event_id(row.start, run.key)) not in self._known:
                unknown.append(row)
                continue
            owners.add(owner := self._known[key])
            if owner:
                self._account.rows[Fate.KNOWN] += 1
            else:
                self._account.skip_rows(Fate.DECIDED, [row])
        return unknown, owners

    def _touched_by(self, run: Run) -> list[Held]:
        nearby = self._nearby[run.key]
        after = bisect_right(nearby, run.end + GAP, key=lambda held: held.start)
        backwards = (nearby[at] for at in reversed(range(after)))
        return list(takewhile(lambda held: run.start - held.end <= GAP, backwards))

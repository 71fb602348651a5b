"""Keeping each observation equal to the sum of its evidence, as evidence comes and goes."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

import sqlalchemy as sa
from sqlalchemy import RowMapping

from zwitscher.messages import Candidate, SpeciesEvent, Verdict, ordered_id
from zwitscher.observations import SURE_BY_SOUND, VISIT_GAP, Grounds
from zwitscher.species import RangeTable, Species
from zwitscher.store.history import MEDIA_KINDS, STORED, earliest_sequence, latest_sequence
from zwitscher.store.schema import events, evidence, media, observations, reviews
from zwitscher.times import MILLISECOND, week_of
from zwitscher_fusion.visits import Visit, first_evidence, joined, range_check

_TIME_ALONE = {"best": 0.0, "threshold": 1.0, "notes": (), "grounds": "none"}
_EMPTIED = {"closed": True, "starred": False} | dict.fromkeys(("verdict", "note", *MEDIA_KINDS))


class Grouping:
    """Works within one transaction."""

    def __init__(self, db: sa.Connection, local_range: RangeTable | None) -> None:
        self._db = db
        self._range = local_range

    def select(self, *conditions: sa.ColumnExpressionArgument[bool]) -> list[RowMapping]:
        return list(self._db.execute(observations.select().where(*conditions)).mappings())

    def get(self, observation_id: str) -> RowMapping:
        return self.select(observations.c.id == observation_id)[0]

    def surviving(self, observation_id: str) -> RowMapping | None:
        """The observation, or the one that it was merged into."""
        for row in self.select(observations.c.id == observation_id):
            return self.surviving(row["merged_into"]) if row["merged_into"] else row
        return None

    def owners(self, event_id: str) -> list[RowMapping]:
        ids = sa.select(evidence.c.observation_id).filter_by(event_id=event_id)
        return self.select(observations.c.id.in_(ids))

    def add(self, event: SpeciesEvent, candidate: Candidate, grounds: Grounds) -> str:
        """Returns the id of the observation that it went into."""
        visit = self._range_checked(first_evidence(event, candidate, grounds))
        observation_id = self._place(event.station, visit)
        self.link(event, candidate, grounds, observation_id)
        return observation_id

    def link(self, event: SpeciesEvent, candidate: Candidate, grounds: Grounds, to: str) -> None:
        """The observation itself stays as it is, until it is regrouped."""
        link = {"event_id": event.subject, "observation_id": to, "grounds": grounds}
        link |= candidate.model_dump(exclude=set(Species._fields)) | {"role": "counts"}
        self._db.execute(evidence.insert().prefix_with("OR IGNORE"), link)

    def revise(self, event: SpeciesEvent, naming: tuple[Candidate, Grounds] | None) -> None:
        """Put a track where its naming now belongs. An observation of it alone goes with it."""
        former = next(iter(self.owners(event.subject)), None)
        if former and former["verdict"]:  # it stays what the owner said, and only grows longer
            first, *others = self._pieces(former)
            self._place(event.station, sum(others, first), heir=former)
            return
        self._db.execute(evidence.delete().filter_by(event_id=event.subject))
        rest = self._pieces(former) if former else []
        if former and rest and not (naming and _is_of(former, naming[0])):
            self.regroup(former)
            former, rest = None, []
        if naming:
            visit = sum(rest, self._range_checked(first_evidence(event, *naming)))
            observation_id = self._place(event.station, visit, heir=former)
            self.link(event, *naming, observation_id)
            self.note_media(observation_id)
        elif former:
            self.regroup(former)

    def regroup(self, row: RowMapping, species: Species | None = None) -> None:
        """Make an observation anew from its evidence, perhaps as another species.

        What has left it may have been all that held the rest together, or all that there was.
        """
        pieces = self._pieces({**row, **(species._asdict() if species else {})})
        # Empty meanwhile, so that no part of it is joined to what it was.
        self._change(row, status="retracted", closed=True, evidence_count=0, grounds="none")
        believed_first = sorted(joined(pieces), key=lambda visit: visit.grounds == "none")
        for visit in believed_first[1:]:
            split_off = self._place(row["station"], visit)
            during = sa.exists().where(
                events.c.id == evidence.c.event_id, events.c.start.between(visit.start, visit.end)
            )
            moving = evidence.update().filter_by(observation_id=row["id"]).where(during)
            self._db.execute(moving.values(observation_id=split_off))
            self.note_media(split_off)
        if believed_first:
            self._place(row["station"], believed_first[0], heir=self.get(row["id"]))
        self.note_media(row["id"])

    def judge(self, row: RowMapping, verdict: Verdict, species: Species | None) -> None:
        """The verdict also holds for evidence that joins the visit later."""
        self._change(row, verdict=verdict)
        self.regroup(self.get(row["id"]), species)

    def mark(self, row: RowMapping, *, starred: bool, note: str | None) -> None:
        self._change(row, starred=starred, note=note)

    def move(self, step: timedelta, *conditions: sa.ColumnElement[bool]) -> set[int]:
        """In one statement, for it may be months. Returns the closed ones' new sequence numbers."""
        column = observations.c
        lowest = self._db.scalar(sa.select(sa.func.min(column.sequence)).where(*conditions))
        if lowest is None:
            return set()
        renumbered = column.sequence + (self._next_sequence() - lowest)
        moving = moved(observations, step).where(*conditions).values(sequence=renumbered)
        rows = self._db.execute(moving.returning(column.sequence, column.closed))
        return {sequence for sequence, closed in rows if closed}

    def bury(self, row: RowMapping) -> None:
        """Without evidence it touches no other visit, so nothing joins it or revives it."""
        self._change(row, status="deleted", evidence_count=0, grounds="none", notes=(), **_EMPTIED)

    def close_visits(self, known_until: datetime) -> None:
        """Close those whose species has been absent for long enough."""
        for row in self.select(sa.text("closed = 0"), observations.c.end < known_until - VISIT_GAP):
            self._change(row, closed=True, status=_visit(row).status(closed=True))

    def check_range(self, row: RowMapping) -> None:
        visit = self._range_checked(_visit(row))
        self._change(row, range_check=visit.range_check, status=visit.status(closed=row["closed"]))

    def note_media(self, observation_id: str) -> None:
        """For each kind: that there is some, or else why there is none."""
        query = (
            sa.select(media.c.kind, sa.func.coalesce(media.c.withheld, STORED))
            .join_from(evidence, media, evidence.c.event_id == media.c.event_id)
            .where(evidence.c.observation_id == observation_id)
            .distinct()
        )
        best_last = sorted(self._db.execute(query), key=lambda row: (row[1] == STORED, row[1]))
        states = dict.fromkeys(MEDIA_KINDS) | dict(best_last)
        self._change(self.get(observation_id), **states)

    def announce(self, observation_id: str) -> None:
        """For a change that its row does not show, such as a better photo."""
        sequence = {"sequence": self._next_sequence()}
        self._db.execute(observations.update().filter_by(id=observation_id), sequence)

    def _place(self, station: str, visit: Visit, heir: RowMapping | None = None) -> str:
        """Join `visit` to those that it touches. All evidence of `heir` is in `visit` already."""
        rows = [row for row in self._touched_by(station, visit) if row != heir]
        visit = sum(map(_visit, rows), visit)
        rows += [heir] if heir else []
        if not rows:
            return self._create(station, visit)
        # The id that others are likeliest to have acted on lives on.
        kept, *absorbed = sorted(rows, key=lambda row: not row["was_confirmed"])
        self._update(kept, visit)
        for row in absorbed:
            self._merge(row, into=kept["id"])
        return str(kept["id"])

    def _pieces(self, row: Mapping[Any, Any]) -> list[Visit]:
        """Each piece of an observation's evidence as a visit of its own, earliest first."""
        query = sa.select(evidence, events).join(events).order_by(events.c.start)
        query = query.where(evidence.c.observation_id == row["id"], evidence.c.role != "replaced")
        pieces = self._db.execute(query).mappings()
        return [self._range_checked(_visit({**row, **_alone(piece)})) for piece in pieces]

    def _touched_by(self, station: str, visit: Visit) -> list[RowMapping]:
        """Oldest first. One species' visits never overlap, so the search ends at the first miss."""
        column = observations.c
        backwards = (
            observations.select()
            .filter_by(station=station, scientific_name=visit.scientific_name, merged_into=None)
            .where(column.start <= visit.end + VISIT_GAP, column.evidence_count > 0)
            .order_by(column.start.desc())
        )
        with self._db.execute(backwards) as rows:
            return list(takewhile(lambda row: _visit(row).touches(visit), rows.mappings()))[::-1]

    def _range_checked(self, visit: Visit) -> Visit:
        if self._range is None or visit.range_check == "expected":
            return visit
        expected = self._range.expects(visit.scientific_name, week_of(visit.start))
        return replace(visit, range_check="expected" if expected else "unexpected")

    def _create(self, station: str, visit: Visit) -> str:
        sequence = self._next_sequence()
        observation_id = ordered_id(int(visit.start.timestamp()), station, str(sequence))
        status = visit.status(closed=False)
        row = {"id": observation_id, "station": station, "sequence": sequence, "closed": False}
        row |= {"status": status, "was_confirmed": status == "confirmed"}
        self._db.execute(observations.insert(), _columns(visit) | row)
        return observation_id

    def _update(self, row: RowMapping, visit: Visit) -> None:
        if visit != _visit(row):
            self._change(row, **_columns(visit), status=visit.status(closed=False), closed=False)

    def _merge(self, row: RowMapping, into: str) -> None:
        for table in (evidence, reviews):
            self._db.execute(
                table.update().filter_by(observation_id=row["id"]), {"observation_id": into}
            )
        self.note_media(into)
        kept = self.get(into)
        note = "\n".join(dict.fromkeys(filter(None, (kept["note"], row["note"]))))
        self.mark(kept, starred=kept["starred"] or row["starred"], note=note or None)
        self._change(row, status="merged", merged_into=into, **_EMPTIED)

    def _change(self, row: RowMapping, **values: object) -> None:
        """Subscribers are told of every new sequence number, so only a real change takes one."""
        # SQLite rewrites the indexes of every column that is set, changed or not.
        if values := {name: value for name, value in values.items() if row[name] != value}:
            values["sequence"] = self._next_sequence(row)
            if values.get("status") == "confirmed":
                values["was_confirmed"] = True
            self._db.execute(observations.update().filter_by(id=row["id"]), values)

    def _next_sequence(self, row: RowMapping | None = None) -> int:
        return latest_sequence(self._db) + 1


class QuietGrouping(Grouping):
    """For imports: the same rules, but no subscriber is told, and nothing is filtered again."""

    def __init__(self, db: sa.Connection) -> None:
        super().__init__(db, None)

    def take_in(self, station: str, visit: Visit) -> str:
        """Returns the id of the observation that its evidence is to be linked to."""
        return self._place(station, visit)

    def close(self, row: RowMapping, imported_from: str) -> None:
        origin, status = row["imported_from"] or imported_from, _visit(row).status(closed=True)
        self._change(row, closed=True, status=status, imported_from=origin)

    def _next_sequence(self, row: RowMapping | None = None) -> int:
        return int(row["sequence"]) if row else earliest_sequence(self._db) - 1


def moved(table: sa.Table, step: timedelta) -> sa.Update:
    later = {
        name: sa.type_coerce(table.c[name], sa.Integer) + step // MILLISECOND
        for name in ("start", "end", "analysed_since")
        if name in table.c
    }
    return table.update().values(later)


def _visit(row: Mapping[Any, Any]) -> Visit:
    return Visit(**{field.name: row[field.name] for field in fields(Visit)})


def _columns(visit: Visit) -> dict[str, Any]:
    return asdict(visit) | {"confidence": visit.confidence}


def _alone(piece: RowMapping) -> dict[Any, Any]:
    """The fields of a visit that one piece of evidence gives."""
    return {
        **piece,
        "best": piece["confidence"],
        "second": 0.0,
        "threshold": piece["threshold"] or SURE_BY_SOUND,
        "range_check": range_check(piece["notes"], filtered=piece["range_filtered"]),
        "evidence_count": 1,
        **(_TIME_ALONE if piece["role"] == "extends" else {}),
    }


def _is_of(row: RowMapping, candidate: Candidate) -> bool:
    return bool(row["scientific_name"] == candidate.scientific_name)

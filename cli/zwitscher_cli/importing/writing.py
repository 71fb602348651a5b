"""Putting runs into the history in bulk, in turns with a station that is running."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from zwitscher.errors import ZwitscherError
from zwitscher.observations import RangeCheck
from zwitscher.storage.reading import SUSPICION
from zwitscher.store.bulk import counted_together, stamp
from zwitscher.store.database import identity_of
from zwitscher.store.history import earliest_sequence
from zwitscher.store.schema import stations
from zwitscher.times import from_milliseconds
from zwitscher_cli.importing.planning import Plan
from zwitscher_cli.importing.rows import Source
from zwitscher_cli.importing.runs import Run, bird_key, event_id, with_note
from zwitscher_fusion.grouping import QuietGrouping
from zwitscher_fusion.visits import Visit

TURN_SECONDS = 0.5
# A writer that waits for SQLite's lock looks every 100 ms, and would miss a shorter pause.
PAUSE_SECONDS = 0.11
FEWEST_ROWS, MOST_ROWS = 500, 20_000

Values = list[tuple[object, ...]]

_OBSERVATIONS = """
    INSERT INTO observations (id, sequence, station, scientific_name, common_name, confidence, best,
        second, threshold, notes, verdict, modality, start, "end", range_check, model,
        evidence_count, grounds, starred, note, imported_from, closed, status, was_confirmed)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, nullif(?11, ''), ?12, ?13, ?14, ?15, ?16,
        ?17, ?18, ?19, nullif(?20, ''), ?21, 1,
        iif(?11 = 'rejected', 'retracted', 'confirmed'), ?11 != 'rejected')
"""
_EVENTS = """
    INSERT OR IGNORE INTO events (id, station, source, modality, start, "end", model,
        range_filtered, stand_in)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)
"""
_EVIDENCE = """
    INSERT INTO evidence (event_id, label, confidence, score, threshold, notes, grounds, role,
        observation_id)
    VALUES (?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?)
"""


class Turns:
    """Short transactions with pauses between them, on a machine of any speed."""

    def __init__(self, db: sa.Connection, database: Path) -> None:
        self.db, self._database, self._file = db, database, identity_of(database)
        for pragma in ("temp_store = MEMORY", "cache_size = -20000"):
            db.connection.cursor().execute(f"PRAGMA {pragma}")
        self.rows = 4 * FEWEST_ROWS
        """As many as fit into one."""
        self._ended = 0.0

    @contextmanager
    def take(self, rows: int = 0, *, pause: bool = True) -> Iterator[None]:
        if pause:
            time.sleep(max(self._ended + PAUSE_SECONDS - time.monotonic(), 0))
        with self.db.begin():
            began = time.monotonic()
            yield
            stamp(self.db)
        self._refuse_if_mended()
        self._ended = time.monotonic()
        if rows >= self.rows / 2:
            fitting = int(rows * TURN_SECONDS / (self._ended - began))
            self.rows = min(max(fitting, FEWEST_ROWS), 2 * self.rows, MOST_ROWS)

    def each(self, steps: Iterable[Callable[[], object]]) -> None:
        waiting = deque(steps)
        while waiting:
            with self.take():
                deadline = time.monotonic() + TURN_SECONDS
                while waiting and time.monotonic() < deadline:
                    waiting.popleft()()

    def _refuse_if_mended(self) -> None:
        """The station puts a new file in the place of a damaged one, which this still has open."""
        path = self._database
        if path.with_name(SUSPICION).exists() or identity_of(path) != self._file:
            raise ZwitscherError(
                f"{path} was found damaged. The station mends it when it runs. Then import again."
            )


class Writer:
    def __init__(self, turns: Turns, source: Source) -> None:
        self._turns, self._db, self._program = turns, turns.db, source.program
        self._filtered = int(source.range_filtered)
        self._range_check: RangeCheck = "expected" if source.range_filtered else "unfiltered"
        self._grouping = QuietGrouping(turns.db)

    def register(self, names: Iterable[str], timezone: str | None) -> None:
        """`timezone` is for those that have none."""
        with self._db.begin():
            for name in names:
                self._db.execute(insert(stations).on_conflict_do_nothing(), {"name": name})
                unzoned = stations.update().filter_by(name=name, timezone=None)
                self._db.execute(unzoned, {"timezone": timezone})

    def write(self, plan: Plan) -> None:
        if plan.new:
            self._create(plan.new)
        self._turns.each(partial(self._join, run) for run in plan.joining)
        self._turns.each(partial(self._mark_again, *each) for each in plan.marking)

    def _create(self, runs: Sequence[Run]) -> None:
        with self._db.begin():  # only an import counts down, and only one runs at a time
            first = earliest_sequence(self._db) - len(runs)
        observations: Values = []
        events: Values = []
        evidence: Values = []
        for sequence, run in enumerate(runs, first):
            observation_id, best, traits = event_id(run.start, run.key), run.best, run.best.traits
            pieces = self._link(run, observation_id, events, evidence)
            observations.append((
                observation_id, sequence, traits.station, traits.scientific_name,
                traits.common_name, run.confidence, best.confidence, run.second, traits.threshold,
                " ".join(traits.notes), run.verdict or "", run.modality, run.start, run.end,
                self._range_check, traits.model, pieces, traits.grounds, int(run.starred), run.note,
                self._program,
            ))  # fmt: skip
        with self._turns.take(len(events)), counted_together(self._db):
            self._db.exec_driver_sql(_OBSERVATIONS, observations)
            self._insert(events, evidence)

    def _join(self, run: Run) -> None:
        best, traits = run.best, run.best.traits
        visit = Visit(
            scientific_name=traits.scientific_name,
            common_name=traits.common_name,
            start=from_milliseconds(run.start),
            end=from_milliseconds(run.end),
            best=best.confidence,
            second=run.second,
            threshold=traits.threshold,
            model=traits.model,
            notes=traits.notes,
            modality=run.modality,
            range_check=self._range_check,
            evidence_count=len(run.rows),
            grounds=traits.grounds,
            verdict=run.verdict,
        )
        observation_id = self._grouping.take_in(traits.station, visit)
        events: Values = []
        evidence: Values = []
        self._link(run, observation_id, events, evidence)
        self._insert(events, evidence)
        self._finish(observation_id, run)

    def _mark_again(self, observation_id: str, run: Run) -> None:
        row = self._grouping.surviving(observation_id)
        if row and row["sequence"] < 0:
            if run.verdict:
                self._grouping.judge(row, run.verdict, None)
            self._finish(row["id"], run)

    def _finish(self, observation_id: str, run: Run) -> None:
        row = self._grouping.get(observation_id)
        if row["sequence"] < 0 or not row["imported_from"]:  # else the owner has had a say
            note = with_note(row["note"] or "", run.note) or None
            self._grouping.mark(row, starred=row["starred"] or run.starred, note=note)
        self._grouping.close(row, self._program)

    def _link(self, run: Run, observation_id: str, events: Values, evidence: Values) -> int:
        """Adds its events and their evidence to the lists, and says how many."""
        before = len(events)
        for start, end, traits, confidence, score, *_ in run.rows:
            station, name, _, label, source, model, modality, grounds, notes, threshold = traits
            senses = [(run.key, modality, "counts")]
            if modality == "heard_and_seen":  # an event has one sense
                senses = [
                    (run.key, "heard", "counts"),
                    (bird_key(name, station), "seen", "extends"),
                ]
            for key, sense, role in senses:
                event = event_id(start, key)
                events.append((event, station, source, sense, start, end, model, self._filtered))
                evidence.append((
                    event, label, confidence, score, threshold, " ".join(notes), grounds, role,
                    observation_id,
                ))  # fmt: skip
        return len(events) - before

    def _insert(self, events: Values, evidence: Values) -> None:
        self._db.exec_driver_sql(_EVENTS, events)
        self._db.exec_driver_sql(_EVIDENCE, evidence)

"""Which of the database's changes are news, and which are about the past."""

import time
from datetime import datetime, timedelta

import sqlalchemy as sa

from zwitscher.observations import LONGEST_VISIT, VISIT_GAP, Observation
from zwitscher.store.history import History, latest_sequence
from zwitscher.store.schema import observations
from zwitscher.times import now
from zwitscher_relay.outbox import Outbox

# A visit that ended longer ago than this is history, unless the station is catching up.
FRESH = timedelta(minutes=5)
LONGEST_CATCHING_UP = timedelta(days=2)
# Results that waited for fusion have come by this long after it is back.
SETTLING_SECONDS = 120.0
# Beyond this many changes, as in an import, the recent visits are quicker to look through.
MOST_CHANGES_READ = 1000


class News:
    def __init__(self, engine: sa.Engine, history: History, outbox: Outbox) -> None:
        self._engine, self._history, self._outbox = engine, history, outbox
        self._read = self._reading = 0
        self._disturbed = time.monotonic()
        stored = outbox.recall("horizon")
        self._horizon = datetime.fromisoformat(stored) if stored else now() - VISIT_GAP
        self._saved = self._horizon
        self.save()

    def look(self) -> tuple[list[Observation], bool]:
        """The live, confirmed visits that have changed, and whether any count may have.

        It gives the same ones again until `done` is called.
        """
        moment, column = now(), observations.c
        # The clock may have been set either way.
        self._horizon = min(max(self._horizon, moment - LONGEST_CATCHING_UP), moment - VISIT_GAP)
        with self._engine.connect() as db:
            self._reading = latest_sequence(db)
            if self._reading == self._read:
                return [], False
            query = sa.select(column.id, column.end, column.imported_from).where(
                column.was_confirmed
            )
            if few := 0 < self._reading - self._read <= MOST_CHANGES_READ:
                query = query.where(column.sequence > self._read)
            else:
                query = query.where(column.start >= self._horizon - LONGEST_VISIT)
            rows = db.execute(query).all()
        live = (key for key, end, origin in rows if origin is None and end >= self._horizon)
        visits = [each for each in map(self._history.get, live) if each and _stands(each)]
        return sorted(visits, key=lambda visit: visit.start), bool(rows) or not few

    def done(self, *, results_flow: bool) -> None:
        self._read = self._reading
        if not results_flow:
            self._disturbed = time.monotonic()
        elif time.monotonic() - self._disturbed > SETTLING_SECONDS:
            self._horizon = max(self._horizon, now() - FRESH)

    def save(self, unless_within: timedelta = timedelta()) -> None:
        """What happens from here on, while relay is away, is news when it is back."""
        if abs(self._horizon - self._saved) >= unless_within:
            self._outbox.note("horizon", self._horizon.isoformat())
            self._saved = self._horizon


def _stands(visit: Observation) -> bool:
    """What the owner has reviewed is no news to the owner."""
    return visit.status == "confirmed" and visit.verdict is None


def surviving(history: History, observation_id: str) -> Observation | None:
    """The visit as it is now, or the one that it was merged into, if that is still confirmed."""
    visit = history.get(observation_id)
    if visit and visit.merged_into:
        return surviving(history, visit.merged_into)
    return visit if visit and visit.status == "confirmed" else None

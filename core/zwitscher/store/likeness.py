"""Which stored sounds or pictures are most like a given one."""

import threading

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from zwitscher.learning.head import directions, unit
from zwitscher.store.schema import embeddings, events

MOST_COMPARED = 20_000
# As floats, all would take 80 MB. So many fit into the processor's cache.
BLOCK = 250
CENTRE_SAMPLES = 1000
# One for sound and one for pictures.
MODELS_HELD = 2

_STORED = sa.select(embeddings.c.id, embeddings.c.vector).join(events)


class Likeness:
    """Holds the latest embeddings once asked, since reading takes longer than comparing."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, int], _Latest] = {}
        self._lock = threading.Lock()

    def alike(self, db: sa.Connection, event_id: str, count: int) -> dict[str, float] | None:
        """The events most like one, each from -1 to 1. None if it has no embedding."""
        query = _STORED.add_columns(events.c.model).where(events.c.id == event_id)
        if (given := db.execute(query).first()) is None:
            return None
        kind = given.model, len(given.vector)  # an owner's model may change under one name
        with self._lock:
            latest = self._held.pop(kind, None) or _Latest(*kind)
            self._held = dict([*self._held.items(), (kind, latest)][-MODELS_HELD:])
            latest.catch_up(db)
            ids, likeness = latest.ranked(given.vector)
        found: dict[str, float] = {}
        for start in range(0, len(ids), count):  # until enough are found that still exist
            part = slice(start, start + count)
            best = dict(zip(ids[part].tolist(), likeness[part].tolist(), strict=True))
            names = sa.select(embeddings.c.id, embeddings.c.event_id)
            rows = db.execute(names.where(embeddings.c.id.in_(best.keys() - {given.id})))
            found |= {row.event_id: round(best[row.id], 3) for row in rows}
            if len(found) >= count:
                break
        return found


class _Latest:
    """One model's embeddings, in a ring. Their ids only ever grow."""

    def __init__(self, model: str, dimensions: int) -> None:
        self._model = model
        self._vectors = np.zeros((MOST_COMPARED, dimensions), np.int8)
        self._lengths = np.ones(MOST_COMPARED, np.float32)
        self._ids = np.zeros(MOST_COMPARED, np.int64)
        self._taken = self._newest = 0

    def catch_up(self, db: sa.Connection) -> None:
        news = _STORED.where(events.c.model == self._model, embeddings.c.id > self._newest)
        news = news.where(sa.func.length(embeddings.c.vector) == self._vectors.shape[1])
        newest_first = news.with_only_columns(embeddings.c.id).order_by(embeddings.c.id.desc())
        if too_old := db.scalar(newest_first.offset(MOST_COMPARED).limit(1)):
            news = news.where(embeddings.c.id > too_old)
        for rows in db.execute(news.order_by(embeddings.c.id)).partitions(BLOCK):
            places = (self._taken + np.arange(len(rows))) % MOST_COMPARED
            vectors = np.frombuffer(b"".join(row.vector for row in rows), np.int8)
            self._vectors[places] = vectors = vectors.reshape(len(rows), -1)
            self._lengths[places] = np.linalg.norm(vectors.astype(np.float32), axis=1) + 1e-9
            self._ids[places] = [row.id for row in rows]
            self._taken, self._newest = self._taken + len(rows), rows[-1].id

    def ranked(self, vector: bytes) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The ids and the cosines of their `directions`, best first, from two products each."""
        held = self._vectors[: self._taken]
        centre = unit(held[:: 1 + len(held) // CENTRE_SAMPLES]).mean(axis=0)
        (wanted,) = directions(np.frombuffer(vector, np.int8)[None], centre)
        products = np.empty((2, len(held)), np.float32)
        for start in range(0, len(held), BLOCK):
            block = held[start : start + BLOCK].astype(np.float32)
            products[:, start : start + BLOCK] = block @ wanted, block @ centre
        with_wanted, with_centre = products / self._lengths[: len(held)]
        from_centre = np.sqrt((1 - 2 * with_centre + centre @ centre).clip(1e-6))
        likeness = ((with_wanted - centre @ wanted) / from_centre).clip(-1, 1)
        order = np.argsort(-likeness)
        return self._ids[order], likeness[order]

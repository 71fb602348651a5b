"""Reading any number of observations, oldest first, with no transaction open between batches.

A reader that kept one open would stop SQLite from emptying its write-ahead log.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from zwitscher.observations import Observation
from zwitscher.store.schema import observations, stations
from zwitscher.store.search import Search, matching, species_meant
from zwitscher.times import from_milliseconds

ROWS = 2000

# A row begins with what is its own. The rest, its traits, it shares with many others.
OWN = ("id", "start", "end", "confidence", "note", "sequence", "evidence_count")
_PUBLIC = {*Observation.model_fields, "clip", "photo"}
_TRAITS = [column for column in observations.c if column.name in _PUBLIC - set(OWN)]
# As one text they are fetched and looked up in half the time.
_COLUMNS = *(observations.c[name] for name in OWN), sa.func.json_array(*_TRAITS)

Traits = str
Row = tuple[str, int, int, float, str | None, int, int, Traits]
"""`OWN` and then the traits, all as SQLite holds them: times are milliseconds."""


def unpacked(traits: Traits) -> dict[str, Any]:
    columns = dict(zip((column.name for column in _TRAITS), json.loads(traits), strict=True))
    return columns | {"notes": columns["notes"].split()}


class Batches:
    def __init__(self, engine: sa.Engine, common_names: Callable[[], Mapping[str, str]]) -> None:
        self._engine = engine
        self._common_names = common_names

    def of(self, search: Search) -> Iterator[list[Row]]:
        search = replace(search, oldest_first=True)
        while True:
            with self._engine.connect() as db:
                query = matching(db, search, self._common_names(), ROWS)
                # From the driver itself: converting each value would take as long as all the rest.
                with db.execute(query.with_only_columns(*_COLUMNS).order_by(None)) as result:
                    found: list[Row] = sorted(result.cursor.fetchall(), key=itemgetter(1, 0))
            if found:
                yield found
            if len(found) < ROWS:
                return
            key, start = found[-1][:2]
            search = replace(search, after=(from_milliseconds(start), key))

    def stations(self) -> Sequence[sa.Row[Any]]:
        """In the order in which they came."""
        with self._engine.connect() as db:
            return db.execute(stations.select().order_by(sa.column("rowid"))).all()

    def has_species(self, name: str) -> bool:
        with self._engine.connect() as db:
            return bool(species_meant(db, Search(species=name), self._common_names()))

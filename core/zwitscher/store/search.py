"""Finding the newest observations that match, in a time that does not grow with their number.

`kinds` tells which combinations of species and facets exist. Each that matches is a stretch of an
index in the order of time, and SQLite reads only the newest rows of each.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from zwitscher.messages import Verdict
from zwitscher.observations import Modality, Status
from zwitscher.store.schema import kinds, observations

_MODALITIES: dict[Modality | None, str] = {
    "heard": "h",
    "seen": "s",
    "heard_and_seen": "b",
    None: "?",
}
_FLAGS = {True: "1", False: "0", None: "?"}
_STATION_AT = 8


@dataclass(frozen=True)
class Search:
    """Which observations are wanted. They come newest first, unless `oldest_first`."""

    statuses: Sequence[Status] = ("confirmed",)
    species: str | None = None
    part_of_name: str | None = None
    station: str | None = None
    modality: Modality | None = None
    verdict: Verdict | Literal["none"] | None = None
    starred: bool | None = None
    has_clip: bool | None = None
    has_photo: bool | None = None
    has_media: bool = False
    """It has a clip or a photo."""
    since: datetime | None = None
    until: datetime | None = None
    min_confidence: float = 0.0
    before: tuple[datetime, str] | None = None
    """The start and id of the last observation on the previous page."""
    oldest_first: bool = False
    after: tuple[datetime, str] | None = None
    """Like `before`, when the oldest come first."""


def having_facets(search: Search) -> sa.ColumnElement[bool]:
    """A condition on `kinds`, in the spelling of `schema.FACETS`."""
    pattern = [
        f"[{''.join(sorted({status[0] for status in search.statuses}))}]",
        _MODALITIES[search.modality],
        search.verdict[0] if search.verdict else "?",
        *(_FLAGS[flag] for flag in (search.starred, search.has_clip, search.has_photo)),
    ]
    conditions = [
        kinds.c.facets.bool_op("GLOB")("".join(pattern) + "*"),
        kinds.c.best >= search.min_confidence,
    ]
    if search.has_media:
        conditions.append(~kinds.c.facets.bool_op("GLOB")("????00*"))
    if search.station:
        conditions.append(sa.func.substr(kinds.c.facets, _STATION_AT) == search.station)
    return sa.and_(*conditions)


def matching(
    db: sa.Connection, search: Search, translations: Mapping[str, str], limit: int
) -> sa.Select[Any]:
    """The query for one page."""
    name, facets, start, key, confidence = (
        sa.column(each, observations.c[each].type)
        for each in ("scientific_name", "facets", "start", "id", "confidence")
    )
    wanted = sa.select(kinds.c.facets).where(having_facets(search))
    index = "observations_by_facets"
    conditions: list[sa.ColumnElement[bool]] = [facets.in_(wanted)]
    if search.species or search.part_of_name:
        index = "observations_by_kind"
        conditions.append(name.in_(species_meant(db, search, translations)))
    if search.min_confidence:
        conditions.append(confidence >= search.min_confidence)
    # One bound on each side only, or SQLite might begin at the wider of two.
    if bounds := [each for each in (search.after, search.since and (search.since, "")) if each]:
        conditions.append(sa.tuple_(start, key) > max(bounds))
    if bounds := [each for each in (search.before, search.until and (search.until, "")) if each]:
        conditions.append(sa.tuple_(start, key) < min(bounds))
    rowid = sa.column("rowid", sa.Integer)
    in_order = sa.asc if search.oldest_first else sa.desc
    first = sa.select(rowid).select_from(sa.text(f"observations INDEXED BY {index}"))
    first = first.where(*conditions).order_by(in_order(start), in_order(key)).limit(limit)
    page = observations.select().where(rowid.in_(first))
    return page.order_by(in_order(observations.c.start), in_order(observations.c.id))


def species_meant(db: sa.Connection, search: Search, translations: Mapping[str, str]) -> list[str]:
    """The scientific names, for a search in Latin, English or the station's language."""
    whole, part = (
        (each or "").strip().casefold() for each in (search.species, search.part_of_name)
    )

    def is_meant(scientific: str, english: str) -> bool:
        names = [each.casefold() for each in (scientific, english)]
        names.append(translations.get(scientific, english).casefold())
        return (not search.species or whole in names) and any(part in each for each in names)

    query = sa.select(kinds.c.scientific_name, kinds.c.common_name)
    rows = db.execute(query.group_by(kinds.c.scientific_name))
    return [scientific for scientific, english in rows if is_meant(scientific, english)]

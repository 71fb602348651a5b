"""Which rows of a damaged file the station could have written. Others would break its readers."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

import sqlalchemy as sa
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from zwitscher.messages import Candidate, Note, Sense, SpeciesEvent, Verdict, Withheld
from zwitscher.messages.base import ContentId
from zwitscher.messages.results import GapReason
from zwitscher.observations import Grounds, Modality, RangeCheck, Role, Status
from zwitscher.settings import Latitude, Longitude, Name, Share, TimeZone
from zwitscher.storage.records import Table
from zwitscher.store.columns import Instant, Words
from zwitscher.store.quarters import IN_A_WEEK, QUARTER
from zwitscher.store.schema import metadata

YEAR_2200 = 7_258_118_400_000
WEEK = IN_A_WEEK * QUARTER.seconds * 1000


def _known_notes(words: str) -> str:
    if not set(words.split()) <= set(get_args(Note)):
        raise ValueError
    return words


def _json_of(kind: Any) -> Any:
    validate = TypeAdapter(kind).validate_json
    return Annotated[str, AfterValidator(lambda text: validate(text))]


_STRIP = f"^[0-{chr(ord('0') + QUARTER.seconds)}]{{{IN_A_WEEK}}}$"
_BY_TYPE: dict[type, Any] = {
    sa.Text: Annotated[str, Field(pattern=r"^[^\x00]*$")],
    sa.Integer: Annotated[int, Field(gt=-(2**53), lt=2**53)],
    sa.Float: Annotated[float, Field(allow_inf_nan=False)],
    sa.Boolean: Literal[0, 1],
    sa.LargeBinary: Annotated[bytes, Field(min_length=1)],
    Instant: Annotated[int, Field(ge=0, lt=YEAR_2200)],
    Words: Annotated[str, AfterValidator(_known_notes)],
}
_BY_NAME: dict[str, Any] = {
    **dict.fromkeys(("event_id", "observation_id", "merged_into"), ContentId),
    **dict.fromkeys(("observations.id", "events.id", "reviews.id", "discoveries.id"), ContentId),
    **dict.fromkeys(("station", "stations.name", "source"), Name),
    **dict.fromkeys(("confidence", "best", "second", "score", "threshold", "bird"), Share),
    **dict.fromkeys(("clip", "photo"), Literal["stored"] | Withheld),
    "withheld": Withheld,
    "observations.modality": Modality,
    "modality": Sense,
    "status": Status,
    "verdict": Verdict,
    "range_check": RangeCheck,
    "grounds": Grounds,
    "role": Role,
    "reason": GapReason,
    "kind": Literal["clip", "photo"],
    "state": Literal["waiting", "scored", "unreadable"],
    "lat": Latitude,
    "lon": Longitude,
    "timezone": TimeZone,
    "note": Annotated[str, Field(min_length=0)],  # any text, so long as it is UTF-8
    "candidates": _json_of(list[Candidate]),
    "logits": _json_of(dict[str, float]),
    "opinion": _json_of(SpeciesEvent),
    "week": Annotated[int, Field(ge=0, le=YEAR_2200 // WEEK)],
    "seconds": Annotated[str, Field(pattern=_STRIP)],
}


def validity_in(table: Table) -> Callable[[tuple[Any, ...]], bool]:
    kinds = tuple(_kind(table.table, column) for column in table.columns)
    adapter: TypeAdapter[Any] = TypeAdapter(tuple[kinds])  # type: ignore[valid-type]
    span = [table.columns.index(edge) for edge in ("start", "end") if edge in table.columns]

    def is_valid(row: tuple[Any, ...]) -> bool:
        try:
            adapter.validate_python(row, strict=True)
        except (ValidationError, UnicodeError):
            return False
        return not span or bool(row[span[0]] <= row[span[-1]])

    return is_valid


def _kind(table: str, name: str) -> Any:
    """A column that only an earlier release had may hold anything."""
    if table not in metadata.tables or (column := metadata.tables[table].c.get(name)) is None:
        return Any
    kind = _BY_NAME.get(f"{table}.{name}") or _BY_NAME.get(name) or _BY_TYPE[type(column.type)]
    return kind | None if column.nullable else kind

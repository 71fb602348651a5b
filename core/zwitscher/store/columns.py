"""How times and lists of words are kept in a column."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Integer, Text

from zwitscher.times import from_milliseconds, to_milliseconds


class Instant(sa.TypeDecorator[datetime]):
    """Milliseconds since 1970 in UTC."""

    impl = Integer
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else to_milliseconds(value)

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else from_milliseconds(value)


class Words(sa.TypeDecorator[tuple[str, ...]]):
    """With spaces between them."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: sa.Dialect) -> str:
        return " ".join(value or ())

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> tuple[str, ...]:
        return tuple((value or "").split())

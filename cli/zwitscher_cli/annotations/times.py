"""Seconds from the start of a recording, however they are written."""

import math
import re
from collections.abc import Iterable
from unicodedata import normalize

from zwitscher.tables import Row

_UNIT = re.compile(r"\s*(s|secs?|seconds?)$", re.IGNORECASE)
_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,5}):)?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_SPACED = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}\b)")
_GROUPED = re.compile(r"\d{1,3}(?:([.,])\d{3})+(?!\1)[.,]\d+")
_GROUPED_OR_NOT = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Times:
    """Reads the time cells of one table, whose other cells tell what a comma or a point means."""

    def __init__(self, cells: Iterable[str]) -> None:
        written = [cell for cell in cells if "." in cell or "," in cell]
        telling = [cell for cell in written if not _GROUPED_OR_NOT.fullmatch(cell)]
        self._decimal_marks = set(map(_last_mark, telling or written))

    def seconds(self, row: Row, column: str) -> float:
        cell = row[column]
        text = _SPACED.sub("", _UNIT.sub("", normalize("NFKC", cell[:100]))).lstrip("'+")
        if _GROUPED_OR_NOT.fullmatch(text) and self._decimal_marks - {_last_mark(text)}:
            raise row.fault(
                f"{cell!r} may be thousands or a fraction, as the times have both commas and "
                "points. Use one decimal mark, and none for thousands."
            )
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        if time := _TIME.fullmatch(text.replace(",", ".")):
            hours, minutes, seconds = (float(part or 0) for part in time.groups())
            if math.isfinite(seconds):
                return 3600 * hours + 60 * minutes + seconds
        what = f"{cell!r} is not a time" if cell else "it is empty"
        raise row.fault(
            f"cannot read the {column.replace('_', ' ')}: {what}. "
            "Give seconds from the start of the recording, as in 75.5 or 1:15.5."
        )


def _last_mark(cell: str) -> str:
    return max(".,", key=cell.rfind)

"""Reading text and tables as people, Windows and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from zwitscher.errors import ZwitscherError

MOST_BYTES = 20_000_000  # as rows, a table takes about thirty times its size in memory
MOST_TITLE_LINES = 50
SEPARATORS = "\t,;|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is taken

Spellings = Mapping[str, Sequence[str]]
"""For a column's name, the other titles that it may have, the likeliest first."""


class NoHeaderError(ZwitscherError):
    """The file is text, but not the table that was looked for."""


class Row(dict[str, str]):
    """Cells by the name of their column."""

    __slots__ = ("line", "path")
    line: int
    path: Path

    def fault(self, cause: str) -> ZwitscherError:
        return ZwitscherError(f"{self.path}, line {self.line}: {cause}")


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    """In lower case with underscores: `Begin Time (s)` is `begin_time_s`."""
    rows: list[Row]


def read_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise ZwitscherError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > most_bytes:
        raise ZwitscherError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB.")
    return as_text(path, content)


def as_text(path: Path, content: bytes) -> str:
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    text = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    if text is None or "\0" in str(text):
        raise ZwitscherError(f"{path} is not text. Save it as CSV or plain text, in UTF-8.")
    return str(text)


def read_table(path: Path, required: Collection[str], spellings: Spellings) -> Table:
    return parse_table(path, read_text(path), required, spellings)


def parse_table(path: Path, text: str, required: Collection[str], spellings: Spellings) -> Table:
    """The header is the first line that names all `required` columns, with whichever separator.

    A requirement `a or b` is met by either.
    """
    separator, header = _find_header(path, text, required, spellings)
    columns = _columns(header.cells, spellings)
    rows = []
    for line in split_lines(path, text, separator):
        # Tables that were joined repeat their header.
        if line.number <= header.number or line.cells == header.cells:
            continue
        row = Row(zip(columns, line.cells + [""] * len(columns), strict=False))
        row.path, row.line = path, line.number
        if len(line.cells) > len(columns):
            raise row.fault(
                f"there are {len(line.cells)} cells for {len(columns)} columns. "
                f"Put a cell that holds {separator!r} in quotation marks."
            )
        rows.append(row)
    return Table(columns, rows)


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    cells: list[str]
    """Without the empty ones at the end."""


def split_lines(path: Path, text: str, separator: str, *, strict: bool = True) -> Iterator[Line]:
    """All but empty lines and `# comments`."""
    lines = io.StringIO(text, newline=None).readlines()
    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader = read(lines)
    number = 1
    try:
        for found in reader:
            # Raven and Audacity leave quotes as they were typed. Only one left open does harm.
            if strict and reader.line_num > number:
                list(read(lines[number - 1 : reader.line_num], strict=True))
            cells = [cell.strip() for cell in found]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (cells[0].startswith("# ") or cells == ["#"]):
                yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise ZwitscherError(
                f"{path}, line {number}: check its quotation marks ({error})."
            ) from None


def _find_header(
    path: Path, text: str, required: Collection[str], spellings: Spellings
) -> tuple[str, Line]:
    missing = list(required)
    headers = []
    for separator in SEPARATORS:
        for line in islice(split_lines(path, text, separator, strict=False), MOST_TITLE_LINES):
            columns = set(_columns(line.cells, spellings))
            lacking = [each for each in required if columns.isdisjoint(each.split(" or "))]
            missing = min(missing, lacking, key=len)
            if not lacking:
                headers.append((separator, line))
                break
    if not headers:
        raise NoHeaderError(f"{path} has no column {', '.join(missing)}.")
    return max(headers, key=lambda header: len(header[1].cells))


def _columns(titles: Sequence[str], spellings: Spellings) -> list[str]:
    columns = ["_".join(re.findall(r"[^\W_]+", title.casefold())) for title in titles]
    first: dict[str, int] = {}
    for place, column in enumerate(columns):
        if first.setdefault(column.replace("_", ""), place) != place:
            columns[place] = f"{column}_{place + 1}"  # or it would hide the first of its name
    for name, others in spellings.items():
        joined = (title.replace("_", "") for title in (name, *others))
        if (found := next((first[title] for title in joined if title in first), None)) is not None:
            columns[found] = name
    return columns

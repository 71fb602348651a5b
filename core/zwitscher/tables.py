"""Reading text and tables as people, Windows and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from zwitscher.errors import ZwitscherError

MOST_BYTES = 20_000_000  # as rows, a table takes about thirty times its size in memory
MOST_TITLE_LINES = 50
HEAD_BYTES = 16_384  # of a streamed table, for its encoding and its header
LONGEST_LINE = 1_000_000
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


def read_head(path: Path, size: int = HEAD_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise ZwitscherError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    content = read_head(path, most_bytes + 1)
    if len(content) > most_bytes:
        raise ZwitscherError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB.")
    return as_text(path, content)


def as_text(path: Path, content: bytes) -> str:
    return str(_reading(path, content))


def _reading(path: Path, content: bytes) -> CharsetMatch:
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    text = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    if text is None or "\0" in str(text):
        raise ZwitscherError(f"{path} is not text. Save it as CSV or plain text, in UTF-8.")
    return text


def read_table(path: Path, required: Collection[str], spellings: Spellings) -> Table:
    return parse_table(path, read_text(path), required, spellings)


def parse_table(path: Path, text: str, required: Collection[str], spellings: Spellings) -> Table:
    """The header is the first line that names all `required` columns, with whichever separator.

    A requirement `a or b` is met by either.
    """
    separator, header = _find_header(path, text, required, spellings)
    columns = _columns(header.cells, spellings)
    rows = []
    for line in _below(header, split_lines(path, text, separator)):
        row = Row(zip(columns, line.cells + [""] * len(columns), strict=False))
        row.path, row.line = path, line.number
        if len(line.cells) > len(columns):
            raise row.fault(too_many_cells(line, columns, separator))
        rows.append(row)
    return Table(columns, rows)


@dataclass(slots=True)
class Line:
    number: int
    cells: list[str]
    """Without the empty ones at the end."""


class LongText:
    """A text of any length, read in constant memory. Its beginning tells the encoding."""

    def __init__(self, path: Path) -> None:
        self.path = path
        head = read_head(path)
        while len(head) >= HEAD_BYTES // 2 and not head[-2:].isascii():  # part of a character
            head = head[:-2]
        # A power cut leaves zeros in a file that was being written.
        reading = _reading(path, re.sub(rb"\0{4,}", b"", head))
        self.head = str(reading)
        self._encoding = "utf_8_sig" if reading.encoding == "utf_8" else reading.encoding

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding=self._encoding, errors="replace") as file:
            for line in iter(partial(file.readline, LONGEST_LINE), ""):
                yield line.lstrip("\0")


class LongTable:
    """As `parse_table` finds it, but a line at a time."""

    def __init__(self, text: LongText, required: Collection[str], spellings: Spellings) -> None:
        self.path, self._text = text.path, text
        self.separator, self._header = _find_header(text.path, text.head, required, spellings)
        self.columns = _columns(self._header.cells, spellings)

    def lines(self) -> Iterator[Line]:
        return _below(self._header, _split(self.path, self._text.lines(), self.separator, True))


def too_many_cells(line: Line, columns: Sequence[str], separator: str) -> str:
    return (
        f"there are {len(line.cells)} cells for {len(columns)} columns. "
        f"Put a cell that holds {separator!r} in quotation marks."
    )


def split_lines(path: Path, text: str, separator: str, *, strict: bool = True) -> Iterator[Line]:
    """All but empty lines and `# comments`."""
    return _split(path, io.StringIO(text, newline=None), separator, strict)


def _below(header: Line, lines: Iterable[Line]) -> Iterator[Line]:
    """Tables that were joined repeat their header."""
    return (line for line in lines if line.number > header.number and line.cells != header.cells)


def _split(path: Path, lines: Iterable[str], separator: str, strict: bool) -> Iterator[Line]:
    of_this_row: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            of_this_row.append(line)
            yield line

    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader = read(remembered())
    number = 1
    try:
        for found in reader:
            # Raven and Audacity leave quotes as they were typed. Only one left open does harm.
            if strict and len(of_this_row) > 1:
                list(read(of_this_row, strict=True))
            of_this_row.clear()
            cells = list(map(str.strip, found))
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

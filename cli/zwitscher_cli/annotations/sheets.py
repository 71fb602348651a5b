"""One file of annotations as plain entries, whichever program wrote it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.tables import Line, NoHeaderError, Row, Table, parse_table, read_text, split_lines
from zwitscher_cli.annotations.times import Times

MANIFEST = "manifest.csv"
SHEET_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})


def _timed(titles: str) -> list[str]:
    endings = ("", "_s", "_sec", "_secs", "_seconds")
    stems = [stem for title in titles.split() for stem in (f"{title}_time", title)]
    return [stem + ending for stem in stems for ending in endings]


FILE_TITLES = """
    begin_path file_path path begin_file file_name in_file audio_file sound_file sound_files
    wav_file recording audio
    """.split()
# In this order, the first cell that names a species decides.
LABELS = {
    "scientific_name": ["sci_name", "latin_name", "scientific"],
    "species": ["species_name", "taxon", "manual_id"],
    "common_name": ["com_name", "english_name", "vernacular_name"],
    "label": ["labels", "primary_label", "class", "tag", "tags"],
    "annotation": ["annotations"],
    "species_code": ["species_ebird_code", "ebird_code"],
}
SPELLINGS = LABELS | {
    "file": FILE_TITLES,
    "start": _timed("start begin onset"),
    "end": _timed("end stop offset"),
    "duration": _timed("duration delta"),
    "file_offset": ["file_offset_s"],
}
TIME_COLUMNS = ("start", "end", "duration", "file_offset")
WHOLE_FILE = (0.0, math.inf)


@dataclass(frozen=True, slots=True)
class Entry:
    row: Row
    file: str
    """Empty if the table is for one recording, and does not name it."""
    span: tuple[float, float]
    labels: tuple[str, ...]
    kind: str


@dataclass(frozen=True)
class Sheet:
    path: Path
    entries: list[Entry]
    names_files: bool
    timed: bool


def read_sheet(path: Path) -> Sheet:
    """Raises `NoHeaderError` for text that holds no annotations at all."""
    text = read_text(path)
    try:
        table = parse_table(path, text, ["file or start"], SPELLINGS)
    except NoHeaderError:
        table = _label_track(path, text)
    timed = "start" in table.columns
    # Without times, `annotation` says how fully a file is annotated.
    labels = [each for each in LABELS if each in table.columns and (timed or each != "annotation")]
    _check_columns(path, table, labels)
    times = Times(row.get(column, "") for row in table.rows for column in TIME_COLUMNS)
    entries = []
    for row in table.rows:
        if row.get("file") == "":
            raise row.fault("it names no file.")
        kind = row.get("kind") or ("" if labels else row.get("category", ""))
        named = tuple(row[column] for column in labels if row[column])
        span = _span(row, times) if timed else WHOLE_FILE
        entries.append(Entry(row, row.get("file", ""), span, named, kind))
    return Sheet(path, entries, "file" in table.columns, timed)


def _check_columns(path: Path, table: Table, labels: Sequence[str]) -> None:
    columns = set(table.columns)
    if table.rows and not labels and columns.isdisjoint({"kind", "category"}):
        raise ZwitscherError(f"{path} has no column for the species. Call it `species`.")
    if "start" in columns:
        if columns.isdisjoint({"end", "duration"}):
            raise ZwitscherError(f"{path} has a start, but no column `end` or `duration`.")
    elif ends := [each for each in table.columns if re.match("(end|offset|stop)(_|$)", each)]:
        raise ZwitscherError(
            f"{path} has a column {ends[0]}, but none for the start. "
            "Give the times in seconds, as `start` and `end`."
        )
    from_raven = {"selection", "view", "file"} <= columns
    if from_raven and "file_offset" not in columns and len({r["file"] for r in table.rows}) > 1:
        raise ZwitscherError(
            f"{path} covers several recordings, and Raven counts its times on through them all. "
            "Add the measurement `File Offset (s)` and save it again."
        )


def _span(row: Row, times: Times) -> tuple[float, float]:
    if not row["start"] and not row.get("end"):
        return WHOLE_FILE
    start = times.seconds(row, "start")
    end = times.seconds(row, "end") if "end" in row else start + times.seconds(row, "duration")
    if end < start:
        raise row.fault(f"it ends at {end:g} s, before its start at {start:g} s.")
    if row.get("file_offset") and "file" in row:
        offset = times.seconds(row, "file_offset")
        start, end = offset, offset + end - start
    return round(start, 6), round(end, 6)


def _label_track(path: Path, text: str) -> Table:
    """Audacity's: start, end and label, with no header."""
    columns = ("start", "end", "label")
    for separator in "\t;,":
        lines = split_lines(path, text, separator, strict=False)
        if not text.strip() or not all(map(_is_title, lines)):
            break
    else:
        raise NoHeaderError(
            f"{path} holds no annotations: it has no column `file` or `start`, "
            "and is no label track from Audacity."
        )
    rows = []
    for line in dropwhile(_is_title, split_lines(path, text, separator)):
        if line.cells[0] != "\\":  # the frequencies of the label above
            row = Row(zip(columns, [*line.cells, "", ""], strict=False))
            row.path, row.line = path, line.number
            rows.append(row)
    return Table(columns, rows)


def _is_title(line: Line) -> bool:
    return len(line.cells) < 2 or not any(re.fullmatch(r"[\d.,:]+", c) for c in line.cells[:2])

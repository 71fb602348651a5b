"""BirdNET-Analyzer's tables, whose times count from the start of a recording."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path, PureWindowsPath

from zwitscher import tables
from zwitscher.errors import ZwitscherError
from zwitscher.media.recording import Recording
from zwitscher.media.start_time import recording_start, start_in_name
from zwitscher.tables import LongTable, LongText, NoHeaderError
from zwitscher_cli.annotations.folder import AudioFolder
from zwitscher_cli.annotations.sheets import SHEET_SUFFIXES
from zwitscher_cli.annotations.times import Times
from zwitscher_cli.importing.cells import score, shown
from zwitscher_cli.importing.reading import Given, parsed_table
from zwitscher_cli.importing.rows import DAY, SECOND, Fate, Row, SkipError, Skipped, Source
from zwitscher_cli.recordings.files import Batch
from zwitscher_cli.terminal import say

PROGRAM = "BirdNET-Analyzer"
# It writes all from 0.25 on, for a person to sift. This is what BirdNET-Pi asks of a window.
LEAST_CONFIDENCE = 0.7
ROWS_THAT_TELL_THE_DECIMAL_MARK = 200

REQUIRED = ("start", "end or duration", "scientific_name or common_name", "confidence")
SPELLINGS = {
    "start": ["start_s", "begin_time_s", "offset"],
    "end": ["end_s", "end_time_s"],
    "duration": [],
    "file_offset": ["file_offset_s"],
    "confidence": [],
    "scientific_name": [],
    "species_code": [],
    "common_name": ["top1match"],
    "folder": [],
    "file": ["begin_path", "in_file", "filepath", "begin_file"],
}
NUMBERS = ("start", "end", "duration", "file_offset", "confidence")


def from_text(text: LongText, given: Given) -> Source:
    table = LongTable(text, REQUIRED, SPELLINGS)
    return _source(_Reader(given).rows(table, ""))


def from_folder(folder: Path, given: Given) -> Source:
    def rows() -> Iterator[Row | Skipped]:
        reader, found = _Reader(given), False
        for path in Batch([folder], SHEET_SUFFIXES, "tables").files:
            try:
                table = LongTable(LongText(path), REQUIRED, SPELLINGS)
            except NoHeaderError as error:
                if path.name != "BirdNET_analysis_params.csv":
                    say(f"Left out: {error}")
                continue
            found = True
            yield from reader.rows(table, f"{path.relative_to(folder)}, ")
        if not found:
            raise ZwitscherError(f"{folder} holds no tables of {PROGRAM}'s. Name a file in it.")

    return _source(rows())


def _source(rows: Iterator[Row | Skipped]) -> Source:
    return Source(PROGRAM, rows, LEAST_CONFIDENCE, cut_from_recordings=True)


class _Reader:
    def __init__(self, given: Given) -> None:
        self._given = given
        self._audio = AudioFolder(given.clips) if given.clips else None
        self._recording = lru_cache(4096)(self._start_and_path)

    def rows(self, table: LongTable, prefix: str) -> Iterator[Row | Skipped]:
        milliseconds = lru_cache(50_000)(_TimeCells(table).milliseconds)
        # Without a column for it, a table is named after its recording.
        namesake = table.path.name.partition(".BirdNET")[0] if "file" not in table.columns else ""
        runs_through_files = "selection" in table.columns and "file_offset" not in table.columns
        files: dict[str, str] = {}

        def parse(place: str, start: str, end: str, duration: str, offset: str, *rest: str) -> Row:
            written, scientific, code, common, folder, file = rest
            begins, confidence = milliseconds(start), score(written)
            length = milliseconds(end) - begins if end else milliseconds(duration)
            if not 0 < length < DAY:
                raise SkipError(f"it lasts {length / SECOND:g} s")
            if runs_through_files and files.setdefault("first", file) != file:
                raise ZwitscherError(
                    f"{table.path} covers several recordings, and needs its `File Offset (s)`."
                )
            begins = milliseconds(offset) if offset else begins
            # `analyze` has no eBird codes, and writes the scientific name in their place.
            scientific = scientific or (code if " " in code else "")
            traits = self._given.traits(scientific, common, "recordings", "BirdNET")
            began, path = self._recording(folder, file or namesake)
            span = began + begins, began + begins + length
            return Row(*span, traits, confidence, confidence, place, path, begins)

        return parsed_table(table, list(SPELLINGS), parse, prefix)

    def _start_and_path(self, folder: str, file: str) -> tuple[int, str]:
        """Only a recording that lies in the owner's folder is ever opened."""
        path = self._audio.find(f"{folder}/{file}") if self._audio and file else None
        start: datetime | None = None
        with suppress(ValueError):
            start = start_in_name(PureWindowsPath(file).stem)
        if path:
            with suppress(ZwitscherError, ValueError), Recording(path) as recording:
                start = recording_start(path, recording.comment)
        if start is None:
            raise SkipError(
                f"the name {shown(PureWindowsPath(file).name)} does not end in a date and time, "
                "as in _20250504_051200. With --clips, the recording itself may tell",
                Fate.NO_TIME,
            )
        return self._given.clock.of_recording(start), str(path or "")


class _TimeCells:
    def __init__(self, table: LongTable) -> None:
        self._times = Times(
            cell
            for line in islice(table.lines(), ROWS_THAT_TELL_THE_DECIMAL_MARK)
            for column, cell in zip(table.columns, line.cells, strict=False)
            if column in NUMBERS
        )

    def milliseconds(self, cell: str) -> int:
        return round(min(self._times.seconds(_Cell(time=cell), "time"), 1e9) * SECOND)


class _Cell(tables.Row):
    def fault(self, cause: str) -> SkipError:
        return SkipError(cause)

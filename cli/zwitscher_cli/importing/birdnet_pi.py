"""BirdNET-Pi's `birds.db` and `BirdDB.txt`: a row for each window, in local time."""

import sqlite3
from collections.abc import Iterator

from zwitscher.tables import LongTable, LongText
from zwitscher_cli.importing.cells import Dates, score, since_midnight
from zwitscher_cli.importing.reading import Given, Parser, parsed, parsed_table
from zwitscher_cli.importing.rows import WINDOW, Row, Source
from zwitscher_cli.importing.snapshot import columns_of

PROGRAM = "BirdNET-Pi"
COLUMNS = ("date", "time", "sci_name", "com_name", "confidence")
SPELLINGS = {
    "date": [],
    "time": [],
    "sci_name": ["scientific_name"],
    "com_name": ["common_name"],
    "confidence": [],
    "file_name": [],
}


def from_database(db: sqlite3.Connection, given: Given) -> Source | None:
    if not (columns := columns_of(db, "detections")).issuperset(COLUMNS):
        return None
    clip = "file_name" if "file_name" in columns else "''"
    query = f"SELECT 'row ' || rowid, {', '.join(COLUMNS)}, {clip} FROM detections ORDER BY rowid"
    return Source(PROGRAM, parsed(db.execute(query), _parser(given, Dates(given.date_order))))


def from_text(text: LongText, given: Given) -> Source:
    table = LongTable(text, COLUMNS, SPELLINGS)

    def dates_with_weeks() -> Iterator[tuple[str, str]]:
        for line in table.lines():
            cells = dict(zip(table.columns, line.cells, strict=False))
            yield cells.get("date", ""), cells.get("week", "")

    parse = _parser(given, Dates(given.date_order, dates_with_weeks))
    return Source(PROGRAM, parsed_table(table, [*COLUMNS, "file_name"], parse))


def _parser(given: Given, dates: Dates) -> Parser:
    def parse(
        place: str, date: str, time: str, scientific: str, common: str, written: str, file: str
    ) -> Row:
        day, clock, confidence = dates.read(date), since_midnight(time), score(written)
        start = given.clock.of_row(day, clock)
        traits = given.traits(scientific, common, "birdnet-pi", "BirdNET")
        clip = ""
        if given.clips:
            seconds = clock // 1000
            digits = f"{seconds // 3600:02}{seconds // 60 % 60:02}{seconds % 60:02}"
            clip = str(file or f"{common}-{round(confidence * 100)}-{day}-birdnet-{digits}.mp3")
        return Row(start, start + WINDOW, traits, confidence, confidence, place, clip)

    return parse

"""Zwitscher's own observations as CSV or JSON Lines. Each row is a whole visit."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any, cast, get_args

from zwitscher.cells import FORMULA_STARTS
from zwitscher.observations import Grounds, Modality
from zwitscher.tables import LongTable, LongText
from zwitscher_cli.importing.cells import score, shown
from zwitscher_cli.importing.reading import Given, as_name, parsed, parsed_table, tidied
from zwitscher_cli.importing.rows import DAY, Fate, Row, SkipError, Source, Traits

PROGRAM = "Zwitscher"
REQUIRED = ("station", "scientific_name", "common_name", "confidence", "modality", "start", "end")
FIELDS = (*REQUIRED, "status", "verdict", "starred", "note", "model", "grounds")
_WITH_SECONDS = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_TRUE = {"true", "1", "yes", "wahr", "vrai"}


def from_text(text: LongText, given: Given) -> Source:
    if text.head.lstrip().startswith("{"):
        return Source(PROGRAM, parsed(_numbered(text), partial(_from_json, given)))
    table = LongTable(text, REQUIRED, dict.fromkeys(FIELDS, ()))
    return Source(PROGRAM, parsed_table(table, FIELDS, partial(_from_cells, given)))


def _numbered(text: LongText) -> Iterator[tuple[str, str]]:
    return ((f"line {at}", line) for at, line in enumerate(text.lines(), 1) if line.strip())


def _from_json(given: Given, place: str, line: str) -> Row:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise SkipError("it is not one JSON object")
    if missing := [field for field in REQUIRED if field not in record]:
        raise SkipError(f"it has no {missing[0]}")
    texts = {field: "" if record.get(field) is None else str(record[field]) for field in FIELDS}
    return _row(given, place, {k: v.encode(errors="replace").decode() for k, v in texts.items()})


def _from_cells(given: Given, place: str, *cells: str) -> Row:
    unguarded = (c[1:] if c[:1] == "'" and c[1:].startswith(FORMULA_STARTS) else c for c in cells)
    return _row(given, place, dict(zip(FIELDS, unguarded, strict=True)))


def _row(given: Given, place: str, fields: dict[str, Any]) -> Row:
    start, end = _moment(given, fields["start"]), _moment(given, fields["end"])
    status, verdict, modality = (fields[each].lower() for each in ("status", "verdict", "modality"))
    scientific, common = (tidied(fields[each]) for each in REQUIRED[1:3])
    if not 0 <= end - start < DAY:
        raise SkipError("it ends before its start, or more than a day after")
    if not scientific:
        raise SkipError("it names no species")
    if modality not in get_args(Modality) or verdict not in ("", "confirmed", "rejected"):
        raise SkipError(f"{shown(modality)} is no modality, or {shown(verdict)} no verdict")
    if status not in ("", "confirmed") and verdict != "rejected":
        raise SkipError(scientific, Fate.UNCONFIRMED)
    station = given.station or as_name(fields["station"], given.settings.station)
    grounds = fields["grounds"] if fields["grounds"] in get_args(Grounds)[1:] else "other_program"
    source, model = given.source or "export", tidied(fields["model"]) or PROGRAM
    names = scientific, common or scientific, scientific
    traits = Traits(station, *names, source, model, modality, cast(Grounds, grounds))
    marks = verdict, int(fields["starred"].lower() in _TRUE), fields["note"]
    return Row(start, end, traits, score(fields["confidence"]), 0.0, place, "", -1, *marks)


def _moment(given: Given, cell: str) -> int:
    try:
        moment = datetime.fromisoformat(cell) if _WITH_SECONDS.match(cell) else None
    except ValueError:
        moment = None
    if moment is None:
        raise SkipError(f"the time {shown(cell)} is not like 2025-05-04T05:12:09+02:00")
    return given.clock.of_recording(moment)

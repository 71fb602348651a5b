"""The names of types, from the table that the user edits and from options."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from zwitscher.cells import FORMULA_STARTS, text_cell
from zwitscher.errors import ZwitscherError
from zwitscher.tables import Row, Table, read_table
from zwitscher_audio_classifier.syllables.repertoire import Repertoire

NAMES = "tables/names.csv"
COLUMNS = ("type", "name")


def read_names(path: Path) -> Table:
    return read_table(path, COLUMNS, {}) if path.exists() else Table(COLUMNS, [])


def apply_table(table: Table, repertoire: Repertoire) -> None:
    """A type without a row keeps its name."""
    given: dict[str, str] = {}
    for row in table.rows:
        name = _text(row["name"])
        if given.setdefault(_type(row), name) != name:
            raise row.fault(f"type {_type(row)} has another name in an earlier line.")
        try:
            repertoire.name(_type(row), name)
        except ZwitscherError as error:
            raise row.fault(str(error)) from None


def parse_options(options: Sequence[str]) -> list[tuple[str, str]]:
    for option in options:
        if "=" not in option:
            raise ZwitscherError(f"--name takes TYPE=NAME, as A=trill, and not {option!r}.")
    return [(option.partition("=")[0], option.partition("=")[2]) for option in options]


def name_rows(table: Table, repertoire: Repertoire) -> Iterator[Sequence[str]]:
    """With any columns that the user has added."""
    others = [column for column in table.columns if column not in COLUMNS]
    rows = {_type(row): row for row in table.rows}
    yield (*COLUMNS, *others)
    for kind in repertoire.types:
        notes = (rows[kind.id][column] if kind.id in rows else "" for column in others)
        yield (kind.id, text_cell(kind.name), *notes)


def _type(row: Row) -> str:
    return row["type"].upper()


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell

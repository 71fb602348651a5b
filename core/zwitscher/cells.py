"""Keeping text from becoming a formula in a spreadsheet, or from breaking its table."""

import csv
import io

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def text_cell(text: str) -> str:
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def plain_cell(text: str) -> str:
    """On one line and without tabs or quotation marks, for readers that know no quoting."""
    return text_cell(" ".join(text.replace('"', "'").split()))


def csv_cells(*cells: object) -> str:
    """A stretch of a CSV line, quoted where it must be. None is an empty cell."""
    # The writer quotes only the line breaks that are in its own terminator, by default both.
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue().removesuffix("\r\n")

"""The output folder. A file is there whole or not at all, and only then gets its manifest row."""

import csv
import io
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from zwitscher.errors import ZwitscherError
from zwitscher.tables import as_text, parse_table
from zwitscher_lab.downloads.allowance import Say, alone
from zwitscher_lab.downloads.media import Medium
from zwitscher_lab.downloads.memory import Failure, Memory
from zwitscher_lab.downloads.offers import Offer

Row = dict[str, str]

MEMORY = ".download"
LONGEST_CELL = 1000
# After a semicolon too, since that is where a German spreadsheet starts a new cell.
_FORMULA_START = re.compile(r'(^|;)([ "]*[=+@-])')


class Folder:
    def __init__(self, output: Path, medium: Medium) -> None:
        self.medium = medium
        self.memory = Memory(output / MEMORY)
        self._root = output / "species"
        self.manifest = self._root / "manifest.csv"
        self._draft = self._root / ".draft"
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._stems: set[str] = set()

    def load(self, say: Say) -> None:
        """Brings the manifest in line with the files. One that the user deleted stays deleted."""
        kept, deleted = [], []
        for row in self._read_manifest():
            if (self._root / row["file"]).is_file():
                kept.append(row)
                self._register(row)
            else:
                deleted.append(PurePath(row["file"]).stem)
        if deleted:
            self.memory.note(deleted, Failure(for_good=True))
            say(f"Deleted since the last run, and not fetched again: {len(deleted)}.")
        self._write(self.manifest, _as_csv([self.medium.columns, *map(dict.values, kept)]))

    def rows_of(self, scientific_name: str) -> list[Row]:
        return self._rows[scientific_name]

    def rows(self) -> list[Row]:
        return [row for rows in self._rows.values() for row in rows]

    def lists(self, offer: Offer) -> bool:
        """Under any species: one photo can serve several observations."""
        return offer.stem in self._stems

    def adopt(self, scientific_name: str, offer: Offer) -> bool:
        """Lists the file, if a run was cut off between writing it and writing its row."""
        for suffix in self.medium.signatures:
            if (self._root / (file := _file_name(scientific_name, offer, suffix))).is_file():
                self._list(file, scientific_name, offer)
                return True
        return False

    def add(self, scientific_name: str, offer: Offer, content: bytes) -> None:
        file = _file_name(scientific_name, offer, self.medium.suffix_of(content))
        self._write(self._root / file, content)
        self._list(file, scientific_name, offer)

    def _list(self, file: str, scientific_name: str, offer: Offer) -> None:
        cells = {
            "file": file,
            "scientific_name": scientific_name,
            "licence": offer.licence,
            "credit": offer.credit,
            "origin": offer.origin,
            "group": offer.group,
            **offer.more_columns,
        }
        row = {column: harmless(cells[column]) for column in self.medium.columns}
        with self.manifest.open("ab") as manifest:
            manifest.write(_as_csv([row.values()]))
        self._register(row)

    def _register(self, row: Row) -> None:
        self._rows[row["scientific_name"]].append(row)
        self._stems.add(PurePath(row["file"]).stem)

    def _write(self, path: Path, content: bytes) -> None:
        """All drafts have one name, so the next run clears what a power cut left of one."""
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self._draft.open("wb") as draft:
                draft.write(content)
                draft.flush()
                os.fsync(draft.fileno())
            self._draft.replace(path)
        finally:
            self._draft.unlink(missing_ok=True)

    def _read_manifest(self) -> list[Row]:
        columns = self.medium.columns
        try:
            content = self.manifest.read_bytes()
        except FileNotFoundError:
            return []
        last_line = content.rpartition(b"\n")[2]
        if len(next(csv.reader([last_line.decode(errors="replace")]))) < len(columns):
            # A row that was cut short. Its file is adopted again. A header is never cut.
            content = content.removesuffix(last_line) or content
        if not (text := as_text(self.manifest, content)).strip():
            return []
        table = parse_table(self.manifest, text, ["file"], {})
        if sorted(table.columns) != sorted(columns):
            raise ZwitscherError(
                f"{self.manifest} is not from a download of {self.medium.plural}: its columns "
                f"are not {', '.join(columns)}. Choose another folder."
            )
        return [{column: row[column] for column in columns} for row in table.rows]


@contextmanager
def open_folder(output: Path, medium: Medium, say: Say, *, refresh: bool) -> Iterator[Folder]:
    if output.exists() and not output.is_dir():
        raise ZwitscherError(f"{output} is a file. --output takes a folder.")
    with alone(output / MEMORY / "lock", f"Another download is writing to {output}."):
        folder = Folder(output, medium)
        folder.load((lambda _: None) if refresh else say)
        if refresh:
            folder.memory.forget()
        yield folder


def harmless(text: str) -> str:
    """One line, with nothing in it that a terminal or a spreadsheet would act on."""
    printable = "".join(" " if unicodedata.category(each) == "Cc" else each for each in text)
    return _FORMULA_START.sub(r"\1'\2", " ".join(printable.split())[:LONGEST_CELL])


def _file_name(scientific_name: str, offer: Offer, suffix: str) -> str:
    return f"{scientific_name.replace(' ', '_')}/{offer.stem}{suffix}"


def _as_csv(lines: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().encode()

"""What became of every row."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import TextIO

from zwitscher.cells import text_cell
from zwitscher.errors import ZwitscherError
from zwitscher.times import from_milliseconds
from zwitscher_cli.importing.rows import Fate, Row, Skipped

NAMES_SHOWN = 5
MOST_NAMES_COUNTED = 1000
_FAULTS = (Fate.UNREADABLE, Fate.NO_TIME)
_BY_NAME = (Fate.NO_BIRD, Fate.UNKNOWN_NAME)


class Account:
    def __init__(self, listing: TextIO | None = None) -> None:
        self.read = self.new_visits = self.longer_visits = self.marked_visits = 0
        self.rows: Counter[Fate] = Counter()
        self.species: set[str] = set()
        self._times: list[int] = []
        self._first: dict[Fate, Skipped] = {}
        self._names: defaultdict[Fate, Counter[str]] = defaultdict(Counter)
        self._listing = listing and csv.writer(listing, lineterminator="\n")
        if self._listing:
            self._listing.writerow(["Where", "Why", "What"])

    def skip(self, skipped: Skipped) -> None:
        fate, place, detail = skipped
        self.rows[fate] += 1
        self._first.setdefault(fate, skipped)
        names = self._names[fate]
        if fate in _BY_NAME and (detail in names or len(names) < MOST_NAMES_COUNTED):
            names[detail] += 1
        if self._listing:
            self._listing.writerow([text_cell(place), fate.value, text_cell(detail)])

    def skip_rows(self, fate: Fate, rows: Iterable[Row]) -> None:
        for row in rows:
            self.skip(Skipped(fate, row.place, row.traits.scientific_name))

    def refuse_if_mostly_unreadable(self) -> None:
        """A few bad rows are a power cut's work. So many mean that the whole file is misread."""
        faulty = sum(self.rows[fate] for fate in _FAULTS)
        if faulty > self.read / 2:
            first = self._first[max(_FAULTS, key=lambda fate: self.rows[fate])]
            raise ZwitscherError(
                f"{faulty:,} of {self.read:,} rows cannot be read, so nothing was imported. "
                f"At {first.place}, {first.detail.rstrip('.')}."
            )

    def note_span(self, start: int, end: int) -> None:
        self._times = [min(start, *self._times, end), max(start, *self._times, end)]

    def of_rows(self, what: str = "rows") -> Iterator[str]:
        width = len(f"{self.read:,}")
        yield f"{self.read:,} {what}"
        for fate in Fate:
            if self.rows[fate]:
                yield f"{self.rows[fate]:>{width},}   {fate.value}{self._example(fate)}"

    def of_visits(self, zone: tzinfo) -> Iterator[str]:
        new = f"{self.new_visits:,} new, of {len(self.species):,} species"
        visits = [new if self.new_visits else "none new"]
        if self.longer_visits:
            visits.append(f"{self.longer_visits:,} joined to earlier ones")
        if self.marked_visits:
            visits.append(f"{self.marked_visits:,} with a new review, comment or lock")
        yield f"Visits: {'; '.join(visits)}"
        if self._times:
            first, last = (from_milliseconds(each).astimezone(zone) for each in self._times)
            yield f"From {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}, in {zone}"

    @property
    def left_out(self) -> bool:
        return bool(self._first)

    def _example(self, fate: Fate) -> str:
        if names := self._names[fate]:
            most = [f"{_safe(name)} ({rows:,})" for name, rows in names.most_common(NAMES_SHOWN)]
            return f": {', '.join(most)}{', ...' if len(names) > NAMES_SHOWN else ''}"
        if first := self._first.get(fate):
            return _safe(f", such as {first.place}: {first.detail}")
        return ""


def _safe(text: str) -> str:
    """For a terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)

"""Counts over sorted syllables: what follows what, common motifs, and vocal activity."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby, pairwise

from pydantic import BaseModel

from zwitscher_audio_classifier.syllables.repertoire import UNSORTED

Note = tuple[float, float, str]
"""Onset, offset and the id of the type."""

SONG_PAUSE_SECONDS = 0.5
SHORTEST_MOTIF, LONGEST_MOTIF = 3, 12
MOST_MOTIFS_COUNTED = 20_000
HOUR = timedelta(hours=1)


class Activity(BaseModel):
    seconds: float = 0.0
    """How much was recorded."""
    syllables: Counter[str] = Counter()

    @property
    def types(self) -> int:
        return len(self.syllables.keys() - {UNSORTED})


class Tally(BaseModel):
    """Saved like a repertoire. Sequences are type ids with spaces between."""

    total: Activity = Activity()
    hours: dict[int, Activity] = {}
    """By hour of the day, on the clock of the times given."""
    weeks: dict[str, Activity] = {}
    """By ISO week, as 2025-W09."""
    transitions: Counter[str] = Counter()
    sequences: Counter[str] = Counter()

    def add(
        self, notes: Iterable[Note], seconds: float, start: datetime | None, skipped: float = 0.0
    ) -> None:
        """`seconds` of one recording, after any skipped. Without a start, it is in no period."""
        self.total.seconds += seconds
        if start:
            for moment, part in _by_hour(start + timedelta(seconds=skipped), seconds):
                for activity in self._activities(moment):
                    activity.seconds += part
        for song in songs_in(notes):
            for onset, _, type_id in song:
                timed = self._activities(start + timedelta(seconds=onset)) if start else ()
                for activity in (self.total, *timed):
                    activity.syllables[type_id] += 1
            self._add_order([type_id for _, _, type_id in song])

    def motifs(self, most: int) -> list[tuple[list[str], int]]:
        """Those that cover most syllables, without the ones that mostly retell a better one."""
        chosen: list[tuple[list[str], int]] = []
        told: set[tuple[str, str]] = set()
        common = [(each.split(), count) for each, count in self.sequences.items() if count > 1]
        for motif, count in sorted(common, key=lambda item: (-len(item[0]) * item[1], item[0])):
            steps = set(pairwise(motif))
            if len(chosen) < most and 2 * len(steps & told) <= len(steps):
                chosen.append((motif, count))
                told |= steps
        return chosen

    def _activities(self, moment: datetime) -> tuple[Activity, Activity]:
        year, number, _ = moment.isocalendar()
        week = f"{year}-W{number:02}"
        if moment.hour not in self.hours:
            self.hours[moment.hour] = Activity()
        if week not in self.weeks:
            self.weeks[week] = Activity()
        return self.hours[moment.hour], self.weeks[week]

    def _add_order(self, song: list[str]) -> None:
        self.transitions.update(" ".join(pair) for pair in pairwise(song) if UNSORTED not in pair)
        # Birds vary the number of repeats, so in a motif a run counts as one.
        runs = [type_id for type_id, _ in groupby(song)]
        for first in range(len(runs)):
            self.sequences.update(_motifs_from(runs[first : first + LONGEST_MOTIF]))
            if len(self.sequences) > MOST_MOTIFS_COUNTED:
                self.sequences = Counter(dict(self.sequences.most_common(MOST_MOTIFS_COUNTED // 2)))


def _motifs_from(runs: list[str]) -> Iterator[str]:
    """All that begin at the first run. A motif ends before it would take a step a second time."""
    steps = set()
    for length, step in enumerate(pairwise(runs), 2):
        if step in steps or UNSORTED in step:
            return
        steps.add(step)
        if length >= SHORTEST_MOTIF:
            yield " ".join(runs[:length])


def songs_in(notes: Iterable[Note]) -> Iterator[list[Note]]:
    song: list[Note] = []
    for note in notes:
        if song and note[0] - song[-1][1] > SONG_PAUSE_SECONDS:
            yield song
            song = []
        song.append(note)
    yield song


def _by_hour(start: datetime, seconds: float) -> Iterator[tuple[datetime, float]]:
    end = start + timedelta(seconds=seconds)
    while start < end:
        until = min(start.replace(minute=0, second=0, microsecond=0) + HOUR, end)
        yield start, (until - start).total_seconds()
        start = until

"""The types that a bird or a species has shown so far. It grows, and forgets none."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from string import ascii_uppercase
from unicodedata import category

import numpy as np
from pydantic import BaseModel, ConfigDict

from zwitscher.errors import ZwitscherError
from zwitscher_audio_classifier.syllables import grouping
from zwitscher_audio_classifier.syllables.scene import Floats, Integers
from zwitscher_audio_classifier.syllables.segments import Syllable
from zwitscher_audio_classifier.syllables.shapes import BANDS, POINT_LENGTH, STEPS, Shape, points_of

UNSORTED = "unsorted"
BATCH = 2500  # time and memory grow with the square of this, and only in step with the batches
MOST_TYPES, MOST_WAITING = 200, 200
EXAMPLES = 3
LONGEST_NAME = 60
LONGEST_PAUSE_SECONDS = 0.3

Sorter = Callable[[Sequence[Shape], Sequence[float]], Integers]
"""Another way to find the types of a batch, from shapes and durations."""


class _Saved(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Example(_Saved):
    recording: str
    onset: float
    offset: float
    low: int
    high: int
    shape: bytes

    def syllable(self) -> Syllable:
        shape = np.frombuffer(self.shape, np.uint8).reshape(STEPS, BANDS)
        return Syllable(self.onset, self.offset, self.low, self.high, shape)


class SyllableType(_Saved):
    id: str
    name: str = ""
    members: int = 0
    centre: bytes = bytes(4 * POINT_LENGTH)
    seconds: float = 0.0
    low: float = 0.0
    high: float = 0.0
    """Means over all members, as the centre is."""
    examples: list[Example] = []

    @property
    def label(self) -> str:
        return self.name or self.id

    @property
    def point(self) -> Floats:
        return np.frombuffer(self.centre, "<f4")


@dataclass(frozen=True)
class Heard:
    recording: str
    """Whatever the caller finds the recording by."""
    syllable: Syllable


class Repertoire(_Saved):
    """Save it with `model_dump_json`, and read it with `model_validate_json`."""

    types: list[SyllableType] = []
    waiting: list[Example] = []
    """The latest unsorted syllables. Those of a rare type meet here until they are enough."""

    def learn(
        self, heard: Iterable[Heard], sorter: Sorter | None = None
    ) -> Iterator[tuple[Heard, str]]:
        """Each syllable with the id of its type, or `UNSORTED`. Give each only once, in order."""
        remaining = iter(heard)
        while batch := list(islice(remaining, BATCH)):
            yield from zip(batch, self._learn_batch(batch, sorter), strict=True)

    def name(self, type_id: str, name: str) -> None:
        """An empty name takes the name away."""
        found = next((each for each in self.types if each.id == type_id.strip().upper()), None)
        if not found:
            raise ZwitscherError(f"There is no type {type_id!r}.")
        name = " ".join(name.split())
        if len(name) > LONGEST_NAME or any(category(each) in {"Cc", "Cs"} for each in name):
            raise ZwitscherError(f"A name is plain text of at most {LONGEST_NAME} characters.")
        found.name = name

    def labels(self) -> dict[str, str]:
        return {each.id: each.label for each in self.types} | {UNSORTED: UNSORTED}

    def forget(self, recording: str) -> None:
        """Drop the examples from a recording that is gone. Later members take their place."""
        for examples in (self.waiting, *(each.examples for each in self.types)):
            examples[:] = [example for example in examples if example.recording != recording]

    def centres(self) -> Floats:
        return np.array([each.point for each in self.types], np.float32).reshape(-1, POINT_LENGTH)

    def _learn_batch(self, batch: list[Heard], sorter: Sorter | None) -> list[str]:
        everyone = [*batch, *(Heard(each.recording, each.syllable()) for each in self.waiting)]
        syllables = [each.syllable for each in everyone]
        points = _points(syllables)
        follows = np.flatnonzero([False, *(_follows(*pair) for pair in pairwise(batch))])
        known = grouping.Known(self.centres(), np.array([each.members for each in self.types], int))
        if sorter:
            groups = sorter([each.shape for each in syllables], _seconds(syllables))
        else:
            groups = grouping.small_groups(points, follows)
        groups = grouping.merge_groups(points, groups, follows, known, among_new=not sorter)
        numbers = grouping.without_strays(points, groups, known, MOST_TYPES - len(self.types))
        self.types += [SyllableType(id=_id(n)) for n in range(len(self.types), numbers.max() + 1)]
        for number, kind in enumerate(self.types):
            if len(places := np.flatnonzero(numbers == number)):
                _take_in(kind, [everyone[place] for place in places], points[places])
        unsorted = np.flatnonzero(numbers == grouping.UNSORTED)[:MOST_WAITING]
        self.waiting = [_example(everyone[place]) for place in unsorted]
        return [UNSORTED if n == grouping.UNSORTED else _id(n) for n in numbers[: len(batch)]]


def _id(number: int) -> str:
    """A to Z, then AA, as a spreadsheet's columns."""
    more, last = divmod(number, len(ascii_uppercase))
    return (_id(more - 1) if more else "") + ascii_uppercase[last]


def _follows(one: Heard, other: Heard) -> bool:
    pause = other.syllable.onset - one.syllable.offset
    return one.recording == other.recording and pause < LONGEST_PAUSE_SECONDS


def _seconds(syllables: Sequence[Syllable]) -> list[float]:
    return [each.offset - each.onset for each in syllables]


def _points(syllables: Sequence[Syllable]) -> Floats:
    return points_of([each.shape for each in syllables], _seconds(syllables))


def _example(heard: Heard) -> Example:
    found = heard.syllable
    place = {"onset": found.onset, "offset": found.offset, "low": found.low, "high": found.high}
    return Example(recording=heard.recording, shape=found.shape.tobytes(), **place)


def _take_in(kind: SyllableType, members: list[Heard], points: Floats) -> None:
    syllables = [each.syllable for each in members]
    kind.members += len(members)
    share = len(members) / kind.members
    kind.centre = (kind.point + share * (points.mean(axis=0) - kind.point)).astype("<f4").tobytes()
    kind.seconds += share * float(np.mean(_seconds(syllables)) - kind.seconds)
    kind.low += share * float(np.mean([each.low for each in syllables]) - kind.low)
    kind.high += share * float(np.mean([each.high for each in syllables]) - kind.high)
    # The most typical member of each recording comes first, so that the examples differ.
    typical = np.argsort(np.linalg.norm(points - kind.point, axis=1), kind="stable").tolist()
    firsts = set({members[place].recording: place for place in reversed(typical)}.values())
    chosen = sorted(typical, key=lambda place: place not in firsts)
    kind.examples += [_example(members[place]) for place in chosen[: EXAMPLES - len(kind.examples)]]

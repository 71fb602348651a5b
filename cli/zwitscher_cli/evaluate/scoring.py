"""Records against annotations. What is counted is a species in a file, or in a stretch of one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from zwitscher_cli.annotations import AnnotatedFile


@dataclass(frozen=True, slots=True)
class Claim:
    """That a species called. Only a confirmed one is a record."""

    scientific_name: str
    start: float
    end: float
    confidence: float
    confirmed: bool


@dataclass(frozen=True, slots=True)
class Stretch:
    path: Path
    start: float
    end: float
    complete: bool
    present: frozenset[str]
    unknown_call: bool
    birdless: bool
    """Nothing called in the whole file."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """On a species in a stretch that is annotated there, or claimed there, or both."""

    stretch: Stretch
    scientific_name: str
    confidence: float | None
    recorded: bool

    @property
    def present(self) -> bool:
        return self.scientific_name in self.stretch.present


@dataclass(frozen=True)
class Tally:
    present: int = 0
    found: int = 0
    right: int = 0
    """Those found in complete files. Only there could a record have been wrong."""
    wrong: int = 0
    false_alarms: int = 0
    """The wrong ones in files with no bird."""

    @property
    def share_found(self) -> float | None:
        return self.found / self.present if self.present else None

    @property
    def share_right(self) -> float | None:
        judged = self.right + self.wrong
        return self.right / judged if judged else None


@dataclass
class Results:
    verdicts: dict[str, list[Verdict]] = field(default_factory=dict)
    """By rule."""
    stretches: list[Stretch] = field(default_factory=list)

    @property
    def birdless_hours(self) -> float:
        return sum(each.end - each.start for each in self.stretches if each.birdless) / 3600


def stretches_of(file: AnnotatedFile, seconds: float, length: float) -> list[Stretch]:
    """A rest of under half a length joins the last. A call with no times keeps the file whole."""
    timed = all(math.isfinite(call.end) for call in file.calls)
    count = max(int(seconds / length + 0.5), 1) if timed else 1
    callers: list[set[str | None]] = [set() for _ in range(count)]
    for call in file.calls:
        if call.start <= seconds:
            for index in _touched(call.start, min(call.end, seconds), length, count):
                callers[index].add(call.species.scientific_name if call.species else None)
    return [
        Stretch(
            path=file.path,
            start=index * length,
            end=seconds if index == count - 1 else (index + 1) * length,
            complete=file.complete,
            present=frozenset(filter(None, names)),
            unknown_call=None in names,
            birdless=file.complete and not file.calls,
        )
        for index, names in enumerate(callers)
    ]


def judge(stretches: Sequence[Stretch], claims: Iterable[Claim]) -> list[Verdict]:
    """For the stretches of one file."""
    best: list[dict[str, tuple[bool, float]]] = [{} for _ in stretches]
    for claim in claims:
        for index in _touched(claim.start, claim.end, stretches[0].end, len(stretches)):
            strength, name = (claim.confirmed, claim.confidence), claim.scientific_name
            best[index][name] = max(best[index].get(name, strength), strength)
    verdicts = []
    for stretch, claimed in zip(stretches, best, strict=True):
        for name in sorted(stretch.present | (claimed.keys() if stretch.complete else set())):
            recorded, confidence = claimed.get(name, (False, None))
            verdicts.append(Verdict(stretch, name, confidence, recorded))
    return verdicts


def tally(verdicts: Sequence[Verdict]) -> Tally:
    records = [verdict for verdict in verdicts if verdict.recorded]
    return Tally(
        present=sum(verdict.present for verdict in verdicts),
        found=sum(record.present for record in records),
        right=sum(record.present and record.stretch.complete for record in records),
        wrong=sum(not record.present for record in records),
        false_alarms=sum(record.stretch.birdless for record in records),
    )


def by_species(verdicts: Iterable[Verdict]) -> dict[str, Tally]:
    grouped: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        if verdict.present or verdict.recorded:
            grouped.setdefault(verdict.scientific_name, []).append(verdict)
    return {name: tally(group) for name, group in grouped.items()}


def sweep(verdicts: Sequence[Verdict]) -> dict[float, Tally]:
    """For each threshold, from the highest down, if all that reaches it were a record."""
    present = sum(verdict.present for verdict in verdicts)
    claimed = [(each.confidence, each) for each in verdicts if each.confidence is not None]
    found = right = wrong = false_alarms = 0
    tallies = {}
    for confidence, verdict in sorted(claimed, key=lambda pair: -pair[0]):
        found += verdict.present
        right += verdict.present and verdict.stretch.complete
        wrong += not verdict.present
        false_alarms += verdict.stretch.birdless
        tallies[confidence] = Tally(present, found, right, wrong, false_alarms)
    return tallies


def _touched(start: float, end: float, length: float, count: int) -> range:
    first = min(int(max(start, 0) / length), count - 1)
    return range(first, min(max(math.ceil(end / length), first + 1), count))

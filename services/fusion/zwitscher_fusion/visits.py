"""How evidence adds up to visits, and when a visit is believed. No I/O."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from zwitscher.messages import Candidate, Note, SpeciesEvent, Verdict
from zwitscher.observations import (
    PERHAPS_HEARD,
    SURE_BY_SOUND,
    VISIT_GAP,
    Grounds,
    Modality,
    RangeCheck,
    Status,
)

# A model repeats its mistakes too. So the second-best evidence counts by half, and no more does.
REPEAT_WEIGHT = 0.5

_BEST_RANGE_CHECK_FIRST: tuple[RangeCheck, ...] = ("expected", "unexpected", "unfiltered")
_WEAKEST_GROUNDS_FIRST: tuple[Grounds, ...] = get_args(Grounds)
WEAKEST_VERDICT_FIRST: tuple[Verdict | None, ...] = (None, "rejected", "confirmed")


@dataclass(frozen=True)
class Visit:
    """All that the evidence for one species in one stretch of time comes to.

    `+` is commutative and associative, so the order in which events arrive does not matter.
    """

    scientific_name: str
    common_name: str
    start: datetime
    end: datetime
    best: float
    second: float
    threshold: float
    model: str
    notes: tuple[Note, ...]
    modality: Modality
    range_check: RangeCheck
    evidence_count: int
    grounds: Grounds
    verdict: Verdict | None = None

    def __add__(self, other: "Visit") -> "Visit":
        weaker, stronger = sorted((self, other), key=lambda v: (v.best, v.model, v.notes))
        second = max(weaker.best, stronger.second)
        threshold = min(self.threshold, other.threshold)
        modality = self.modality if self.modality == other.modality else "heard_and_seen"
        grounds = [self.grounds, other.grounds]
        if modality == "heard" and together(stronger.best, second) >= threshold:
            grounds.append("repeated_sound")
        return Visit(
            scientific_name=stronger.scientific_name,
            common_name=stronger.common_name,
            start=min(self.start, other.start),
            end=max(self.end, other.end),
            best=stronger.best,
            second=second,
            threshold=threshold,
            model=stronger.model,
            notes=stronger.notes,
            modality=modality,
            range_check=min(self.range_check, other.range_check, key=_BEST_RANGE_CHECK_FIRST.index),
            evidence_count=self.evidence_count + other.evidence_count,
            grounds=max(grounds, key=_WEAKEST_GROUNDS_FIRST.index),
            verdict=max(self.verdict, other.verdict, key=WEAKEST_VERDICT_FIRST.index),
        )

    @property
    def confidence(self) -> float:
        return 1.0 if self.verdict == "confirmed" else together(self.best, self.second)

    @property
    def confirmed(self) -> bool:
        return self.status(closed=True) == "confirmed"

    def touches(self, other: "Visit") -> bool:
        return self.start - other.end <= VISIT_GAP and other.start - self.end <= VISIT_GAP

    def status(self, *, closed: bool) -> Status:
        if self.verdict:
            return "confirmed" if self.verdict == "confirmed" else "retracted"
        if self.range_check == "unexpected":
            return "retracted"
        if self.grounds != "none":
            return "confirmed"
        too_faint_to_show = self.modality == "heard" and self.confidence < PERHAPS_HEARD
        return "retracted" if closed or too_faint_to_show else "provisional"


def sound_grounds(candidate: Candidate) -> Grounds:
    clear = candidate.confidence >= (candidate.threshold or SURE_BY_SOUND)
    return "clear_sound" if clear else "none"


def range_check(notes: Iterable[Note], *, filtered: bool) -> RangeCheck:
    return "unexpected" if "out_of_range" in notes else "expected" if filtered else "unfiltered"


def first_evidence(event: SpeciesEvent, candidate: Candidate, grounds: Grounds) -> Visit:
    return Visit(
        scientific_name=candidate.scientific_name,
        common_name=candidate.common_name,
        start=event.time,
        end=event.end,
        best=candidate.confidence,
        second=0.0,
        threshold=candidate.threshold or SURE_BY_SOUND,
        model=event.model,
        notes=candidate.notes,
        modality=event.modality,
        range_check=range_check(candidate.notes, filtered=event.range_filtered),
        evidence_count=1,
        grounds=grounds,
    )


def joined(pieces: Iterable[Visit]) -> Iterator[Visit]:
    """The visits that pieces of evidence make, given in the order of their starts."""
    latest: dict[str, Visit] = {}
    for visit in pieces:
        if (earlier := latest.get(visit.scientific_name)) and earlier.touches(visit):
            visit += earlier
        elif earlier:
            yield earlier
        latest[visit.scientific_name] = visit
    yield from latest.values()


def visits_in(heard: Iterable[SpeciesEvent]) -> list[Visit]:
    """Doubtful ones too, from sound events in the order of their times."""
    pieces = (
        first_evidence(event, candidate, sound_grounds(candidate))
        for event in heard
        for candidate in event.candidates
    )
    return sorted(joined(pieces), key=lambda visit: (visit.start, -visit.confidence))


def confirmed_visits(heard: Iterable[SpeciesEvent]) -> list[Visit]:
    return [visit for visit in visits_in(heard) if visit.confirmed]


def together(best: float, second: float) -> float:
    return round(1 - (1 - best) * (1 - REPEAT_WEIGHT * second), 4)

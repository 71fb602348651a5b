"""What the classifiers' opinions of an upload add up to, by the station's own rules. No I/O."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from zwitscher.messages import Candidate, SpeciesEvent
from zwitscher.messages.uploads import Finding, Findings, FindingsWanted, Sighting, Stretch
from zwitscher.species import UNIDENTIFIED
from zwitscher_fusion.naming import is_clear
from zwitscher_fusion.visits import visits_in

GUESSES_PER_BIRD = 5
LEAST_GUESS = 0.02


def findings(request: FindingsWanted) -> Findings:
    """Each species once. Those that are expected at the place come first."""
    found = [*_heard(request.heard, request.time), *_seen(request.seen)]
    best: dict[str, Finding] = {}
    for each in sorted(found, key=lambda each: (each.out_of_range, -each.confidence)):
        if better := best.get(each.scientific_name):
            more = {"boxes": better.boxes + each.boxes, "sure": better.sure or each.sure}
            each = better.model_copy(update=more)
        best[each.scientific_name] = each
    return Findings(**request.return_address(), findings=tuple(best.values()))


def _heard(events: Sequence[SpeciesEvent], start: datetime) -> Iterator[Finding]:
    for visit in visits_in(events):
        windows = [
            (bird.confidence, event)
            for event in events
            for bird in event.candidates
            if bird.scientific_name == visit.scientific_name
        ]
        windows.sort(key=lambda window: -window[0])
        yield Finding(
            scientific_name=visit.scientific_name,
            common_name=visit.common_name,
            confidence=visit.confidence,
            sure=visit.confirmed,
            out_of_range=visit.range_check == "unexpected",
            seconds=tuple(_stretch(event, start) for _, event in windows),
        )


def _stretch(event: SpeciesEvent, start: datetime) -> Stretch:
    begins, ends = ((moment - start).total_seconds() for moment in (event.time, event.end))
    return Stretch(start=max(begins, 0), end=ends)


def _seen(sightings: Sequence[Sighting]) -> Iterator[Finding]:
    for sighting in sightings:
        nameless = Candidate(label="bird", **UNIDENTIFIED._asdict(), confidence=sighting.chance)
        likely = [each for each in sighting.candidates if each.confidence >= LEAST_GUESS]
        for rank, guess in enumerate(likely[:GUESSES_PER_BIRD] or [nameless]):
            stranger = "out_of_range" in guess.notes
            yield Finding(
                scientific_name=guess.scientific_name,
                common_name=guess.common_name,
                confidence=guess.confidence,
                sure=bool(likely) and rank == 0 and not stranger and is_clear(guess),
                out_of_range=stranger,
                boxes=(sighting.region,),
            )

"""Which species a track is, from its pictures and from what was heard at the time. No I/O."""

import math
from collections.abc import Callable, Mapping, Sequence

from zwitscher.messages import Candidate, Track
from zwitscher.observations import (
    PERHAPS_A_BIRD,
    SURE_BY_SIGHT,
    SURE_BY_SOUND,
    SURELY_A_BIRD,
    Grounds,
)
from zwitscher.species import UNIDENTIFIED

# A species that is surely singing is this many times likelier to be the one in the picture. In a
# chorus the singers share it, since at most one of them is in the picture.
# `python -m benchmarks.fusion` shows what a change to it does.
SONG_WEIGHT = 30.0
# Without a range filter, a picture's doubt is spread over the world. This share of it is local.
LOCAL_SHARE = 0.1
# A bird that is recorded by its song anyway gets the picture if that is more likely than not.
LIKELY = 0.5


def is_clear(candidate: Candidate) -> bool:
    """Whether its chance is enough to name a track."""
    return candidate.confidence >= (candidate.threshold or SURE_BY_SIGHT)


def in_range(candidates: Sequence[Candidate], expects: Callable[[str], bool]) -> list[Candidate]:
    return _weighed(candidates, lambda species: float(expects(species)))


def with_songs(
    candidates: Sequence[Candidate], heard: Mapping[str, float], *, filtered: bool = True
) -> list[Candidate]:
    """Bayes' rule, given each heard species' best score. A clear picture heeds only its own."""
    weight = SONG_WEIGHT / max(math.fsum(heard.values()), 1)
    if candidates and not filtered:
        weight /= LOCAL_SHARE + (1 - LOCAL_SHARE) * candidates[0].confidence
    if candidates and is_clear(best := candidates[0]):
        heard = {best.scientific_name: heard.get(best.scientific_name, 0.0)}
    return _weighed(candidates, lambda species: 1 + weight * heard.get(species, 0.0))


def name_track(
    track: Track,
    candidates: Sequence[Candidate],
    heard: Mapping[str, float],
    *,
    filtered: bool = True,
) -> tuple[Candidate, Grounds] | None:
    """None if it is no bird."""
    if track.bird < PERHAPS_A_BIRD:
        return None
    if track.bird < SURELY_A_BIRD:
        return _unidentified(track), "none"
    best = next(iter(with_songs(candidates, heard, filtered=filtered)), None)
    if best is None or not (is_clear(best) or _is_likely_the_singer(best, heard)):
        # Not confirmed while a name may still come, so that subscribers get that name first.
        return _unidentified(track), "unnamed_bird" if track.settled else "none"
    return best, "clear_picture" if is_clear(candidates[0]) else "picture_and_sound"


def _is_likely_the_singer(candidate: Candidate, heard: Mapping[str, float]) -> bool:
    """The owner's threshold for a species is that of its song too."""
    song = heard.get(candidate.scientific_name, 0)
    return song >= (candidate.threshold or SURE_BY_SOUND) and candidate.confidence >= LIKELY


def _unidentified(track: Track) -> Candidate:
    return Candidate(label="bird", **UNIDENTIFIED._asdict(), confidence=track.bird)


def _weighed(candidates: Sequence[Candidate], weight: Callable[[str], float]) -> list[Candidate]:
    """Best first. The chance that is left for species not listed keeps a weight of 1."""
    chances = [each.confidence * weight(each.scientific_name) for each in candidates]
    total = sum(chances) + max(1 - sum(each.confidence for each in candidates), 0)
    weighed = [
        each.model_copy(update={"confidence": round(chance / total, 4)})
        for each, chance in zip(candidates, chances, strict=True)
        if chance
    ]
    return sorted(weighed, key=lambda each: -each.confidence)

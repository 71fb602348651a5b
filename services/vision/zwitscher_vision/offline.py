"""Photos and clips, through the same eyes as a camera."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from zwitscher.boxes import Box
from zwitscher.messages import Candidate, Result, SpeciesEvent
from zwitscher.observations import SURELY_A_BIRD, VISIT_GAP
from zwitscher.pictures import Picture, at_most, whole
from zwitscher_vision.eyes import LONGEST_CROP_SIDE, SURVEY_SIDE, Eyes, Find, crop_of
from zwitscher_vision.search import each_once
from zwitscher_vision.watcher import MOST_TRAILS, Watcher

Frames = Iterable[tuple[Picture, Sequence[Box], float]]
"""Each picture with the regions that moved, and its time in seconds."""


@dataclass(frozen=True)
class Bird:
    chance: float
    """That it is a bird."""
    candidates: tuple[Candidate, ...]
    box: Box | None = None
    span: tuple[float, float] | None = None


def birds_in_photo(eyes: Eyes, picture: Picture) -> list[Bird]:
    """Each that is detected, the surest first. If none is, the photo may show one as a whole."""
    frame = whole(picture)
    finds = each_once(eyes.find(picture, frame, SURVEY_SIDE))[:MOST_TRAILS]
    birds = _birds(eyes, [(crop_of(picture, find.box), find) for find in finds])
    return birds or _birds(eyes, [(at_most(picture, LONGEST_CROP_SIDE), Find(frame))])


def birds_in_clip(eyes: Eyes, frames: Frames) -> list[Bird]:
    """In the order of their arrival. One that is lost and soon found again counts once."""
    results = watch(Watcher("identify", "clip", eyes), frames)
    tracks = {each.subject: each for each in results if isinstance(each, SpeciesEvent)}
    birds: list[Bird] = []
    for event in sorted(tracks.values(), key=lambda event: event.time):
        if event.track and event.track.bird >= SURELY_A_BIRD:
            span = event.time.timestamp(), event.end.timestamp()
            _add(birds, Bird(event.track.bird, event.candidates, span=span))
    return birds


def watch(watcher: Watcher, frames: Frames) -> Iterator[Result]:
    """As a station would whose classifier is never behind."""
    time = 0.0
    for picture, regions, time in frames:
        yield from watcher.look(picture, regions, time)
        yield from _judge_all(watcher, time)
    watcher.interrupt()
    yield from _judge_all(watcher, time)
    yield from watcher.close()


def _judge_all(watcher: Watcher, now: float) -> Iterator[Result]:
    while waiting := watcher.next_shot(now):
        trail, shot = waiting
        yield from watcher.judged(trail, shot, watcher.examine(trail, shot))


def _birds(eyes: Eyes, crops: list[tuple[Picture, Find]]) -> list[Bird]:
    verdicts = [(eyes.name(crop, find), find.box) for crop, find in crops]
    birds = [Bird(each.bird, eyes.site.ruled(each.candidates), box) for each, box in verdicts]
    return sorted((bird for bird in birds if bird.chance >= SURELY_A_BIRD), key=_doubt)


def _doubt(bird: Bird) -> float:
    return -bird.candidates[0].confidence if bird.candidates else -bird.chance


def _add(birds: list[Bird], bird: Bird) -> None:
    assert bird.span
    for index, earlier in reversed(list(enumerate(birds))):
        assert earlier.span
        soon_after = 0 <= bird.span[0] - earlier.span[1] <= VISIT_GAP.total_seconds()
        if soon_after and _guess(bird) == _guess(earlier):
            clearer = min(earlier, bird, key=_doubt)
            birds[index] = replace(clearer, span=(earlier.span[0], bird.span[1]))
            return
    birds.append(bird)


def _guess(bird: Bird) -> str | None:
    return bird.candidates[0].scientific_name if bird.candidates else None

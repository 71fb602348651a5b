"""One camera's frames in; species events and photos out. No I/O.

Tracking never waits for the classifier. Whoever runs that asks for the next crop when it is
free, so the queue is one or two crops for each trail, and always the best so far.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count

from zwitscher.boxes import Box
from zwitscher.messages import Result
from zwitscher.messages.live import Followed
from zwitscher.observations import PERHAPS_A_BIRD
from zwitscher.pictures import Picture, whole
from zwitscher.settings import View
from zwitscher.views import counts
from zwitscher_vision.eyes import SURVEY_SIDE, Eyes, Find, Verdict
from zwitscher_vision.search import each_once, search
from zwitscher_vision.sighting import Sighting
from zwitscher_vision.trail import Shot, Trail

MOST_TRAILS = 12
MOST_ENDED_TRAILS = 12
# How far a bird may get from one frame to the next, in its own lengths.
REACH = 1.5
# Wind must not keep the classifier busy: after a few crops of mere motion that showed no bird,
# such crops get a turn only this often.
CROPS_IN_VAIN, IN_VAIN_SECONDS = 6, 5.0
# An empty feeder looks a little like a bird. Where nothing has moved or been detected, only a
# verdict as sure as this counts.
SURE_UNPROMPTED = 0.9
EVERYWHERE = View()


class Watcher:
    def __init__(self, station: str, source: str, eyes: Eyes, view: View = EVERYWHERE) -> None:
        self.eyes = eyes
        self.view = view
        self.unjudged = 0
        """Trails that had to go without a verdict, since too many were waiting."""
        self._where = station, source
        self._trails: list[Trail] = []
        self._serials = count()
        self._frame: Box | None = None
        self._forgiven_at = -math.inf
        """When the crops that were in vain will count no more."""

    @property
    def following(self) -> list[Trail]:
        return [trail for trail in self._trails if not trail.ended]

    def boxes(self) -> tuple[Followed, ...]:
        """What may be a bird, for the live view."""
        frame = self._frame
        birds = (trail for trail in self.following if trail.sighting.bird >= PERHAPS_A_BIRD)
        return tuple(self._followed(trail, frame) for trail in birds) if frame else ()

    def look(self, picture: Picture, regions: Sequence[Box], time: float) -> list[Result]:
        frame = whole(picture)
        if frame != self._frame:
            self.interrupt()
            self._frame = frame
            self._assign(picture, self._survey(picture), [], regions, time)
            return self._news()
        for trail in self.following:
            trail.lapse(time)
        regions = [inside for region in regions if (inside := region.within(frame)).area]
        fidgeting = [t for t in self.following if any(t.accounts_for(r, time) for r in regions)]
        regions = [r for r in regions if not any(t.accounts_for(r, time) for t in fidgeting)]
        for trail in fidgeting:
            trail.fidget(time)
        in_doubt = [
            trail
            for trail in self.following
            if _touches(trail.box, regions)
            or not (trail in fidgeting or trail.still_there(picture, time))
        ]
        finds = search(self.eyes, picture, [*regions, *(trail.box for trail in in_doubt)])
        if self.eyes.judges_motion:
            finds += _unexplained(regions, finds, in_doubt)
        self._assign(picture, finds, in_doubt, regions, time)
        return self._news()

    def interrupt(self) -> None:
        """No frame will follow the last one. `wait` gives the news of that."""
        self._frame = None
        for trail in self._trails:
            trail.ended = True

    def wait(self, now: float) -> list[Result]:
        """Time has passed without a frame."""
        for trail in self.following:
            trail.lapse(now)
        return self._news()

    def close(self) -> list[Result]:
        """The last word on every bird, without the verdicts that are outstanding."""
        self.interrupt()
        return self._news(most_waiting=0)

    def next_shot(self, now: float) -> tuple[Trail, Shot] | None:
        weary = self._frame and self._forgiven_at - now > CROPS_IN_VAIN * IN_VAIN_SECONDS
        waiting = (t for t in self._trails if t.has_shot(now) and not (weary and t.speculative))
        trail = min(waiting, key=_urgency, default=None)
        return (trail, trail.next_shot(now)) if trail else None

    def examine(self, trail: Trail, shot: Shot) -> Verdict:
        """The slow step. It changes nothing, so another thread may run it.

        A crop that is not wanted as a photo stays unchecked for people, and so is never stored.
        """
        eyes = self.eyes
        verdict = eyes.name(shot.crop, shot.find)
        if trail.unprompted:
            verdict = replace(verdict, bird=verdict.bird * (verdict.bird >= SURE_UNPROMPTED))
        wanted = trail.sighting.wants_photo(shot.quality, verdict)
        return replace(verdict, person=eyes.person_in(shot.crop, verdict) if wanted else None)

    def judged(self, trail: Trail, shot: Shot, verdict: Verdict) -> list[Result]:
        news: list[Result | None] = []
        if (former := trail.sighting).is_another(verdict):
            trail.sighting = self._sighting(shot.time)
            trail.sighting.present(former.end)
            former.over = True
            news.append(former.news(self.eyes))
        trail.judged(shot, verdict)
        sighting = trail.sighting
        if trail.speculative:
            self._forgiven_at = max(self._forgiven_at, shot.time) + IN_VAIN_SECONDS
            trail.ended |= shot.find.box == self._frame  # the survey's: it would swallow all motion
        news.append(sighting.news(self.eyes))
        news.append(sighting.photo(shot.time, shot.crop, shot.quality, verdict))
        news += self._news()
        return list(filter(None, news))

    def _followed(self, trail: Trail, frame: Box) -> Followed:
        sides = (frame.width, frame.height) * 2
        shares = (min(max(edge / side, 0), 1) for edge, side in zip(trail.box, sides, strict=True))
        best = self.eyes.site.ruled(trail.sighting.candidates)[:1]
        box = [round(share, 4) for share in shares]
        found = {"box": box, "bird": round(trail.sighting.bird, 4)}
        return Followed.model_validate(found | (best[0].model_dump() if best else {}))

    def _survey(self, picture: Picture) -> list[Find]:
        """A bird may be there before the camera starts, and then it has not moved."""
        finds = each_once(self.eyes.find(picture, whole(picture), SURVEY_SIDE))
        if finds or not self.eyes.judges_motion or self.view != EVERYWHERE:
            return finds
        return [Find(whole(picture))]

    def _assign(
        self,
        picture: Picture,
        finds: list[Find],
        in_doubt: list[Trail],
        regions: Sequence[Box],
        time: float,
    ) -> None:
        """The nearest pairs first, and a detection before mere motion."""
        finds = [find for find in finds if counts(self.view, find.box, whole(picture))]
        # A window may also show a bird that sits still, and has its trail already.
        trails = in_doubt + [
            trail
            for trail in self.following
            if trail not in in_doubt and any(find.box.overlap(trail.box) > 0.5 for find in finds)
        ]
        pairs = [(find, trail) for find in finds for trail in trails]
        pairs.sort(key=lambda pair: (not pair[0].confidence, _distance(pair[0].box, pair[1].box)))
        for find, trail in pairs:
            if find in finds and trail in trails and _distance(find.box, trail.box) <= REACH:
                finds.remove(find)
                trails.remove(trail)
                trail.follow(picture, find, time, moved=_touches(find.box, regions))
        for trail in trails:
            if trail in in_doubt:
                trail.miss(picture, time)
        for find in finds[: max(MOST_TRAILS - len(self.following), 0)]:
            self._trails.append(trail := Trail(self._sighting(time), find.box))
            trail.follow(picture, find, time, moved=_touches(find.box, regions))

    def _sighting(self, start: float) -> Sighting:
        return Sighting(*self._where, start, next(self._serials))

    def _news(self, most_waiting: int = MOST_ENDED_TRAILS) -> list[Result]:
        backlog = [trail for trail in self._trails if trail.ended and not trail.finished]
        backlog.sort(key=lambda trail: (not trail.in_work, _urgency(trail)))
        given_up = backlog[most_waiting:]
        self.unjudged += sum(not trail.crops for trail in given_up)
        for trail in self._trails:
            trail.sighting.over = trail.finished or trail in given_up
        news = [event for trail in self._trails if (event := trail.sighting.news(self.eyes))]
        self._trails = [trail for trail in self._trails if not trail.sighting.over]
        return list(news)


def _unexplained(
    regions: Sequence[Box], finds: Sequence[Find], trails: Sequence[Trail]
) -> Iterator[Find]:
    """Motion in which no bird is detected. Close-ups often fool a detector, so it is followed too.

    The regions that touch one trail are parts of one thing.
    """
    boxes = [find.box for find in finds]
    left = [region for region in regions if not _touches(region, boxes)]
    for trail in trails:
        if parts := [region for region in left if _touches(region, [trail.box])]:
            left = [region for region in left if region not in parts]
            if not _touches(trail.box, boxes):
                yield Find(reduce(Box.joined, parts))
    yield from map(Find, left)


def _urgency(trail: Trail) -> tuple[int, float, float]:
    """One that has had no verdict goes first, and a detection before mere motion."""
    return trail.crops, -trail.sighting.bird * (not trail.speculative), -trail.promise


def _touches(box: Box, others: Sequence[Box]) -> bool:
    return any(box.within(other).area for other in others)


def _distance(one: Box, other: Box) -> float:
    return math.dist(one.centre, other.centre) / math.sqrt(max(one.area, other.area))

"""What the crops of one bird add up to, and when that is news."""

from datetime import UTC, datetime
from heapq import nlargest

from zwitscher.messages import Candidate, Photo, SpeciesEvent, Track, ordered_id
from zwitscher.observations import PERHAPS_A_BIRD, SURE_BY_SIGHT, SURELY_A_BIRD
from zwitscher.pictures import Picture, to_jpeg
from zwitscher_vision.candidates import likeliest
from zwitscher_vision.eyes import Eyes, Verdict

NAMING_CROPS = 3
REJECTING_CROPS = 2
BEYOND_DOUBT = 0.95
# A crop that fits no local species may show a stranger clearly, so it is never left out.
LEAST_WEIGHT = 0.05
# A bird that stays is reported this often, well before fusion would close its visit.
REMINDER_SECONDS = 10.0
# A photo is replaced only by one that is this many times as good.
BETTER_PHOTO = 1.2


class Sighting:
    def __init__(self, station: str, source: str, start: float, serial: int) -> None:
        self.start = self.end = start
        self.over = False
        self._station, self._source = station, source
        self._id = ordered_id(int(start), station, source, repr(start), str(serial))
        self._verdicts: list[Verdict] = []
        self._detections: list[float] = []
        self._photo_worth: float | None = None
        self._told: SpeciesEvent | None = None

    @property
    def bird(self) -> float:
        """The best crop decides. A detector alone has to find it twice to be believed."""
        if self._verdicts:
            return max(verdict.bird for verdict in self._verdicts)
        first, second, *_ = *self._detections, 0.0, 0.0
        return second if self.over else first

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """A mean in which a crop that shows little counts for little."""
        least = min(self.bird, SURELY_A_BIRD)
        telling = [each for each in self._verdicts if each.candidates and each.bird >= least]
        weights = [
            LEAST_WEIGHT + each.bird * each.candidates[0].confidence ** 2 for each in telling
        ]
        return likeliest(
            each.model_copy(update={"confidence": each.confidence * weight / sum(weights)})
            for verdict, weight in zip(telling, weights, strict=True)
            for each in verdict.candidates
        )

    @property
    def sure(self) -> bool:
        return _sure_species(self.bird, self.candidates, BEYOND_DOUBT) is not None

    @property
    def settled(self) -> bool:
        enough = NAMING_CROPS if self._detections or self.bird > PERHAPS_A_BIRD else REJECTING_CROPS
        return self.over or self.sure or len(self._verdicts) >= enough

    @property
    def complete(self) -> bool:
        """Settled, and not still in want of a photo that may be stored."""
        return self.settled and self._photo_worth != 0

    def detected(self, time: float, confidence: float) -> None:
        self._detections = nlargest(2, [*self._detections, confidence])
        self.present(time)

    def present(self, time: float) -> None:
        self.end = max(self.end, time)

    def judged(self, time: float, verdict: Verdict) -> None:
        self._verdicts.append(verdict)
        if verdict.bird >= SURELY_A_BIRD:
            self.present(time)

    def is_another(self, verdict: Verdict) -> bool:
        """One bird may take another's place, or a squirrel's, between two frames."""
        if not self.settled:
            return False
        if self.bird < SURELY_A_BIRD:
            return verdict.bird >= SURELY_A_BIRD
        was = _sure_species(self.bird, self.candidates, SURE_BY_SIGHT)
        now = _sure_species(verdict.bird, verdict.candidates, BEYOND_DOUBT)
        return was is not None and now is not None and was != now

    def news(self, eyes: Eyes) -> SpeciesEvent | None:
        """The next revision, if there is anything to tell."""
        told = self._told
        if told is None and self.bird < PERHAPS_A_BIRD:
            return None
        revision = told.track.revision + 1 if told and told.track else 0
        track = Track(
            id=self._id, revision=revision, bird=round(self.bird, 4), settled=self.settled
        )
        event = SpeciesEvent(
            station=self._station,
            source=self._source,
            time=_moment(self.start),
            end=_moment(self.end),
            modality="seen",
            model=eyes.model,
            candidates=eyes.site.ruled(self.candidates),
            range_filtered=eyes.site.permitted is not None,
            track=track,
        )
        if told and _opinion(told) == _opinion(event):
            longer = (event.end - told.end).total_seconds()
            if not longer or (longer < REMINDER_SECONDS and not self.over):
                return None
        self._told = event
        return event

    def wants_photo(self, quality: float, verdict: Verdict) -> bool:
        """The first crop of a bird, and any that is clearly better."""
        best = self._photo_worth
        better = best is None or _worth(quality, verdict) > BETTER_PHOTO * best
        return verdict.bird >= SURELY_A_BIRD and (better or self.is_another(verdict))

    def photo(self, time: float, crop: Picture, quality: float, verdict: Verdict) -> Photo | None:
        if self._told is None or verdict.bird < SURELY_A_BIRD:
            return None
        if verdict.withheld and self._photo_worth is not None:
            return None
        self._photo_worth = 0.0 if verdict.withheld else _worth(quality, verdict)
        return Photo(
            station=self._station,
            source=self._source,
            time=_moment(time),
            end=_moment(time),
            event=self._told,
            withheld=verdict.withheld,
            embedding=None if verdict.withheld else verdict.embedding,
            media=b"" if verdict.withheld else to_jpeg(crop),
        )


def _worth(quality: float, verdict: Verdict) -> float:
    return quality * (0.5 + (verdict.candidates[0].confidence if verdict.candidates else 0))


def _sure_species(bird: float, candidates: tuple[Candidate, ...], chance: float) -> str | None:
    sure = bird >= SURELY_A_BIRD and candidates and candidates[0].confidence >= chance
    return candidates[0].scientific_name if sure else None


def _opinion(event: SpeciesEvent) -> object:
    """A first notice is not sent again merely because the detector has grown surer."""
    assert event.track
    bird = event.track.bird if event.candidates or event.track.settled else None
    return event.candidates, event.track.settled, bird


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)

"""Uploaded recordings, heard as live sound is, but at their own place. On the answering thread."""

from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.messages.uploads import (
    Checked,
    ClipWanted,
    Heard,
    HearingWanted,
    RangeFound,
    RangeWanted,
    Whereabouts,
)
from zwitscher.requests import Answerer, UnavailableError
from zwitscher.service import Service
from zwitscher.settings import Location
from zwitscher.sound import CLIP_MARGIN_SAMPLES, SAMPLE_RATE
from zwitscher.times import week_of
from zwitscher.whereabouts import rules_at
from zwitscher_audio_classifier.clips import ClipMaker
from zwitscher_audio_classifier.decision.listener import Listener, Moment
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_audio_classifier.occurrence import Occurrence
from zwitscher_audio_classifier.preparation import prepared_birdnet
from zwitscher_audio_classifier.sound_models import SoundModels

# In degrees of about 11 km, so that the stops of one walk share a range.
RANGE_DIGITS = 1


class UploadedSounds:
    def __init__(self, service: Service, models: SoundModels, home: Callable[[], Site]) -> None:
        self._service = service
        self._models = models
        self._home = home
        self._maker = ClipMaker()  # the live stream's belongs to another thread

    def serve(self, answerer: Answerer) -> None:
        answerer.serve(HearingWanted, self.hear)
        answerer.serve(RangeWanted, self.range_at)
        answerer.serve(ClipWanted, self.clip)

    def hear(self, request: HearingWanted) -> Heard:
        listener, site = self._listener(), self._site(request.where)
        classifier, start = listener.classifier, request.time
        lead, own = request.samples[: request.lead], request.samples[request.lead :]
        birds = listener.hear(own, lead, site, Moment(week_of(start), start)).birds
        end = start + timedelta(seconds=len(own) / SAMPLE_RATE)
        filtered, event = site.occurrence is not None, None
        if birds:
            origin = request.station, request.source
            event = classifier.event(*origin, start, end, birds, range_filtered=filtered)
        return Heard(
            **request.return_address(),
            model=classifier.description.name,
            stand_in=self._models.standing_in,
            range_filtered=filtered,
            event=event,
            lead_wanted=max(classifier.lead, CLIP_MARGIN_SAMPLES),
        )

    def range_at(self, request: RangeWanted) -> RangeFound:
        occurrence = self._site(request.where).occurrence
        return RangeFound(**request.return_address(), table=occurrence and occurrence.table)

    def clip(self, request: ClipWanted) -> Checked:
        if not self._service.settings.keep_audio:
            return Checked(**request.return_address(), withheld="switched_off")
        sound, withheld = self._maker.checked(request.samples, self._listener().classifier)
        return Checked(**request.return_address(), withheld=withheld, media=sound)

    def _listener(self) -> Listener:
        if (listener := self._models.listener) is None or self._models.awaited:
            raise UnavailableError("No sound model is ready yet.")
        return listener

    def _site(self, where: Whereabouts) -> Site:
        if where.near_station:
            return self._home()
        settings, occurrence = self._service.settings, None
        if where.location and (birdnet := prepared_birdnet(settings)):
            lat, lon = (round(each, RANGE_DIGITS) for _, each in where.location)
            occurrence = _occurrence(birdnet, Location(lat=lat, lon=lon), settings.range_threshold)
        return Site(rules_at(where, settings.species), occurrence)


@lru_cache(maxsize=3)
def _occurrence(birdnet: Path, location: Location, threshold: float) -> Occurrence | None:
    try:
        return Occurrence(birdnet, location, threshold)
    except ZwitscherError:  # the range model is missing
        return None

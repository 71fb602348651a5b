"""BirdWeather as a destination: a visit's best stored clip, and then the detection in it."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from zwitscher import __version__
from zwitscher.blurring import blurred
from zwitscher.errors import ZwitscherError
from zwitscher.media.stored import read_stored
from zwitscher.models.catalogue import BIRDNET_TITLE
from zwitscher.observations import PERHAPS_HEARD, Evidence, Observation
from zwitscher.settings import Location, Settings
from zwitscher.species import Label
from zwitscher.store.history import History, StoredClip
from zwitscher_relay.courier import (
    Destination,
    FailedError,
    RejectedError,
    StuckError,
    network_cause,
    silence,
)
from zwitscher_relay.news import surviving
from zwitscher_relay.outbox import Letter, Outbox

TIMEOUT_SECONDS = 5, 20
# A bird that sings on and on is sent after this, with the best clip so far.
LONGEST_WAIT = timedelta(minutes=10)
LOOK_AGAIN_SECONDS = 3.0
# Two visits that were joined have a letter each, and these are never far apart.
UPLOADS_REMEMBERED = 30
ABOUT_THE_LETTER = (400, 409, 413, 415, 422)
ABOUT_THE_TOKEN = (401, 403, 404)


class BirdWeather(Destination):
    def __init__(
        self, station_url: str, settings: Callable[[], Settings], history: History, outbox: Outbox
    ) -> None:
        self._station = station_url
        self._settings, self._history, self._outbox = settings, history, outbox

    def deliver(self, letter: Letter) -> float | bool:
        visit = surviving(self._history, letter.content["observation"])
        uploaded = self._outbox.recall("uploaded", [])
        if visit is None or visit.id in uploaded:
            return False
        # After a backlog a visit is closed as soon as it is stored, and before its clip is.
        clip_is_coming = visit.modality != "seen" and not (visit.clip_url or visit.clip_withheld)
        if (clip_is_coming or not visit.closed) and letter.age < LONGEST_WAIT:
            return LOOK_AGAIN_SECONDS
        clip = self._history.best_clip(visit.id)
        evidence = self._history.evidence_for(visit.id)
        window = next((each for each in evidence if clip and each.event_id == clip.event_id), None)
        if not (clip and window and _is_fit(visit, window, letter.content["live_sources"])):
            return False
        if letter.content.get("clip") != clip.event_id:
            if (sound := self._flac(clip)) is None:
                return False
            start = clip.clip_start.astimezone(self._settings().zone)
            reply = self._call(
                "POST",
                "/soundscapes",
                params={"timestamp": start.isoformat(timespec="milliseconds")},
                data=sound,
                headers={"Content-Type": "audio/flac"},
            )
            # Kept, so that a retry of the second step does not upload the clip again.
            self._outbox.amend(letter, clip=clip.event_id, soundscape=reply["soundscape"]["id"])
        self._call("POST", "/detections", json=self._detection(letter, clip, window))
        self._outbox.note("uploaded", [visit.id, *uploaded][:UPLOADS_REMEMBERED])
        return True

    def try_out(self) -> None:
        """It only reads, so nothing false is published."""
        self._call("GET", "/stats")

    def _detection(self, letter: Letter, clip: StoredClip, window: Evidence) -> dict[str, Any]:
        settings, label = self._settings(), Label(window.label)
        place = blurred(Location(**letter.content["location"]), settings.birdweather_blur_km)
        start = clip.window_start.astimezone(settings.zone)
        return {
            "timestamp": start.isoformat(timespec="milliseconds"),
            **place.model_dump(),
            "soundscapeId": letter.content["soundscape"],
            "soundscapeStartTime": max((clip.window_start - clip.clip_start).total_seconds(), 0),
            "soundscapeEndTime": (clip.window_end - clip.clip_start).total_seconds(),
            "commonName": label.common_name,
            "scientificName": label.scientific_name,
            "algorithm": "2p4",
            # BirdNET's own score, which is what the other stations send.
            "confidence": window.confidence if window.score is None else window.score,
        }

    def _flac(self, clip: StoredClip) -> bytes | None:
        from zwitscher_relay.flac import as_flac

        try:
            return as_flac(read_stored(self._settings().data, clip.path))
        except (FileNotFoundError, ZwitscherError):
            return None

    def _call(self, method: str, path: str, **request: Any) -> dict[str, Any]:
        """Nothing of a reply or an error is passed on, since either may repeat the token."""
        silence("urllib3")
        import requests

        request["headers"] = {
            "User-Agent": f"Zwitscher/{__version__}",
            **request.get("headers", {}),
        }
        try:
            response = requests.request(
                method,
                self._station + path,
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
                **request,
            )
            reply = response.json() if response.status_code < 300 else None
        except requests.JSONDecodeError:
            raise FailedError("its reply is not BirdWeather's") from None
        except requests.RequestException as error:
            raise FailedError(network_cause(error)) from None
        if response.status_code in ABOUT_THE_TOKEN:
            raise FailedError(f"it refuses the token (error {response.status_code})")
        if reply is None:
            status = response.status_code
            kind = RejectedError if status in ABOUT_THE_LETTER else FailedError
            raise (StuckError if status == 500 else kind)(f"it answers with error {status}")
        if not isinstance(reply, dict) or reply.get("success") is False:
            raise StuckError("it answers that it did not succeed")
        return reply


def _is_fit(visit: Observation, window: Evidence, live_sources: list[str]) -> bool:
    """BirdNET heard this very species, at a live source, and the range filter let it pass."""
    return (
        window.source in live_sources
        and window.model.startswith(BIRDNET_TITLE)
        and Label(window.label).scientific_name == visit.scientific_name
        and window.confidence >= PERHAPS_HEARD
        and visit.range_check == "expected"
    )

"""One address of Apprise's as a destination, with the owner's quiet hours and rate limit."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from zwitscher.media.stored import read_stored
from zwitscher.observations import Observation
from zwitscher.settings import Settings
from zwitscher.store.history import History
from zwitscher.times import now
from zwitscher_relay.courier import Destination, FailedError, silence
from zwitscher_relay.news import surviving
from zwitscher_relay.outbox import Letter
from zwitscher_relay.wording import speaking

if TYPE_CHECKING:
    from apprise import Apprise

HOUR = 3600
# A clip follows its visit by a few seconds, once what came after it has been checked for speech.
MEDIA_SECONDS = 15
MEDIA = {"photo": ("jpg", "image/jpeg"), "clip": ("ogg", "audio/ogg")}
UNREACHABLE = "it cannot be reached"

_loading = threading.Lock()  # Apprise imports its services when the first address is read


class Attachment(NamedTuple):
    content: bytes
    name: str
    mimetype: str


def is_quiet(hours: str | None, local: datetime) -> bool:
    if hours is None:
        return False
    (start, end), clock = hours.split("-"), f"{local:%H:%M}"
    return start <= clock < end if start < end else not end <= clock < start


class Push(Destination):
    def __init__(self, address: str, settings: Callable[[], Settings], history: History) -> None:
        self._address, self._settings, self._history = address, settings, history
        self._apprise: Apprise | None = None
        self._takes_files = False
        self._sending = threading.Lock()
        self._sent_at: deque[float] = deque()

    def prepare(self) -> None:
        with _loading:
            if self._apprise is None:
                self._load()

    def deliver(self, letter: Letter) -> float | bool:
        settings, content = self._settings(), letter.content
        if is_quiet(settings.quiet_hours, now().astimezone(settings.zone)):
            return 60.0 - time.time() % 60
        if not content.get("urgent") and (wait := self._until_allowed(settings.alerts_per_hour)):
            return wait
        attachment = None
        if "observation" in content:
            visit = surviving(self._history, content["observation"])
            if visit is None or visit.scientific_name != content["species"]:
                return False
            if _awaits_media(visit) and 0 <= letter.age.total_seconds() < MEDIA_SECONDS:
                return 0.5
            attachment = self._attachment(visit) if self._takes_files else None
        try:
            self._send(content["title"], content["body"], attachment)
        except FailedError as error:
            if attachment is None or str(error) == UNREACHABLE:
                raise
            self._send(content["title"], content["body"])  # many a server takes no files
        self._sent_at.append(time.monotonic())
        return True

    def try_out(self) -> None:
        self.prepare()
        settings = self._settings()
        say = speaking(settings.language)
        title = say("A test from {station}", station=settings.station)
        self._send(title, say("Alerts from your bird station will arrive here."))

    def _load(self) -> None:
        silence("apprise", "urllib3", "requests_oauthlib")
        from apprise import Apprise, AppriseAsset

        asset = AppriseAsset(app_id="Zwitscher", app_desc="Zwitscher", async_mode=False)
        # As one service: `add` would split the text into several addresses.
        if (service := Apprise.instantiate(self._address, asset)) is None:
            raise FailedError("Apprise does not understand this address")
        self._takes_files = service.attachment_support
        self._apprise = Apprise(service, asset)

    def _until_allowed(self, per_hour: int) -> float:
        while self._sent_at and time.monotonic() - self._sent_at[0] >= HOUR:
            self._sent_at.popleft()
        if len(self._sent_at) < per_hour:
            return 0.0
        return max(self._sent_at[-per_hour] + HOUR - time.monotonic(), 0.1)

    def _attachment(self, visit: Observation) -> Attachment | None:
        settings = self._settings()
        for kind, (suffix, mimetype) in MEDIA.items():
            if best := self._history.best_media(visit.id, kind):
                name = f"{kind}_{best[1].astimezone(settings.zone):%Y%m%d_%H%M%S}.{suffix}"
                with suppress(FileNotFoundError):
                    return Attachment(read_stored(settings.data, best[0]), name, mimetype)
        return None

    def _send(self, title: str, body: str, attachment: Attachment | None = None) -> None:
        from apprise import NotifyFormat
        from apprise.attachment.memory import AttachMemory

        assert self._apprise is not None
        attach = attachment and AttachMemory(*attachment)
        with (
            self._sending,
            self._apprise.notify(body, title, body_format=NotifyFormat.TEXT, attach=attach) as sent,
        ):
            if not sent:
                raise FailedError(_cause(" ".join(entry.message for entry in sent.logs())))


def _awaits_media(visit: Observation) -> bool:
    if visit.modality == "heard":
        return not (visit.clip_url or visit.clip_withheld)
    return not (visit.photo_url or visit.photo_withheld)


def _cause(log: str) -> str:
    """Apprise's own words may hold a part of the address."""
    if status := re.search(r"error=([1-5]\d\d)\b", log):
        return f"it answers with error {status[1]}"
    return UNREACHABLE if "connection error" in log.lower() else "it does not take the alert"

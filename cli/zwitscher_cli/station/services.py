"""The services by name. Only the one that a process runs is imported."""

import logging
import time
from pathlib import Path
from pkgutil import resolve_name

from zwitscher.errors import ZwitscherError
from zwitscher.memory import share_one_heap
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.storage.occupancy import sharing

WARNINGS_AN_HOUR = 100
# In the order of the flow. They stop in this order, so each can finish what the last one sent.
SERVICES = {
    "capture-audio": "zwitscher_capture_audio.service:CaptureAudio",
    "gate": "zwitscher_gate.service:Gate",
    "audio-classifier": "zwitscher_audio_classifier.service:AudioClassifier",
    "capture-video": "zwitscher_capture_video.service:CaptureVideo",
    "vision": "zwitscher_vision.service:Vision",
    "fusion": "zwitscher_fusion.service:Fusion",
    "relay": "zwitscher_relay.service:Relay",
    "api": "zwitscher_api.service:Api",
}


def run_service(name: str, settings: Settings, heartbeat: Path | None = None) -> None:
    if name not in SERVICES:
        raise ZwitscherError(f"There is no service {name!r}, only: {', '.join(SERVICES)}.")
    log_as(name)
    share_one_heap()
    settings = settings.reloaded()  # a restart is handed those of the station's start
    with sharing(settings.data):
        if name == "api":
            from zwitscher_cli.station.waiting import wait_for_database

            wait_for_database(settings)
        service: Service = resolve_name(SERVICES[name])(settings)
        service.run(heartbeat)


class WarningLimit(logging.Filter):
    """A fault that repeats for months must not fill the card with its log."""

    def __init__(self) -> None:
        self._since, self._count = time.monotonic(), 0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno <= logging.INFO:
            return True
        if time.monotonic() - self._since > 3600:
            self._since, self._count = time.monotonic(), 0
        self._count += 1
        if self._count == WARNINGS_AN_HOUR:
            record.msg = f"{record.msg} (No more warnings are logged in this hour.)"
        return self._count <= WARNINGS_AN_HOUR


def log_as(name: str) -> None:
    """News from the station's own code; from libraries, only warnings."""
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno > logging.INFO or "zwitscher" in record.name)
    handler.addFilter(WarningLimit())
    line = f"%(asctime)s {name:<16} %(message)s"
    logging.basicConfig(
        format=line, datefmt="%H:%M:%S", level=logging.INFO, handlers=[handler], force=True
    )

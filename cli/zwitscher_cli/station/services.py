"""The services by name. Only the one that a process runs is imported."""

import logging
from pathlib import Path
from pkgutil import resolve_name

from zwitscher.errors import ZwitscherError
from zwitscher.memory import share_one_heap
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.storage.occupancy import sharing

# In the order of the flow. They stop in this order, so each can finish what the last one sent.
SERVICES = {
    "capture-audio": "zwitscher_capture_audio.service:CaptureAudio",
    "gate": "zwitscher_gate.service:Gate",
    "audio-classifier": "zwitscher_audio_classifier.service:AudioClassifier",
    "capture-video": "zwitscher_capture_video.service:CaptureVideo",
    "vision": "zwitscher_vision.service:Vision",
    "fusion": "zwitscher_fusion.service:Fusion",
    "api": "zwitscher_api.service:Api",
}


def run_service(name: str, settings: Settings, heartbeat: Path | None = None) -> None:
    if name not in SERVICES:
        raise ZwitscherError(f"There is no service {name!r}, only: {', '.join(SERVICES)}.")
    log_as(name)
    share_one_heap()
    with sharing(settings.data):
        if name == "api":
            from zwitscher_cli.station.waiting import wait_for_database

            wait_for_database(settings)
        service: Service = resolve_name(SERVICES[name])(settings)
        service.run(heartbeat)


def log_as(name: str) -> None:
    """News from the station's own code; from libraries, only warnings."""
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno > logging.INFO or "zwitscher" in record.name)
    line = f"%(asctime)s {name:<16} %(message)s"
    logging.basicConfig(
        format=line, datefmt="%H:%M:%S", level=logging.INFO, handlers=[handler], force=True
    )

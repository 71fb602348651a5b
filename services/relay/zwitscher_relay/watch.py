"""Whether each source is being analysed, from what the services say and from who is silent."""

import time
from contextlib import suppress
from typing import Literal, NamedTuple

from zwitscher.errors import ZwitscherError
from zwitscher.messages import ServiceStatus
from zwitscher.service import SILENT_SECONDS
from zwitscher.settings import Settings
from zwitscher.sources.addresses import CameraAddress, SoundAddress, Source, parse_all

Kind = Literal["microphone", "camera"]
# The services that a source's records pass through, its capture first.
CHAINS: dict[Kind, tuple[str, ...]] = {
    "microphone": ("capture-audio", "gate", "audio-classifier", "fusion"),
    "camera": ("capture-video", "vision", "fusion"),
}
WORKING = ("listening", "watching", "resting", "finished")


class Condition(NamedTuple):
    kind: Kind
    name: str
    trouble: str | None
    known: bool = True
    """False while it is starting."""

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.name}"


def sources_of(settings: Settings) -> list[tuple[Kind, Source]]:
    sources: list[tuple[Kind, Source]] = []
    with suppress(ZwitscherError):  # its capture service tells of a bad address
        sources += [("microphone", each) for each in parse_all(settings.audio, SoundAddress)]
    with suppress(ZwitscherError):
        sources += [("camera", each) for each in parse_all(settings.video, CameraAddress)]
    return sources


class Watch:
    def __init__(self) -> None:
        self._since = time.monotonic()
        self._latest: dict[str, tuple[ServiceStatus, float]] = {}

    def note(self, status: ServiceStatus) -> None:
        self._latest[status.source] = status, time.monotonic()

    def results_flow(self) -> bool:
        """Nothing that was found waits to be stored."""
        statuses = filter(None, map(self._running, self._latest))
        codes = {problem.code for status in statuses for problem in status.problems}
        return bool(self._running("fusion")) and "results_waiting" not in codes

    def condition(self, kind: Kind, name: str) -> Condition:
        statuses = []
        for service in CHAINS[kind]:
            if status := self._running(service):
                statuses.append(status)
            elif service not in self._latest and time.monotonic() - self._since < SILENT_SECONDS:
                return Condition(kind, name, None, known=False)
            else:
                return Condition(kind, name, f"The {service} service is not running.")
        capture, *others = statuses
        faults = [each for each in capture.problems if each.values.get("source") == name]
        faults += [each for status in others for each in status.problems if _halts(status)]
        if faults:
            return Condition(kind, name, faults[0].what)
        readers = capture.details.get("sources" if kind == "microphone" else "cameras")
        states = (
            {each["name"]: each["state"] for each in readers} if isinstance(readers, list) else {}
        )
        return Condition(kind, name, None, known=states.get(name) in WORKING)

    def _running(self, service: str) -> ServiceStatus | None:
        status, heard = self._latest.get(service, (None, 0.0))
        fresh = time.monotonic() - heard <= SILENT_SECONDS
        return status if status and fresh and status.state != "offline" else None


def _halts(status: ServiceStatus) -> bool:
    """Its model has failed, and none stands in."""
    states = {model.state for model in status.models if model.role in {"gate", "sound", "stand_in"}}
    return "failed" in states and "ready" not in states

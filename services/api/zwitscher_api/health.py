"""The station's health, put together from what each service says and from who is silent."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, Field

from zwitscher import __version__
from zwitscher.messages import ModelStatus, Problem, ServiceState, ServiceStatus
from zwitscher.service import SILENT_SECONDS
from zwitscher_api.disk import Disk
from zwitscher_api.rates import Rates

STAGES = "capture-audio gate audio-classifier capture-video vision fusion relay api".split()
CAMERA_STAGES = ("capture-video", "vision")
ABSENT: tuple[ServiceState, ...] = ("starting", "offline")
# The counters that add up to what a stage has handled.
THROUGHPUT = {
    "capture-audio": ("chunks",),
    "gate": ("passed", "skipped"),
    "audio-classifier": ("windows",),
    "capture-video": ("frames",),
    "vision": ("frames",),
    "fusion": ("events",),
}
ABSENCES = {
    "broker_unreachable": "The MQTT broker cannot be reached.",
    "service_not_running": "The {} service is not running.",
    "service_silent": "The {} service has fallen silent.",
}


class Stage(BaseModel):
    name: str
    state: ServiceState
    problems: tuple[Problem, ...] = ()
    counters: dict[str, int] = {}
    details: dict[str, object] = {}
    per_minute: float | None = Field(default=None, description="What it has handled lately.")
    rates: dict[str, float] = Field(default={}, description="Each counter's growth a minute.")
    lag_seconds: float | None = Field(default=None, description="From capture to this stage.")
    models: tuple[ModelStatus, ...] = ()

    @property
    def cameras(self) -> list[dict[str, Any]]:
        """Only capture-video reports any."""
        cameras = self.details.get("cameras")
        return cameras if isinstance(cameras, list) else []


class GateFigures(BaseModel):
    """Since the services started."""

    skipped_share: float | None = Field(default=None, description="Of all chunks: the saving.")
    miss_rate: float | None = Field(default=None, description="Of the windows with a bird.")
    bird_windows_kept: int = 0
    rejected_windows_audited: int = 0
    audited_with_bird: int = 0


class StandIn(BaseModel):
    model: str | None
    species: int | None
    reason: Literal["loading", "failed"] = Field(description="What keeps BirdNET away.")


class Health(BaseModel):
    status: Literal["ok", "starting", "problem"]
    station: str
    version: str = __version__
    stages: list[Stage]
    gate: GateFigures = GateFigures()
    stand_in: StandIn | None = None
    disk: Disk | None = None

    @property
    def cameras(self) -> list[str]:
        return [camera["name"] for stage in self.stages for camera in stage.cameras]

    def is_offline(self, name: str) -> bool:
        return any(stage.name == name and stage.state == "offline" for stage in self.stages)


class HealthBoard:
    def __init__(self, station: str) -> None:
        self._station = station
        self._since = time.monotonic()
        self._latest: dict[str, tuple[ServiceStatus, float]] = {}
        self._rates: defaultdict[str, Rates] = defaultdict(Rates)

    def note(self, status: ServiceStatus) -> None:
        if status.source in STAGES:
            self._latest[status.source] = status, time.monotonic()
            self._rates[status.source].note(status.time.timestamp(), status.counters)

    def health(
        self, *, broker_connected: bool, camera_set: bool, disk: Disk | None = None
    ) -> Health:
        stages = [self._broker(broker_connected), *map(self._stage, STAGES)]
        # Without a camera, its two services are listed but never missed.
        unneeded = {
            stage.name: Stage(name=stage.name, state=stage.state)
            for stage in stages
            if stage.name in CAMERA_STAGES and not camera_set and stage.state in ABSENT
        }
        return Health(
            status=_overall(stage for stage in stages if stage.name not in unneeded),
            station=self._station,
            stages=[unneeded.get(stage.name, stage) for stage in stages],
            gate=_gate_figures(stages),
            stand_in=_stand_in(stages),
            disk=disk,
        )

    def _broker(self, connected: bool) -> Stage:
        if connected:
            return Stage(name="broker", state="ok")
        return self._absent("broker", "broker_unreachable")

    def _stage(self, name: str) -> Stage:
        status, heard = self._latest.get(name, (None, 0.0))
        if status is None or status.state == "offline":
            return self._absent(name, "service_not_running")
        if time.monotonic() - heard > SILENT_SECONDS:
            return self._absent(name, "service_silent")
        stage = Stage(name=name, **status.model_dump())
        if (rates := self._rates[name].per_minute) is not None and name in THROUGHPUT:
            stage.rates = rates
            stage.per_minute = round(sum(rates.get(each, 0) for each in THROUGHPUT[name]), 1)
        return stage

    def _absent(self, name: str, code: str) -> Stage:
        if name not in self._latest and time.monotonic() - self._since < SILENT_SECONDS:
            return Stage(name=name, state="starting")
        fix = "It is restarted by itself. If this lasts, the station's log has the cause."
        what = ABSENCES[code].format(name)
        problem = Problem(code=code, values={"service": name}, what=what, fix=fix)
        return Stage(name=name, state="offline", problems=(problem,))


def _gate_figures(stages: Iterable[Stage]) -> GateFigures:
    details = {stage.name: stage.details for stage in stages}
    audit = details["audio-classifier"].get("gate_audit")
    return GateFigures.model_validate(details["gate"] | (audit if isinstance(audit, dict) else {}))


def _stand_in(stages: Iterable[Stage]) -> StandIn | None:
    models = {model.role: model for stage in stages for model in stage.models}
    if (model := models.get("stand_in")) is None or model.state != "ready":
        return None
    failed = "sound" in models and models["sound"].state == "failed"
    return StandIn(
        model=model.name, species=model.species, reason="failed" if failed else "loading"
    )


def _overall(stages: Iterable[Stage]) -> Literal["ok", "starting", "problem"]:
    states = {stage.state for stage in stages}
    if states & {"problem", "offline"}:
        return "problem"
    return "starting" if "starting" in states else "ok"

"""The cameras on the bus: frames, stills and gaps out."""

from typing import TYPE_CHECKING

from zwitscher.errors import did_you_mean
from zwitscher.messages import Gap, Problem, Receipt, ServiceStatus, StillWanted
from zwitscher.settings import Settings, View
from zwitscher.sources.capture import Capture
from zwitscher.sources.reader import stop_all
from zwitscher.spool import Spool
from zwitscher.sun import is_night
from zwitscher.times import now
from zwitscher_capture_video.sources import CameraSource, parse_cameras

if TYPE_CHECKING:
    from zwitscher_capture_video.camera import Camera


class CaptureVideo(Capture):
    name = "capture-video"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._spool = Spool(settings.data / "spool" / self.name, self.bus.send)
        self._vision_is_behind = False
        self._cameras: dict[str, Camera] = {}
        self._take_cameras()
        self.bus.subscribe(StillWanted, self._on_still_wanted)
        self.bus.subscribe(Receipt, lambda receipt: self._spool.confirm(receipt.result_id))

    def readers(self) -> list["Camera"]:
        return list(self._cameras.values())

    def settings_changed(self) -> None:
        self._take_cameras()
        self._start_readers()

    def tick(self) -> None:
        self._steer()
        self._spool.resend()
        self.counters["frames"] = sum(camera.sent for camera in self.readers())

    def close(self) -> None:
        super().close()
        while self.bus.dispatch(0):  # a resting camera reports its night as it stops
            pass

    def problems(self) -> list[Problem]:
        names = ", ".join(self._cameras) or "none"
        return super().problems() + [
            Problem(
                what=f"`views` names a camera {name!r} that is not there.",
                fix=f"The cameras are: {names}.{did_you_mean(name, self._cameras)}",
            )
            for name in self.settings.views
            if self._cameras and name not in self._cameras
        ]

    def details(self) -> dict[str, object]:
        return {"cameras": [camera.details() for camera in self.readers()]}

    def _take_cameras(self) -> None:
        """A camera whose name and address are unchanged carries on."""
        sources = parse_cameras(self.settings.video)
        kept = {name: each for name, each in self._cameras.items() if each.source in sources}
        stop_all([each for name, each in self._cameras.items() if name not in kept])
        self._cameras = {each.name: kept.get(each.name) or self._camera(each) for each in sources}
        self._steer()

    def _camera(self, source: CameraSource) -> "Camera":
        # Only now: a station without a camera has no use for OpenCV and PyAV here.
        from zwitscher_capture_video.camera import Camera

        def report(gap: Gap) -> None:
            self.bus.call_soon(lambda: self._spool.deliver(gap))

        return Camera(self.settings.station, source, self.bus.send, report)

    def _steer(self) -> None:
        location = self.settings.location if self.settings.rest_at_night else None
        for name, camera in self._cameras.items():
            camera.view = self.settings.views.get(name, View())
            camera.behind = self._vision_is_behind
            camera.resting = (
                camera.source.kind != "file" and location is not None and is_night(location, now())
            )

    def _on_status(self, status: ServiceStatus) -> None:
        if status.source == "vision":
            self._vision_is_behind = bool(status.details.get("behind"))
        super()._on_status(status)

    def _on_still_wanted(self, request: StillWanted) -> None:
        if camera := self._cameras.get(request.source):
            camera.want_still()

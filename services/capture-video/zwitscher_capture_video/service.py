"""The cameras on the bus: frames, stills and gaps out."""

from datetime import timedelta
from typing import TYPE_CHECKING

from zwitscher.effort import EffortMeter
from zwitscher.errors import did_you_mean
from zwitscher.messages import Gap, Problem, Receipt, ServiceStatus, StillWanted
from zwitscher.messages.live import Device, DevicesFound, PreviewWanted, UsbCamerasWanted
from zwitscher.settings import Settings, View
from zwitscher.sources.capture import Capture
from zwitscher.spool import Spool
from zwitscher.sun import is_night
from zwitscher.times import now
from zwitscher_capture_video.sources import CameraSource, parse_cameras
from zwitscher_capture_video.usb import list_usb_cameras

if TYPE_CHECKING:
    from zwitscher_capture_video.camera import Camera

# More than this between two ticks is a step of the clock, or a process that was frozen.
LONGEST_TICK = timedelta(seconds=10)


class CaptureVideo(Capture[CameraSource, "Camera"]):
    name = "capture-video"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._spool = Spool(settings.data / "spool" / self.name, self.bus.send)
        self._effort = EffortMeter("seen", self._spool.deliver)
        self._ticked_at = now()
        self._vision_is_behind = False
        self._take_sources()
        self.bus.subscribe(StillWanted, self._on_still_wanted)
        self.bus.subscribe(PreviewWanted, self._on_preview_wanted)
        self.bus.subscribe(UsbCamerasWanted, self._on_usb_cameras_wanted)
        self.bus.subscribe(Receipt, lambda receipt: self._spool.confirm(receipt.result_id))

    def tick(self) -> None:
        self._steer()
        self._note_effort()
        self._spool.resend()
        self.counters["frames"] = self._sent()

    def close(self) -> None:
        self._effort.report()
        super().close()
        while self.bus.dispatch(0):  # a resting camera reports its night as it stops
            pass

    def problems(self) -> list[Problem]:
        names = ", ".join(self.readers) or "none"
        return super().problems() + [
            Problem(
                code="view_without_camera",
                values={"view": name, "cameras": ", ".join(self.readers)},
                what=f"`views` names a camera {name!r} that is not there.",
                fix=f"The cameras are: {names}.{did_you_mean(name, self.readers)}",
            )
            for name in self.settings.views
            if self.readers and name not in self.readers
        ]

    def details(self) -> dict[str, object]:
        return {"cameras": [camera.details() for camera in self.readers.values()]}

    def _sources(self) -> list[CameraSource]:
        return parse_cameras(self.settings.video)

    def _take_sources(self) -> None:
        super()._take_sources()
        self._steer()

    def _reader(self, source: CameraSource) -> "Camera":
        # Only now: a station without a camera has no use for OpenCV and PyAV here.
        from zwitscher_capture_video.camera import Camera

        def report(gap: Gap) -> None:
            self.bus.call_soon(lambda: self._spool.deliver(gap))

        return Camera(self.settings.station, source, self._send, report)

    def _note_effort(self) -> None:
        start, end = self._ticked_at, now()
        self._ticked_at = end
        if self._states.get("vision") in {"ok", "problem"} and start < end < start + LONGEST_TICK:
            for name, camera in self.readers.items():
                if camera.state == "watching":
                    self._effort.note(self.settings.station, name, start, end)
        self._effort.tick()

    def _steer(self) -> None:
        location = self.settings.location if self.settings.rest_at_night else None
        night = location is not None and is_night(location, now())
        for name, camera in self.readers.items():
            camera.view = self.settings.views.get(name, View())
            camera.behind = self._vision_is_behind
            camera.resting = night and camera.source.kind != "file" and not camera.woken

    def _on_status(self, status: ServiceStatus) -> None:
        if status.source == "vision":
            self._vision_is_behind = bool(status.details.get("behind"))
        super()._on_status(status)

    def _on_still_wanted(self, request: StillWanted) -> None:
        if camera := self.readers.get(request.source):
            camera.want_still()
            if request.wake:
                self._wake(camera)

    def _on_preview_wanted(self, lease: PreviewWanted) -> None:
        if camera := self.readers.get(lease.source):
            camera.watched.renew()
            self._wake(camera)

    def _wake(self, camera: "Camera") -> None:
        camera.woken.renew()
        camera.resting = False

    def _on_usb_cameras_wanted(self, request: UsbCamerasWanted) -> None:
        devices = tuple(
            Device(address=each.lasting_address, label=each.product) for each in list_usb_cameras()
        )
        self.bus.send(DevicesFound(**request.return_address(), devices=devices))

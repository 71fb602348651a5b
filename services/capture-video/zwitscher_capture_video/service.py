"""The cameras on the bus: frames, stills and gaps out."""

from typing import TYPE_CHECKING

from zwitscher.clock import uptime
from zwitscher.effort import Meter
from zwitscher.errors import did_you_mean
from zwitscher.messages import Effort, Gap, Problem, Progress, ServiceStatus, StillWanted
from zwitscher.messages.live import Device, DevicesFound, PreviewWanted, UsbCamerasWanted
from zwitscher.service import STATUS_SECONDS
from zwitscher.settings import Settings, View
from zwitscher.sources.capture import Capture
from zwitscher.sun import is_night
from zwitscher.times import now
from zwitscher_capture_video.sources import CameraSource, parse_cameras
from zwitscher_capture_video.usb import list_usb_cameras

if TYPE_CHECKING:
    from zwitscher_capture_video.camera import Camera

VISION_SILENT_SECONDS = 2 * STATUS_SECONDS + 1


class CaptureVideo(Capture[CameraSource, "Camera"]):
    name = "capture-video"
    modality = "seen"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._effort: Meter[Effort] = Meter(self._spool.deliver)
        self._vision_heard_at: float | None = None
        self._noted_until: dict[str, float] = {}
        self._vision_is_behind = False
        self._take_sources()
        self.bus.subscribe(StillWanted, self._on_still_wanted)
        self.bus.subscribe(PreviewWanted, self._on_preview_wanted)
        self.bus.subscribe(UsbCamerasWanted, self._on_usb_cameras_wanted)

    def connected(self) -> None:
        self._vision_heard_at = None  # frames were lost while the broker was away
        super().connected()

    def tick(self) -> None:
        super().tick()
        self._steer()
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

    def _note_effort(self, vision: ServiceStatus) -> None:
        """Time counts as watched once pictures have come for it, and vision lived through it."""
        heard_at, moment = self._vision_heard_at, uptime()
        self._vision_heard_at = moment if _is_at_work(vision) else None
        if not (heard_at and self._vision_heard_at) or moment - heard_at > VISION_SILENT_SECONDS:
            self._effort.report()
            self._noted_until = dict.fromkeys(self.readers, moment)
            return
        for name, camera in self.readers.items():
            for start, end in camera.stretches():
                if (start := max(start, self._noted_until.get(name, heard_at))) < end:
                    self._noted_until[name] = end
                    effort = self._effort.note(Effort(**self._span(name, start, end)))
                    self.bus.send(Progress(**dict(effort)))
            if camera.state != "watching":
                self._effort.end(name)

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
            self._note_effort(status)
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


def _is_at_work(vision: ServiceStatus) -> bool:
    failing = any(problem.code == "service_failed" for problem in vision.problems)
    return vision.state in {"ok", "problem"} and not (failing or vision.details.get("blind"))

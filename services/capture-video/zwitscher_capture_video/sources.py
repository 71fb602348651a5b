"""What the owner may name as a camera. Light to import: it needs neither PyAV nor OpenCV."""

from collections.abc import Sequence

from zwitscher.sources.addresses import CameraAddress, parse_all
from zwitscher_capture_video.usb import usb_advice


class CameraSource(CameraAddress):
    @property
    def title(self) -> str:
        return f"The camera {self.name} ({self.shown_address})"

    def advice(self) -> str:
        return usb_advice() if self.kind == "usb" else super().advice()


def parse_cameras(specifications: Sequence[str]) -> list[CameraSource]:
    return parse_all(specifications, CameraSource)

"""USB cameras, found anew each time: their numbers change between boots."""

from dataclasses import dataclass
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.sources.addresses import ANY_DEVICE

VIDEO_CLASS = Path("/sys/class/video4linux")
BY_ID = Path("/dev/v4l/by-id")


@dataclass(frozen=True)
class UsbCamera:
    device: str
    product: str

    def __str__(self) -> str:
        return f"{self.device} ({self.product})"

    @property
    def lasting_address(self) -> str:
        """One that is the same after the next boot, where udev has made one."""
        links = (link for link in sorted(BY_ID.glob("*")) if link.resolve() == Path(self.device))
        return str(next(links, self.device))


def list_usb_cameras() -> list[UsbCamera]:
    """A Pi's own codecs are video devices too, and each camera has a second one for metadata."""
    return [
        UsbCamera(f"/dev/{node.name}", (node / "name").read_text().strip())
        for node in sorted(VIDEO_CLASS.glob("video*"), key=lambda node: int(node.name[5:]))
        if (node / "device/../idVendor").exists() and int((node / "index").read_text()) == 0
    ]


def usb_device(address: str) -> str:
    if address != ANY_DEVICE:
        return address
    for camera in list_usb_cameras():
        return camera.device
    raise ZwitscherError("no USB camera is plugged in")


def usb_advice() -> str:
    if present := list_usb_cameras():
        return (
            f"USB cameras here: {', '.join(map(str, present))}. Check that no other program is "
            "using it, and that this user is in the group 'video'. Under Docker, use "
            "compose.usbcamera.yaml."
        )
    return "Plug in a USB camera, or name another source with --video or ZWITSCHER_VIDEO."

"""ALSA cards, found by name each time: their numbers change between boots."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.sources.addresses import ANY_DEVICE

# Docker hides /proc/asound, but shows this.
SOUND_CLASS = Path("/sys/class/sound")
ALSA_CONFIG = Path(__file__).with_name("alsa.conf")


@dataclass(frozen=True)
class Microphone:
    card: str
    device: int
    usb_product: str | None = None

    def __str__(self) -> str:
        return f"{self.card} ({self.usb_product})" if self.usb_product else self.card


def list_microphones() -> list[Microphone]:
    """Every card that can record, USB ones first."""
    found = []
    for card in SOUND_CLASS.glob("card*"):
        names = [re.fullmatch(r"pcmC\d+D(\d+)c", entry.name) for entry in card.iterdir()]
        if devices := [int(name[1]) for name in names if name]:
            product = card / "device/../product"
            usb_product = product.read_text().strip() if product.exists() else None
            found.append(Microphone((card / "id").read_text().strip(), min(devices), usb_product))
    return sorted(found, key=lambda microphone: (not microphone.usb_product, microphone.card))


def alsa_device(address: str) -> str:
    """The name to open for `auto`, `CARD` or `CARD,DEVICE`."""
    configuration = os.environ.setdefault("ALSA_CONFIG_PATH", str(ALSA_CONFIG))
    wanted, _, device = address.partition(",")
    for microphone in list_microphones():
        names = {ANY_DEVICE, microphone.card.lower(), (microphone.usb_product or "").lower()}
        if wanted.lower() in names:
            return f"microphone:CARD={microphone.card},DEV={device or microphone.device}"
    if wanted == ANY_DEVICE:
        raise ZwitscherError("no microphone is plugged in")
    if configuration == str(ALSA_CONFIG):
        raise ZwitscherError("there is no such sound card")
    # The owner's own configuration may know of more than cards.
    return f"microphone:CARD='{wanted}',DEV={device or 0}"


def microphone_advice() -> str:
    if present := list_microphones():
        return (
            f"Microphones here: {', '.join(map(str, present))}. Check that no other program is "
            "recording, and that this user is in the group 'audio'."
        )
    return "Plug in a USB microphone, or name another source with --audio or ZWITSCHER_AUDIO."

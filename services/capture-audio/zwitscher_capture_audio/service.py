"""Capture on the bus: a listener for each source, and their health."""

from zwitscher.messages import Problem
from zwitscher.messages.live import (
    Device,
    DevicesFound,
    Level,
    Levels,
    LevelsWanted,
    MicrophonesWanted,
    SpectrumWanted,
)
from zwitscher.settings import Settings
from zwitscher.sources.capture import Capture
from zwitscher_capture_audio.listener import Listener
from zwitscher_capture_audio.microphones import list_microphones
from zwitscher_capture_audio.sources import SoundSource, parse_sources


class CaptureAudio(Capture[SoundSource, Listener]):
    name = "capture-audio"
    modality = "heard"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._take_sources()
        self.bus.subscribe(MicrophonesWanted, self._on_microphones_wanted)
        self.bus.subscribe(LevelsWanted, self._on_levels_wanted)
        self.bus.subscribe(SpectrumWanted, self._on_spectrum_wanted)

    def tick(self) -> None:
        super().tick()
        self.counters["chunks"] = self._sent()

    def problems(self) -> list[Problem]:
        if not self.readers and not self.settings.video:
            what = "No source of sound is set."
            return [Problem(code="no_source", what=what, fix="Name one in `audio`.")]
        return super().problems()

    def details(self) -> dict[str, object]:
        return {"sources": [listener.details() for listener in self.readers.values()]}

    def _sources(self) -> list[SoundSource]:
        return parse_sources(self.settings.audio)

    def _reader(self, source: SoundSource) -> Listener:
        return Listener(self.settings.station, source, self._send)

    def _on_microphones_wanted(self, request: MicrophonesWanted) -> None:
        devices = tuple(
            Device(address=each.card, label=each.usb_product or each.card)
            for each in list_microphones()
        )
        self.bus.send(DevicesFound(**request.return_address(), devices=devices))

    def _on_levels_wanted(self, request: LevelsWanted) -> None:
        levels = tuple(
            Level(name=name, state=listener.state, level_db=listener.present_level())
            for name, listener in self.readers.items()
        )
        self.bus.send(Levels(**request.return_address(), sources=levels))

    def _on_spectrum_wanted(self, lease: SpectrumWanted) -> None:
        if listener := self.readers.get(lease.source):
            listener.watched.renew()

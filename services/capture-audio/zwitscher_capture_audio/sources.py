"""What the owner may name as a source of sound, and how each kind is read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av

from zwitscher.errors import ZwitscherError
from zwitscher.media.decode import mono_blocks
from zwitscher.media.recording import Recording
from zwitscher.sound import Samples
from zwitscher.sources.addresses import SoundAddress, parse_all
from zwitscher.sources.live import never_ending, open_stream
from zwitscher_capture_audio.microphones import alsa_device, microphone_advice

LIVE_BLOCK_SECONDS = 0.1


class SoundSource(SoundAddress):
    def advice(self) -> str:
        if self.kind == "stream":
            return "Check the address and the login, and that the camera is on and sends sound."
        return microphone_advice() if self.kind == "microphone" else super().advice()

    def blocks(self) -> Iterator[Samples]:
        """Sound as it comes. Raises what went wrong, after the last block before the fault."""
        if self.kind == "file":
            with Recording(Path(self.address)) as recording:
                yield from recording.blocks()
                recording.check()
            return
        with never_ending(), self._open_live() as container:
            if not container.streams.audio:
                raise ZwitscherError("the stream has no sound")
            yield from mono_blocks(container.decode(audio=0), LIVE_BLOCK_SECONDS)

    def _open_live(self) -> av.container.InputContainer:
        if self.kind == "stream":
            return open_stream(self.address, "audio")
        return av.open(alsa_device(self.address), "r", "alsa", {"ch_layout": "mono"})


def parse_sources(specifications: Sequence[str]) -> list[SoundSource]:
    return parse_all(specifications, SoundSource)

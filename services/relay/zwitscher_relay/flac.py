"""A stored clip as FLAC, which is what BirdWeather takes."""

import gc
import io

import av
import numpy as np

from zwitscher.media.stored_clip import decode_clip
from zwitscher.memory import release_freed_memory
from zwitscher.sound import SAMPLE_RATE, Samples


def as_flac(clip: bytes) -> bytes:
    encoded = _encode(decode_clip(clip))
    gc.collect(1)  # PyAV leaves reference cycles behind that hold copies of the sound
    release_freed_memory()
    return encoded


def _encode(samples: Samples) -> bytes:
    steps = np.rint(samples.clip(-1, 1) * 32767).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(steps[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    file = io.BytesIO()
    with av.open(file, "w", format="flac") as container:
        stream = container.add_stream("flac", SAMPLE_RATE, layout="mono")
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()

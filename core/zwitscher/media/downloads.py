"""Clips and photos as they leave the station: named by species and time, with the time inside."""

import io
import re
import struct
import unicodedata
import wave
from datetime import datetime
from typing import NamedTuple

import numpy as np

from zwitscher.errors import ZwitscherError
from zwitscher.sound import SAMPLE_RATE

MOST_NAME_LETTERS = 80
_JPEG_START, _EXIF_SEGMENT = b"\xff\xd8", b"\xff\xe1"


class Wav(NamedTuple):
    content: bytes
    seconds: float


def download_name(scientific_name: str, start: datetime, suffix: str) -> str:
    """As field recorders name their files, and in ASCII, whatever the owner has called a class."""
    unaccented = unicodedata.normalize("NFKD", scientific_name).encode("ascii", "ignore").decode()
    species = "_".join(re.findall("[A-Za-z0-9]+", unaccented[:MOST_NAME_LETTERS])) or "Class"
    return f"{species}_{start:%Y%m%d_%H%M%S}{suffix}"


def dated_wav(clip: bytes, start: datetime) -> Wav:
    """16 bits, with the start in a GUANO chunk."""
    # Only now: PyAV would lengthen every start, and take memory though nobody downloads.
    from zwitscher.media.stored_clip import decode_clip

    samples = decode_clip(clip)
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        sound.writeframes(np.rint(samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    guano = f"GUANO|Version: 1.0\nTimestamp: {_stamp(start)}\n".encode()
    chunks = file.getvalue()[8:] + _chunk(b"guan", guano + b" " * (len(guano) % 2))
    return Wav(_chunk(b"RIFF", chunks), len(samples) / SAMPLE_RATE)


def dated_opus(clip: bytes, start: datetime) -> bytes:
    """The same packets, with the start as the comment `DATE`."""
    import av

    file = io.BytesIO()
    try:
        with av.open(io.BytesIO(clip), "r", format="ogg") as old, av.open(file, "w", "ogg") as new:
            stream = new.add_stream_from_template(old.streams.audio[0])
            stream.metadata["DATE"] = _stamp(start)
            for packet in old.demux(audio=0):
                if packet.size:
                    packet.stream = stream
                    new.mux(packet)
    except (av.FFmpegError, IndexError):
        raise ZwitscherError("The clip is damaged.") from None
    return file.getvalue()


def dated_jpeg(photo: bytes, taken: datetime) -> bytes:
    """The same picture, with the time in Exif, by which photo programs sort."""
    from PIL import ExifTags, Image

    if not photo.startswith(_JPEG_START):
        raise ZwitscherError("The photo is damaged.")
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {
        ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
        ExifTags.Base.OffsetTimeOriginal: _stamp(taken)[-len("+00:00") :],
    }
    content = exif.tobytes()
    segment = _EXIF_SEGMENT + struct.pack(">H", len(content) + 2) + content
    return _JPEG_START + segment + photo.removeprefix(_JPEG_START)


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")


def _chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content

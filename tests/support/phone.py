"""Files as phones write them, made in memory."""

import io
import struct
import zlib

import av
import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from zwitscher.sound import SAMPLE_RATE

AMR_FRAME_SECONDS = 0.02
TURNED_RIGHT = 6


def recording(
    samples, container="wav", codec="pcm_s16le", rate=SAMPLE_RATE, video=False, **options
):
    """`samples` may be None for a video without sound."""
    file = io.BytesIO()
    with av.open(file, "w", format=container, options=options) as output:
        pictures = output.add_stream("libx264", 10, width=64, height=64) if video else None
        if samples is not None:
            sound = output.add_stream(codec, rate, {"strict": "experimental"}, layout="stereo")
            frame = av.AudioFrame.from_ndarray(np.stack([samples] * 2), "fltp", "stereo")
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            output.mux([*sound.encode(frame), *sound.encode(None)])
        if pictures:
            grey = av.VideoFrame.from_ndarray(np.full((64, 64, 3), 128, "B"))
            output.mux([*pictures.encode(grey), *pictures.encode(None)])
    return file.getvalue()


def amr(seconds):
    """Frames of 12.2 kbit/s that decode to noise: PyAV has no encoder for AMR."""
    random = np.random.default_rng(0)
    frames = (b"\x3c" + random.bytes(31) for _ in range(round(seconds / AMR_FRAME_SECONDS)))
    return b"#!AMR\n" + b"".join(frames)


def as_3gp(content):
    file = io.BytesIO()
    with av.open(io.BytesIO(content)) as source, av.open(file, "w", format="3gp") as output:
        stream = output.add_stream_from_template(source.streams[0], opaque=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    return file.getvalue()


def photo(picture, form="JPEG", *, sideways=False, place=None, taken=None, **options):
    """`picture` is upright BGR. `taken` is the local time and its offset, which may be empty."""
    image, exif = Image.fromarray(picture[..., ::-1]), Image.Exif()
    if sideways:
        image, exif[Base.Orientation] = image.transpose(Image.Transpose.ROTATE_90), TURNED_RIGHT
    if place:
        lat, lon = ((int(abs(each)), abs(each) % 1 * 60, 0) for each in place)
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "NS"[place[0] < 0],
            GPS.GPSLatitude: lat,
            GPS.GPSLongitudeRef: "EW"[place[1] < 0],
            GPS.GPSLongitude: lon,
        }
    if taken:
        exif[IFD.Exif] = {Base.DateTimeOriginal: taken[0], Base.OffsetTimeOriginal: taken[1]}
    file = io.BytesIO()
    image.save(file, form, exif=exif, **options)
    return file.getvalue()


def blank_jpeg(width, height):
    file = io.BytesIO()
    Image.new("RGB", (width, height), "green").save(file, "JPEG")
    return file.getvalue()


def png_that_claims(width, height):
    """A few bytes that would unpack to any size."""

    def part(name, content):
        checked = name + content
        return struct.pack(">I", len(content)) + checked + struct.pack(">I", zlib.crc32(checked))

    header = part(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + part(b"IDAT", zlib.compress(bytes(9999)))

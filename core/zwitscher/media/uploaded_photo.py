"""An uploaded photo, made upright, small and free of EXIF data.

Pillow reads the header, so that the size is known before any pixel is unpacked.
"""

import io
from contextlib import suppress
from datetime import datetime
from typing import Any, cast

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from zwitscher.errors import ZwitscherError
from zwitscher.media.upload import (
    LONGEST_SIDE,
    MOST_JPEG_PIXELS,
    MOST_OTHER_PIXELS,
    SHORTEST_SIDE,
    TooLargeError,
    Unpacked,
    UnsupportedError,
)
from zwitscher.pictures import Picture, at_most, to_jpeg

QUALITIES = 92, 70, 30
# So that it fits into one MQTT message, beside a range table.
MOST_JPEG_BYTES = 3_000_000
HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1"}
# A JPEG is read at a half, a quarter or an eighth of its size, if its longest side keeps this.
ENOUGH_SIDE = 1600
REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


def unpack_photo(content: bytes) -> Unpacked:
    with _header(content) as header:
        flags, exif = _decoding_flags(header), header.info.get("exif", b"")
    del header  # a WebP's holds a copy of the file
    picture = cast(Picture | None, cv2.imdecode(np.frombuffer(content, "B"), flags))
    if picture is None:
        raise ZwitscherError("The photo is damaged.")
    picture = at_most(picture, LONGEST_SIDE)
    versions = (to_jpeg(picture, quality) for quality in QUALITIES)
    return Unpacked(
        media=next(each for each in versions if len(each) <= MOST_JPEG_BYTES),
        place=_place(_tags(exif, IFD.GPSInfo)),
        taken=_time(_tags(exif, IFD.Exif)),
    )


def _header(content: bytes) -> Image.Image:
    if content[4:8] == b"ftyp" and content[8:12] in HEIF_BRANDS:
        raise UnsupportedError(
            "HEIC cannot be read. Send it as JPEG, or set the camera to Most Compatible."
        )
    Image.MAX_IMAGE_PIXELS = None  # the limits here are stricter, and say more
    try:
        return Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "WEBP"))
    except (OSError, ValueError):
        raise UnsupportedError(
            "This is not a photo that the station can read. It reads JPEG, PNG and WebP."
        ) from None


def _decoding_flags(header: Image.Image) -> int:
    """Only an ordinary JPEG can be shrunk as it is read, without ever being whole in memory."""
    is_jpeg = header.format in {"JPEG", "MPO"}  # the latter has a gain or depth map appended
    shrinks = is_jpeg and not header.info.get("progressive")
    if header.width * header.height > (MOST_JPEG_PIXELS if shrinks else MOST_OTHER_PIXELS):
        raise TooLargeError(
            f"The photo has {header.width} by {header.height} pixels. A camera's JPEG may have "
            f"{MOST_JPEG_PIXELS // 10**6} megapixels; a progressive one, a PNG or a WebP "
            f"{MOST_OTHER_PIXELS // 10**6}."
        )
    longest = max(header.size)
    if min(header.size) * min(LONGEST_SIDE / longest, 1) < SHORTEST_SIDE:
        raise ZwitscherError("The photo is too small or too narrow to show a bird.")
    enough = (flags for by, flags in REDUCTIONS.items() if is_jpeg and longest >= by * ENOUGH_SIDE)
    return next(enough, cv2.IMREAD_COLOR)


def _tags(exif: bytes, directory: IFD) -> dict[int, Any]:
    """A photo with damaged tags is as good as one with none."""
    with suppress(Exception):  # Pillow's errors share no base class
        tags = Image.Exif()
        tags.load(exif)
        return tags.get_ifd(directory)
    return {}


def _place(tags: dict[int, Any]) -> tuple[float, float] | None:
    def degrees(angle: GPS, hemisphere: GPS) -> float:
        value = sum(float(part) / 60**place for place, part in enumerate(tags[angle]))
        return round(-value if tags[hemisphere] in {"S", "W"} else value, 6)

    with suppress(KeyError, TypeError, ValueError, ArithmeticError):
        lat = degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef)
        lon = degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef)
        # A phone that withholds the place leaves zeros.
        if (lat or lon) and abs(lat) <= 90 and abs(lon) <= 180:
            return lat, lon
    return None


def _time(tags: dict[int, Any]) -> str | None:
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        local = tags[Base.DateTimeOriginal].replace(":", "-", 2)
        offset = tags.get(Base.OffsetTimeOriginal, "").strip(" :")
        return datetime.fromisoformat(local + offset).isoformat()
    return None

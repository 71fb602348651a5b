"""From a decoded frame to a thumbnail for judging motion, or to the picture that is sent."""

from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from zwitscher.pictures import Picture

THUMBNAIL_SIDE = 320
# At this size, even a picture of pure noise fits into a message.
LONGEST_SIDE = 2304
LARGEST_AREA = 2304 * 1296
PLANAR = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}
# Video's black is 16. Only with black at 0 is a change of light a plain factor.
_LUMA = np.interp(range(256), (16, 235), (0, 255))
_CHROMA = np.interp(range(256), (16, 240), (0, 255))
TO_FULL_RANGE = np.dstack([_LUMA, _CHROMA, _CHROMA]).round().astype(np.uint8)


def thumbnail(frame: av.VideoFrame) -> Picture:
    """Shrunk plane by plane before its colours are converted, which saves most of the work."""
    size = _fitted(frame, THUMBNAIL_SIDE / max(frame.width, frame.height))
    planar = frame if frame.format.name in PLANAR else frame.reformat(format="yuv420p", threads=1)
    luma, blue, red = (_shrunk(plane, size) for plane in planar.planes)
    pixels = cv2.merge([luma, red, blue])
    if planar.color_range != ColorRange.JPEG:
        pixels = cv2.LUT(pixels, TO_FULL_RANGE)
    return _upright(cv2.cvtColor(pixels, cv2.COLOR_YCrCb2BGR), frame)


def full_picture(frame: av.VideoFrame, longest_side: int = LONGEST_SIDE) -> Picture:
    by_area = (LARGEST_AREA / (frame.width * frame.height)) ** 0.5
    width, height = _fitted(frame, min(1, by_area, longest_side / max(frame.width, frame.height)))
    return _upright(frame.to_ndarray(width=width, height=height, format="bgr24", threads=1), frame)


def _fitted(frame: av.VideoFrame, scale: float) -> tuple[int, int]:
    return max(round(frame.width * scale), 1), max(round(frame.height * scale), 1)


def _shrunk(plane: av.video.plane.VideoPlane, size: tuple[int, int]) -> cv2.typing.MatLike:
    """By halves: that averages all pixels, and is the one ratio at which OpenCV does so quickly."""
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    pixels: cv2.typing.MatLike = rows[: plane.height, : plane.width]
    while pixels.shape[1] > 2 * size[0] and pixels.shape[0] > 1:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return cv2.resize(pixels, size)


def _upright(picture: cv2.typing.MatLike, frame: av.VideoFrame) -> Picture:
    return cast(Picture, np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90))))

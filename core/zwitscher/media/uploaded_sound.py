"""The sound in an uploaded file, which is never anywhere but in memory."""

import io
from collections.abc import Iterator
from contextlib import suppress

import av

from zwitscher.errors import ZwitscherError
from zwitscher.media.damage import Decoding
from zwitscher.media.decode import beginning, mono_blocks
from zwitscher.media.recording import OPEN_OPTIONS
from zwitscher.media.upload import MOST_SECONDS, SHORTEST_SECONDS, Unpacked, UnsupportedError
from zwitscher.sound import SAMPLE_RATE

UPLOAD_OPTIONS = OPEN_OPTIONS | {
    "format_whitelist": OPEN_OPTIONS["format_whitelist"] + ",amr",
    # There is no such protocol, so nothing that the file names can be opened.
    "protocol_whitelist": "none",
}
BLOCK_SECONDS = 0.5


def unpack_sound(content: bytes) -> Unpacked:
    """Its media is the first `MOST_SECONDS` as the station's samples."""
    try:
        container = av.open(
            io.BytesIO(content), "r", options=UPLOAD_OPTIONS, metadata_errors="replace"
        )
    except (av.FFmpegError, OSError, ValueError):
        raise UnsupportedError(
            "This is not a recording that the station can read. "
            "It reads M4A, MP4, MOV, 3GP, AMR, WebM, Ogg, MP3, FLAC and WAV."
        ) from None
    most = MOST_SECONDS * SAMPLE_RATE
    with container:
        samples = beginning(mono_blocks(_frames(container), BLOCK_SECONDS), most + 1)
    if len(samples) < SHORTEST_SECONDS * SAMPLE_RATE:
        raise ZwitscherError(f"It is damaged, or holds less than {SHORTEST_SECONDS} s of sound.")
    return Unpacked(media=samples[:most].tobytes(), cut=len(samples) > most)


def _frames(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    """As far as they can be read: a recording that was broken off may still hold the bird."""
    stream = next((each for each in container.streams.audio if each.codec_context), None)
    if stream is None:
        raise ZwitscherError("It has no sound track in a known encoding.")
    with suppress(av.FFmpegError, ZwitscherError):
        yield from Decoding(container, stream).frames()

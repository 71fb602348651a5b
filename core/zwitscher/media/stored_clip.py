"""Reading a stored clip back from its bytes."""

import io

import av

from zwitscher.errors import ZwitscherError
from zwitscher.media.decode import beginning, mono_blocks
from zwitscher.sound import LONGEST_WINDOW_SECONDS, SAMPLE_RATE, Samples

MOST_SECONDS = 120


def decode_clip(clip: bytes) -> Samples:
    try:
        with av.open(io.BytesIO(clip), "r", format="ogg") as container:
            blocks = mono_blocks(container.decode(audio=0), LONGEST_WINDOW_SECONDS)
            samples = beginning(blocks, MOST_SECONDS * SAMPLE_RATE + 1)
    except (av.FFmpegError, IndexError):  # the latter if it has no sound track
        raise ZwitscherError("The clip is damaged.") from None
    if len(samples) > MOST_SECONDS * SAMPLE_RATE:
        raise ZwitscherError(f"The clip is longer than {MOST_SECONDS} s.")
    return samples

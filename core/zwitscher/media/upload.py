"""The limits of an upload, and the process that unpacks one.

`python -m zwitscher.media.upload sound|photo BYTES` reads the file from its input and writes an
`Unpacked`. Whatever a file does to a decoder, only this process suffers, and all memory goes back.
"""

import json
import os
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO, Literal, NamedTuple, Self

from zwitscher.errors import ZwitscherError

Kind = Literal["sound", "photo"]

MOST_BYTES: dict[Kind, int] = {"sound": 64_000_000, "photo": 32_000_000}
MOST_SECONDS = 60
SHORTEST_SECONDS = 0.5
MOST_JPEG_PIXELS = 65_000_000
MOST_OTHER_PIXELS = 13_000_000
# Of what the models get to see.
LONGEST_SIDE = 2000
SHORTEST_SIDE = 16
# For the file and all that it unpacks to.
MOST_MEMORY_BYTES = 140_000_000

UNPACKERS = {
    "sound": "zwitscher.media.uploaded_sound:unpack_sound",
    "photo": "zwitscher.media.uploaded_photo:unpack_photo",
}


class TooLargeError(ZwitscherError):
    pass


class UnsupportedError(ZwitscherError):
    pass


class Unpacked(NamedTuple):
    """Without pydantic, which would take as long to load as all else that the process does."""

    media: bytes = b""
    cut: bool = False
    place: tuple[float, float] | None = None
    taken: str | None = None
    """In ISO 8601, and without a zone if the camera noted none."""
    fault: tuple[Literal["too_large", "unsupported", "damaged"], str] | None = None

    def write(self, output: BinaryIO) -> None:
        output.writelines([json.dumps(self[1:]).encode(), b"\n", self.media])
        output.flush()

    @classmethod
    def read(cls, output: bytes) -> Self:
        line, _, media = output.partition(b"\n")
        return cls(media, *json.loads(line))


def main(kind: str, length: int) -> None:
    os.nice(10)
    unpack: Callable[[bytes], Unpacked] = resolve_name(UNPACKERS[kind])
    _confine()
    try:
        unpacked = unpack(sys.stdin.buffer.read(length))
    except TooLargeError as error:
        unpacked = Unpacked(fault=("too_large", str(error)))
    except UnsupportedError as error:
        unpacked = Unpacked(fault=("unsupported", str(error)))
    except ZwitscherError as error:
        unpacked = Unpacked(fault=("damaged", str(error)))
    unpacked.write(sys.stdout.buffer)
    os._exit(0)  # an orderly end of the libraries takes longer than the decoding


def _confine() -> None:
    with suppress(OSError):  # if memory runs out after all, Linux ends this and not the API
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(OSError, ValueError):  # not Linux, or a stricter limit is set already
        in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (in_use + MOST_MEMORY_BYTES,) * 2)
    for nothing_on_disk in (resource.RLIMIT_CORE, resource.RLIMIT_FSIZE):
        resource.setrlimit(nothing_on_disk, (0, 0))


if __name__ == "__main__":
    # By its name, so that its errors are the classes that the unpackers raise.
    resolve_name("zwitscher.media.upload:main")(sys.argv[1], int(sys.argv[2]))

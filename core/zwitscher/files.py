"""Writing a file so that a reader, or a crash, finds it whole or not at all."""

import os
import tempfile
from pathlib import Path


def home_path(path: str | Path) -> Path:
    """With `~` expanded. As in a shell, `~draft.wav` stays as it is if there is no such user."""
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        return Path(path)


def write_whole(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Replace `path` with a file that only its owner can read.

    A durable file also survives a power cut, at the price of a write to the card right now.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)

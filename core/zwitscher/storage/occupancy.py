"""Who is using a data folder. The lock is on the folder itself, so it holds across containers."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zwitscher.errors import ZwitscherError

# A restore that is ready, and has yet to take the place of what is there.
RESTORED = ".restored"


@contextmanager
def sharing(data: Path) -> Iterator[None]:
    """For every part of a running station, and an import. It waits for a restore to end."""
    with _locked(data, fcntl.LOCK_SH):
        if (data / RESTORED).exists():
            raise ZwitscherError(f"A restore into {data} was cut short. Run it again.")
        yield


@contextmanager
def alone_in(data: Path) -> Iterator[None]:
    try:
        with _locked(data, fcntl.LOCK_EX | fcntl.LOCK_NB):
            yield
    except BlockingIOError:
        raise ZwitscherError(
            f"A station is running on {data}, or an import. "
            "Stop it first, with Ctrl-C or `docker compose stop`."
        ) from None


@contextmanager
def _locked(data: Path, how: int) -> Iterator[None]:
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle = os.open(data, os.O_RDONLY)
    try:
        fcntl.flock(handle, how)
        yield
    finally:
        os.close(handle)

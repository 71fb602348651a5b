"""Work that goes on only for as long as somebody keeps asking for it."""

import time


class Lease:
    """True until it runs out. Safe from any thread."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._until = -float("inf")

    def renew(self) -> None:
        self._until = time.monotonic() + self._seconds

    def __bool__(self) -> bool:
        return time.monotonic() < self._until

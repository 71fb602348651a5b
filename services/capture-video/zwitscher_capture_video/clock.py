"""Capture times from a stream's timestamps, tied to the clock. No I/O."""

from collections import deque

WITNESS_SECONDS = 20.0


class StreamClock:
    """Packets only ever arrive late, so the earliest of their recent arrivals is nearest the truth.

    Arrivals are compared on the monotonic clock. A sleep of the machine then shows at once.
    """

    def __init__(self) -> None:
        self._witnesses: deque[tuple[float, float]] = deque()

    def origin(self, seconds: float, monotonic: float, uptime: float) -> float:
        """The uptime of the stream's second 0, now that `seconds` has just arrived."""
        witness = monotonic - seconds
        while self._witnesses and self._witnesses[-1][0] >= witness:
            self._witnesses.pop()  # it can never again be the earliest
        self._witnesses.append((witness, monotonic))
        while self._witnesses[0][1] < monotonic - WITNESS_SECONDS:
            self._witnesses.popleft()
        return self._witnesses[0][0] + uptime - monotonic

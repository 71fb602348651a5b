"""How fast a service's counters have grown lately. No I/O."""

from collections import deque
from collections.abc import Mapping

WINDOW_SECONDS = 60.0
# Over less than this, one chunk more or less would make too much of a difference.
SHORTEST_SECONDS = 5.0


class Rates:
    def __init__(self) -> None:
        self._readings: deque[tuple[float, Mapping[str, int]]] = deque()
        self.per_minute: dict[str, float] | None = None

    def note(self, seconds: float, counters: Mapping[str, int]) -> None:
        readings = self._readings
        then, latest = readings[-1] if readings else (seconds, counters)
        if seconds < then or any(counters.get(name, 0) < was for name, was in latest.items()):
            readings.clear()  # the clock was set back, or the service has started again
        readings.append((seconds, counters))
        while seconds - readings[0][0] > WINDOW_SECONDS:
            readings.popleft()
        since, before = readings[0]
        if seconds - since < SHORTEST_SECONDS:
            self.per_minute = None
            return
        self.per_minute = {
            name: round(60 * (count - before.get(name, 0)) / (seconds - since), 1)
            for name, count in counters.items()
        }

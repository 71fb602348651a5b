"""Capture times from counted samples, tied to the clock. No I/O."""

import secrets
from collections import deque

# A sound card is off by up to 100 parts in a million; this follows three times as much.
SLEW_SECONDS = 0.001
JUMP_SECONDS = 1.0
WITNESSES = 10


class SampleClock:
    """Sound only ever arrives late, so its earliest recent arrival is nearest to the truth.

    Arrivals are compared on the monotonic clock. A sleep of the machine then shows at once.
    """

    def __init__(self) -> None:
        self.run = ""
        self._counted = 0.0
        self._origin: float | None = None
        self._witnesses: deque[float] = deque(maxlen=WITNESSES)

    def stamp(self, seconds: float, monotonic: float, uptime: float) -> float:
        """The uptime at which a chunk began that has just arrived in full."""
        start, self._counted = self._counted, self._counted + seconds
        witness = monotonic - self._counted
        if self._witnesses and self._sound_was_lost(witness):
            self._witnesses.clear()
        self._witnesses.append(witness)
        origin = min(self._witnesses) + uptime - monotonic
        if self._origin is None or abs(origin - self._origin) > JUMP_SECONDS:
            self._origin = origin
            self.run = secrets.token_hex(4)
        else:
            self._origin += max(-SLEW_SECONDS, min(origin - self._origin, SLEW_SECONDS))
        return self._origin + start

    def _sound_was_lost(self, witness: float) -> bool:
        """Sound that was only held up catches up in a burst. After a loss, it stays as late."""
        late = witness - min(self._witnesses) > JUMP_SECONDS
        return late and abs(witness - self._witnesses[-1]) < JUMP_SECONDS / 2

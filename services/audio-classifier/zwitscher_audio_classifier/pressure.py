"""When to give sound up. The oldest goes, so that what is analysed stays fresh. No I/O."""

import math
import time

from zwitscher.bus import LATE_SECONDS
from zwitscher.messages import Problem

# Of the inbox. The rest is for the burst that comes while one window is in work.
MOST_FULLNESS = 0.5
BEHIND_SECONDS = 6.0
SHOWN_SECONDS = 20.0


class Pressure:
    def __init__(self) -> None:
        self._gave_up_at = -math.inf

    @property
    def behind(self) -> bool:
        return time.monotonic() - self._gave_up_at < BEHIND_SECONDS

    def is_too_late(self, waited_seconds: float, fullness: float) -> bool:
        if too_late := waited_seconds > LATE_SECONDS or fullness > MOST_FULLNESS:
            self._gave_up_at = time.monotonic()
        return too_late

    def problems(self) -> list[Problem]:
        if time.monotonic() - self._gave_up_at > SHOWN_SECONDS:
            return []
        what = "More sound comes than this machine can analyse, so some is recorded as gaps."
        fix = "It recovers by itself. If this comes often, use fewer sources or a faster machine."
        return [Problem(code="overloaded", what=what, fix=fix)]

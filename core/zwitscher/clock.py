"""The machine's clock, which on a Pi starts in the past and is put right by a step.

Capture counts in uptime, which never steps, and says by which clock it made that a date.
"""

import ctypes
import time
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from zwitscher.times import MILLISECOND, from_milliseconds

# Two readings of one clock differ by less, unless it has stepped.
STEP = timedelta(milliseconds=50)
_TIME_ERROR = 5


class Clock(BaseModel):
    """One setting of one machine's clock."""

    model_config = ConfigDict(frozen=True)

    boot: str = Field(pattern=r"^[0-9a-f]{8}$")
    zero: int = Field(gt=-(2**43), lt=2**43)
    """When the machine started by this clock, in milliseconds since 1970."""

    def at(self, uptime: float) -> datetime:
        return from_milliseconds(self.zero + round(1000 * uptime))

    def now(self) -> datetime:
        return self.at(uptime())

    def step_to(self, other: "Clock") -> timedelta:
        """What makes its times the other's. Of another boot's clock, nothing is known."""
        step = (other.zero - self.zero) * MILLISECOND
        return step if other.boot == self.boot and abs(step) > STEP else timedelta()


# For times that were not captured live.
NO_CLOCK = Clock(boot="00000000", zero=0)

_latest: Clock | None = None


def read_clock() -> Clock:
    """The same one until the clock steps."""
    global _latest
    # Of three readings, one has not been interrupted between its two halves.
    zero = max(time.time() - uptime() for _ in range(3))
    reading = Clock(boot=_boot_id(), zero=round(1000 * zero))
    if _latest is None or _latest.step_to(reading):
        _latest = reading
    return _latest


def uptime() -> float:
    """Seconds since the machine started, with those that it slept."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def is_synchronised() -> bool:
    """Whether a time service has told the kernel that the clock is right."""
    changing_nothing = ctypes.create_string_buffer(512)  # a struct timex of zeros
    return bool(0 <= _libc().adjtimex(changing_nothing) < _TIME_ERROR)


@cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text()[:8]


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)

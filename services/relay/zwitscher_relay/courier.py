"""Taking one destination's letters to it, on a thread of its own, for as long as that takes."""

import logging
import socket
import ssl
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable

from zwitscher_relay.outbox import Letter, Outbox

log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 300.0


class FailedError(Exception):
    """It may work later. The message is our own words, so it holds no secret."""


class StuckError(FailedError):
    """The letter may be the cause, so others go before its next try."""


class RejectedError(Exception):
    """The destination will never take this letter."""


class Destination(ABC):
    def prepare(self) -> None:  # noqa: B027
        """Runs before any letter is there, so that a bad setting shows at once."""

    @abstractmethod
    def deliver(self, letter: Letter) -> float | bool:
        """True if it was sent, False if it is void, or else the seconds that it has to wait."""

    @abstractmethod
    def try_out(self) -> None:
        """For the test button."""

    def fault(self) -> str | None:
        """What is wrong whether or not a letter waits."""
        return None

    def close(self) -> None:  # noqa: B027
        """Ends a `deliver` that would otherwise wait."""


class Courier(threading.Thread):
    def __init__(
        self, name: str, destination: Destination, outbox: Outbox, after: "Courier | None" = None
    ) -> None:
        """`after` is the one that it replaces, which may still be carrying a letter."""
        super().__init__(name=name, daemon=True)
        self.destination = destination
        self.counts: Counter[str] = Counter()
        self.rejection: tuple[float, str] | None = None
        self._outbox = outbox
        self._former = after
        self._fault: str | None = None
        self._held: dict[int, float] = {}
        self._retry_at = 0.0
        self._woken = threading.Event()
        self._stopping = False

    @property
    def fault(self) -> str | None:
        return self.destination.fault() or self._fault

    def wake(self) -> None:
        self._woken.set()

    def hurry(self) -> None:
        """Whatever it waits for may be over."""
        self._held, self._retry_at = {}, 0.0
        self.wake()

    def stop(self) -> None:
        self._stopping = True
        self.destination.close()
        self.wake()

    def try_out(self) -> str | None:
        """The fault, if there is one. Runs on the caller's thread."""
        if (fault := _fault_of(self.destination.try_out)) is None:
            self.hurry()
        return fault

    def run(self) -> None:
        if self._former:
            self._former.join()
            self._former = None
        delay = FIRST_RETRY_SECONDS
        while not self._stopping:
            self._woken.clear()
            if (pause := self._retry_at - time.monotonic()) > 0:
                self._woken.wait(pause)
            elif fault := _fault_of(self._carry_one):
                self._fault, self._retry_at = fault, time.monotonic() + delay
                delay = min(2 * delay, LONGEST_RETRY_SECONDS)
            elif self._fault is None:
                delay = FIRST_RETRY_SECONDS

    def _carry_one(self) -> None:
        self.destination.prepare()
        moment = time.monotonic()
        held = self._held = {key: until for key, until in self._held.items() if until > moment}
        if (letter := self._outbox.first(self.name, without=held)) is None:
            self._fault = self._fault if held else None
            self._woken.wait(min(held.values()) - moment if held else None)
            return
        try:
            outcome = self.destination.deliver(letter)
        except StuckError:
            held[letter.id] = time.monotonic() + 2 * LONGEST_RETRY_SECONDS
            raise
        except RejectedError as error:
            self.rejection, outcome = (time.monotonic(), str(error)), False
            self.counts["rejected"] += 1
        if isinstance(outcome, bool):
            self._outbox.remove(letter)
            self.counts["sent"] += outcome
            self._fault = None if outcome else self._fault
        else:
            held[letter.id] = time.monotonic() + outcome


def _fault_of(step: Callable[[], None]) -> str | None:
    try:
        step()
    except (FailedError, RejectedError) as error:
        return str(error)
    except Exception as error:  # its text may hold an address, so only its kind and place are told
        place = "".join(traceback.format_tb(error.__traceback__))
        log.error("Unexpected %s in\n%s", type(error).__name__, place)
        return f"there was an unexpected {type(error).__name__}"
    return None


def network_cause(error: BaseException | None) -> str:
    """In words of our own: a library's would repeat the address, and so the secret."""
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
        if isinstance(error, ssl.SSLError):
            return "TLS could not be set up"
        if isinstance(error, socket.gaierror):
            return "its name is not found"
        if isinstance(error, ConnectionRefusedError):
            return "nothing listens on its port"
        if isinstance(error, TimeoutError):
            return "it does not answer in time"
        error = error.__cause__ or error.__context__
    return "it cannot be reached"


def silence(*libraries: str) -> None:
    """Their warnings name the addresses that they call."""
    for logger in map(logging.getLogger, libraries):
        if logger.propagate:
            logger.propagate = False
            logger.addHandler(logging.NullHandler())

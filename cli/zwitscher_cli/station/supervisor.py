"""Runs parts of the station as child processes, and starts again those that die or freeze."""

import gc
import logging
import mmap
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from setproctitle import setproctitle

from zwitscher.errors import ZwitscherError

log = logging.getLogger(__name__)

CANNOT_START = 78  # EX_CONFIG: trying again would not help
FIRST_RESTART_SECONDS = 0.25
LONGEST_RESTART_SECONDS = 30.0
HEALTHY_AFTER_SECONDS = 10.0
STOP_SECONDS = 5.0
PULSE_SECONDS, LONGEST_LOOK_SECONDS = 2.0, 5.0
# Loading a model on a Pi can hold up all of a process's threads for a good part of this.
FROZEN_SECONDS = 45.0
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Child:
    """Forked, so that all children share the memory of what was imported before."""

    def __init__(self, name: str, work: Callable[[], object]) -> None:
        self.name = name
        self._work = work
        self._restarted = False
        self._delay = FIRST_RESTART_SECONDS
        self._restart_at: float | None = None
        self._pulse = mmap.mmap(-1, 1)  # shared with the child
        self._felt_at = self._looked_at = 0.0
        self._start()

    def wait(self) -> None:
        """For work that ends by itself."""
        self.process.join()
        if self.process.exitcode:
            raise ZwitscherError(f"The station cannot start: {self.name} failed, as shown above.")

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self.process.is_alive():
            self._end_if_frozen(now)
            return
        if self.process.exitcode == CANNOT_START and not self._restarted:
            self.wait()
        if self._restart_at is None:
            self._signal(signal.SIGKILL)  # whatever it had started itself
            if now - self._started_at > HEALTHY_AFTER_SECONDS:
                self._delay = FIRST_RESTART_SECONDS
            log.warning("%s ended with status %s. Restarting it.", self.name, self.process.exitcode)
            self._restart_at = now + self._delay
            self._delay = min(2 * self._delay, LONGEST_RESTART_SECONDS)
        elif now >= self._restart_at:
            self._restarted, self._restart_at = True, None
            self._start()

    def stop(self) -> None:
        if self.process.is_alive():
            self.process.terminate()
            self.process.join(STOP_SECONDS)
            self._signal(signal.SIGKILL)
            self.process.join()

    def _end_if_frozen(self, now: float) -> None:
        # If this process was held up too, the child has had no chance to show that it lives.
        if self._pulse[0] or now - self._looked_at > LONGEST_LOOK_SECONDS:
            self._pulse[0], self._felt_at = 0, now
        elif now - self._felt_at > FROZEN_SECONDS:
            log.warning("%s has been frozen for %.0f seconds.", self.name, FROZEN_SECONDS)
            self._signal(signal.SIGKILL)
            self._felt_at = now
        self._looked_at = now

    def _start(self) -> None:
        gc.freeze()  # or the children's collectors would write to, and so copy, every shared page
        self.process = multiprocessing.get_context("fork").Process(target=self._run)
        self.process.start()
        self._started_at = self._felt_at = time.monotonic()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            assert self.process.pid
            os.killpg(self.process.pid, number)

    def _run(self) -> None:
        # A group of its own keeps Ctrl-C from it, so that the supervisor can stop all in order.
        os.setpgid(0, 0)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        setproctitle(f"zwitscher {self.name}")
        threading.Thread(target=self._show_life, daemon=True).start()
        try:
            self._work()
        except (ZwitscherError, OSError) as error:
            log.error("%s", error)
            sys.exit(CANNOT_START)

    def _show_life(self) -> None:
        """And end with the supervisor."""
        parent = multiprocessing.parent_process()
        while parent and parent.is_alive():
            self._pulse[0] = 1
            parent.join(PULSE_SECONDS)
        os.killpg(0, signal.SIGTERM)


class Supervisor:
    """Children stop in the reverse of the order in which they were started."""

    def __init__(self) -> None:
        self._children: list[Child] = []
        self._stopping = False
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._on_signal)

    def start(self, name: str, work: Callable[[], object]) -> None:
        self._children.append(Child(name, work))

    def watch(self) -> None:
        while not self._stopping:
            for child in self._children:
                child.keep_alive()
            alive = [child.process.sentinel for child in self._children if child.process.is_alive()]
            multiprocessing.connection.wait(alive, timeout=FIRST_RESTART_SECONDS)

    def stop(self) -> None:
        for child in reversed(self._children):
            child.stop()

    def _on_signal(self, *_: object) -> None:
        self._stopping = True

"""Having the database checked and backed up, by a process that holds nothing else up."""

import subprocess
import sys
import time
from pathlib import Path

from zwitscher.messages import Problem
from zwitscher.storage import backups

# The start has enough to do.
FIRST_SECONDS = 60.0
LOOK_SECONDS = 3600.0


class BackupRuns:
    def __init__(self, database: Path) -> None:
        self._database = database
        self._child: subprocess.Popen[str] | None = None
        self._look_at = time.monotonic() + FIRST_SECONDS
        self._checked = False
        self._failure: str | None = None

    def proceed(self) -> None:
        if self._child and self._child.poll() is not None:
            last_words = self._child.communicate()[1].splitlines()[-1:]
            status, self._child = self._child.returncode, None
            self._failure = "".join(last_words or [f"status {status}"]) if status else None
            self._checked = not status
        if self._child is None and time.monotonic() >= self._look_at:
            self._look_at = time.monotonic() + LOOK_SECONDS
            latest = backups.backups_of(self._database)[-1:]
            if not (self._checked and latest and latest[0].age_days < 1):
                command = [sys.executable, "-P", "-m", backups.__name__, str(self._database)]
                self._child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)

    def try_again(self) -> None:
        if self._failure:
            self._look_at = 0.0

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child.communicate()

    def problems(self) -> list[Problem]:
        if self._failure is None:
            return []
        what = f"The automatic backup failed: {self._failure.rstrip('.')}."
        fix = "It is tried again every hour."
        return [Problem(code="backup_failed", values={"cause": self._failure}, what=what, fix=fix)]

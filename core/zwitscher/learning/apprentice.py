"""A classifier's part in learning: it starts a fit after reviews, and takes up each new head."""

import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.learning.head import Head
from zwitscher.learning.shelf import SUBJECTS, Shelf
from zwitscher.messages import Problem, Sense, Verified
from zwitscher.service import Service

# Reviews come in runs, and one fit will do for several.
PAUSE_SECONDS = 3.0


class Apprentice:
    """The fit runs in a process of its own, which gives all its memory back."""

    def __init__(self, service: Service, sense: Sense) -> None:
        self.here_lately: frozenset[str] = frozenset()
        self._service = service
        self._shelf = Shelf(service.settings.data, sense)
        attempt = self._shelf.attempt()
        self._tried: datetime | None = attempt.latest_lesson if attempt else None
        self._latest, self._due = self._tried, 0.0
        self._child: subprocess.Popen[bytes] | None = None
        self._head: Head | None = None
        self._loaded: tuple[Path, int] | None = None
        self._faults: dict[str, Problem] = {}
        service.bus.subscribe(Verified, self._on_verified)
        self._load()

    def head_for(self, model: str) -> Head | None:
        """A head knows one model's embeddings only."""
        head = self._head if self._service.settings.learn else None
        return head if head and head.about.model == model else None

    def tick(self) -> None:
        if self._child and (status := self._child.poll()) is not None:
            self._child = None
            self._faults.pop("fit", None)
            if status:
                what = f"Learning {SUBJECTS[self._shelf.sense]} ended with status {status}."
                self._faults["fit"] = Problem(
                    code="learning_failed",
                    values={"modality": self._shelf.sense, "status": str(status)},
                    what=what,
                    fix="`zwitscher learn` shows the cause.",
                )
        wanted = self._service.settings.learn and self._latest != self._tried
        if wanted and not self._child and time.monotonic() >= self._due:
            self._tried = self._latest
            program = sys.executable, "-P", "-m", "zwitscher.learning.from_reviews"
            self._child = subprocess.Popen(
                [*program, self._service.settings.data, self._shelf.sense]
            )
        self._load()

    def problems(self) -> list[Problem]:
        return list(self._faults.values())

    def close(self) -> None:
        """The fit starts again with the station."""
        if self._child:
            self._child.terminate()
            self._child.wait()

    def _on_verified(self, verified: Verified) -> None:
        self.here_lately = verified.here_lately
        if (latest := verified.latest_lessons.get(self._shelf.sense)) != self._latest:
            self._latest, self._due = latest, time.monotonic() + PAUSE_SECONDS

    def _load(self) -> None:
        """The command line and the API change the shelf too, so it is watched."""
        newest = next(((f, f.stat().st_mtime_ns) for f in self._shelf.files()[-1:]), None)
        if newest == self._loaded:
            return
        self._loaded, self._head = newest, None
        self._faults.pop("head", None)
        try:
            self._head = self._shelf.head()
        except ZwitscherError as error:
            fix = "The model works alone. `zwitscher learn` makes a new head."
            self._faults["head"] = Problem(
                code="head_unusable",
                values={"modality": self._shelf.sense, "cause": str(error)},
                what=str(error),
                fix=fix,
            )

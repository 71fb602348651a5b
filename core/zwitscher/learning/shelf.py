"""A station's heads for one sense, in its data folder. The newest is the one in use."""

from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from zwitscher.errors import ZwitscherError
from zwitscher.files import write_whole
from zwitscher.learning.head import Head
from zwitscher.learning.trial import Outcome
from zwitscher.messages import Sense
from zwitscher.times import Instant

HEADS_KEPT = 10
SUBJECTS: dict[Sense, str] = {"heard": "sounds", "seen": "pictures"}


class Attempt(Outcome):
    time: Instant
    latest_lesson: Instant | None


class Shelf:
    def __init__(self, data: Path, sense: Sense) -> None:
        self.sense = sense
        self.folder = data / "learning" / SUBJECTS[sense]
        self._attempt = self.folder / "attempt.json"

    def lock(self) -> FileLock:
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".lock")

    def files(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.folder.glob(f"head-{'[0-9]' * 6}.npz"))

    def head(self) -> Head | None:
        files = self.files()
        return Head.load(files[-1]) if files else None

    def adopt(self, head: Head) -> None:
        files = self.files()
        number = int(files[-1].stem.removeprefix("head-")) + 1 if files else 1
        head.save(self.folder / f"head-{number:06}.npz")
        for old in files[: 1 - HEADS_KEPT]:
            old.unlink()

    def undo(self) -> None:
        """Back to the head before, or to the model alone. It holds until the next review."""
        with self.lock():
            if not (files := self.files()):
                raise ZwitscherError(f"No head for {SUBJECTS[self.sense]} is in use.")
            files[-1].unlink()
            if attempt := self.attempt():
                undone = {"adopted": False, "reason": "The latest head was undone."}
                self.note(attempt.model_copy(update=undone | {"before": None, "after": None}))

    def attempt(self) -> Attempt | None:
        try:
            return Attempt.model_validate_json(self._attempt.read_bytes())
        except (FileNotFoundError, ValidationError):  # the next attempt writes it anew
            return None

    def note(self, attempt: Attempt) -> None:
        write_whole(self._attempt, attempt.model_dump_json().encode())

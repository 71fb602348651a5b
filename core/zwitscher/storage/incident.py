"""What the owner is told after a damaged database was mended."""

from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel

from zwitscher.files import write_whole
from zwitscher.messages import Problem
from zwitscher.times import Instant, now

FOLDER = "damaged"
NOTICE = f"{FOLDER}/notice.json"
SHOWN = timedelta(days=14)


class Incident(BaseModel):
    time: Instant
    cause: str
    folder: str
    """Where the damaged files lie, within the data folder."""
    backup: Instant | None
    salvaged: int
    """The observations that are newer than the backup."""

    def save(self, data: Path) -> None:
        write_whole(data / NOTICE, self.model_dump_json().encode())

    def problem(self, data: Path) -> Problem:
        backup = f"{self.backup:%Y-%m-%d %H:%M} UTC" if self.backup else ""
        folder, saved = str(data / self.folder), str(self.salvaged)
        source = f"The backup of {backup} was restored" if backup else "There was no backup"
        return Problem(
            code="database_mended",
            values={"backup": backup, "salvaged": saved, "folder": folder, "cause": self.cause},
            what=f"The database was damaged, and some records may be lost. {source}. "
            f"Observations added from the damaged file: {saved}.",
            fix=f"That file is kept in {folder}. "
            "If this happens again, replace the card or the power supply.",
        )


def latest_incident(data: Path) -> Incident | None:
    try:
        return Incident.model_validate_json((data / NOTICE).read_bytes())
    except (OSError, ValueError):
        return None


def incident_problems(data: Path) -> list[Problem]:
    incident = latest_incident(data)
    return [incident.problem(data)] if incident and now() - incident.time < SHOWN else []


def dismiss_incident(data: Path) -> None:
    (data / NOTICE).unlink(missing_ok=True)

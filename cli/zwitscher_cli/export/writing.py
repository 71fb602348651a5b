"""An export into a file or a pipe, and a word on what it holds."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from zwitscher.errors import ZwitscherError
from zwitscher.export import start_export
from zwitscher.export.job import Job
from zwitscher.export.options import Options
from zwitscher.models.names import CommonNames
from zwitscher.settings import Settings
from zwitscher.store.history import History
from zwitscher.store.read_only import read_only
from zwitscher_api.filters import Selection
from zwitscher_cli.terminal import say

FORMATS_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".zip": "clips"}
EXPORT_SUFFIXES = {".csv", ".tsv", ".txt", *FORMATS_BY_SUFFIX}
OPTION_NAMES = {"from_day": "from", "to_day": "to", "q": "search"}
MOST_NAMES_SHOWN = 5


def export_history(
    settings: Settings, filters: dict[str, Any], manner: dict[str, Any], output: Path | None
) -> None:
    usual = FORMATS_BY_SUFFIX.get(output.suffix.lower() if output else "", "csv")
    try:
        selection = Selection(**filters)
        options = Options(**manner | {"format": (manner["format"] or usual).lower()})
    except ValidationError as error:
        raise ZwitscherError("; ".join(_faults(error))) from None
    if options.format == "clips" and output is None and sys.stdout.isatty():
        raise ZwitscherError("The clips come as a ZIP file. Name one with --output.")
    names = CommonNames(settings) if settings.language != "en" else None
    with read_only(settings.database) as engine:
        job = Job(History(engine, names or dict), settings, selection.search, options)
        if names and not names():
            say(names.problem.what if names.problem else "Without BirdNET, names are English.")
        with suppress(BrokenPipeError):  # the reader, such as `head`, has all that it wants
            _write(start_export(job), output, settings.data)
            say(" ".join(_account(job)))


def _faults(error: ValidationError) -> Iterator[str]:
    for fault in error.errors():
        name = str(fault["loc"][0])
        cause = fault["msg"].removeprefix("Value error, ")
        if name == "region":
            cause = "give a country's code or a state's, such as DE or US-NY"
        yield f"--{OPTION_NAMES.get(name, name).replace('_', '-')}: {cause}"


def _write(pieces: Iterable[bytes], output: Path | None, data: Path) -> None:
    try:
        if output is None or (output.exists() and not output.is_file()):  # a device or a pipe
            with open(output or sys.stdout.fileno(), "wb", closefd=bool(output)) as stream:
                stream.writelines(pieces)
        else:
            _replace(_not_the_stations(output.resolve(), data), pieces)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ZwitscherError(f"Cannot write {output or 'the export'}: {error.strerror}.") from None


def _not_the_stations(path: Path, data: Path) -> Path:
    if path.is_relative_to(data.resolve()) and path.suffix.lower() not in EXPORT_SUFFIXES:
        raise ZwitscherError(f"{path} may be one of the station's files. Choose another --output.")
    return path


def _replace(path: Path, pieces: Iterable[bytes]) -> None:
    """Whole or not at all, and with the permissions that the file had."""
    draft = path.with_name(f".zwitscher-export-{os.urandom(4).hex()}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                with suppress(PermissionError):  # a FAT card has none to set
                    shutil.copymode(path, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _account(job: Job) -> Iterator[str]:
    if job.read:
        yield f"Exported {job.written:,} visit{'s' * (job.written != 1)}."
    else:
        yield "No confirmed visit matches, so the export is empty."
    if job.left_out:
        named = [f"{name} ({n:,})" for name, n in job.left_out.most_common(MOST_NAMES_SHOWN)]
        more = " and others" if len(job.left_out) > MOST_NAMES_SHOWN else ""
        yield f"Left out {job.left_out.total():,}: {', '.join(named)}{more}."
    if job.unplaced and job.options.format in {"dwc", "ebird"}:
        yield f"No location is known for {', '.join(sorted(job.unplaced))}."

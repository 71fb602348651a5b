"""A folder of labelled recordings: its manifests, its licences, and a split that does not leak."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.media.recording import read_recording
from zwitscher_lab.manifest import (
    Row,
    forbids_derivatives,
    mostly_no_derivatives,
    person,
    read_table,
)

HELD_OUT_PERCENT = 14  # of the groups, for validation and again for the test
COLUMNS = {
    "species": ("file", "licence", "credit", "scientific_name"),
    "noise": ("file", "licence", "credit", "source_recording"),
    "soundscapes": ("file", "licence", "credit", "annotation"),
}


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"
    # No-derivatives recordings by people whose other recordings are in training or validation.
    SET_ASIDE = "set aside"


@dataclass(frozen=True)
class Event:
    onset: float
    offset: float
    kind: str


@dataclass(frozen=True)
class Recording:
    """`label` is the species, the noise's source or the folder. `events` is None if not listed."""

    path: Path
    folder: str
    label: str
    licence: str
    credit: str
    origin: str
    split: Split
    events: tuple[Event, ...] | None


def read_corpus(data: Path) -> list[Recording]:
    """The recordings of `species/`, `noise/` and, if it is there, `soundscapes/`."""
    return [
        recording
        for folder in COLUMNS
        if folder != "soundscapes" or (data / folder).is_dir()
        for recording in _read_folder(data / folder)
    ]


def check_readable(recordings: Iterable[Recording]) -> None:
    """Name every file that cannot be decoded, all in one go."""
    problems = []
    for recording in recordings:
        try:
            read_recording(recording.path)
        except ZwitscherError as error:
            problems.append(f"  {recording.path}: {error}")
    if problems:
        raise ZwitscherError("\n".join(["These recordings cannot be read:", *problems]))


def _read_folder(folder: Path) -> list[Recording]:
    rows = read_table(folder / "manifest.csv", COLUMNS[folder.name])
    if not rows:
        raise ZwitscherError(f"{folder / 'manifest.csv'} lists no recordings.")
    annotated = any(row.get("annotation") == "all_events" for row in rows)
    events = _read_events(folder / "annotations.csv") if annotated else {}
    groups = [_group(folder.name, row) for row in rows]
    splits = _splits(groups, rows)
    return [
        Recording(
            path=folder / row["file"],
            folder=folder.name,
            label=row["scientific_name"] if folder.name == "species" else group,
            licence=row["licence"],
            credit=row["credit"],
            origin=row.get("xc_number") or row.get("source_repository", ""),
            split=split,
            events=tuple(events[row["file"]]) if row.get("annotation") == "all_events" else None,
        )
        for row, group, split in zip(rows, groups, splits, strict=True)
    ]


def _read_events(path: Path) -> dict[str, list[Event]]:
    events = defaultdict(list)
    for line, row in enumerate(read_table(path, ("file", "onset_s", "offset_s", "kind")), start=2):
        try:
            event = Event(float(row["onset_s"]), float(row["offset_s"]), row["kind"])
        except ValueError as error:
            raise ZwitscherError(f"{path}, line {line}: the times are not numbers.") from error
        events[row["file"]].append(event)
    return events


def _group(folder: str, row: Row) -> str:
    """What must stay on one side of the split."""
    if folder == "species":
        return person(row["credit"]) or row["file"]
    if folder == "noise":
        return row["source_recording"] or row["file"]
    site_and_hour = f"{row.get('site')} {row.get('recorded', '')[: len('2020-01-01T00')]}"
    return site_and_hour if row.get("recorded") else row["file"]


def _splits(groups: list[str], rows: Sequence[Row]) -> Iterator[Split]:
    reserved = mostly_no_derivatives(groups, (row["licence"] for row in rows))
    # Where these are test enough, the other held-out groups are better spent on validation.
    enough = 100 * sum(group in reserved for group in groups) >= HELD_OUT_PERCENT * len(groups)
    for group, row in zip(groups, rows, strict=True):
        percentile = zlib.crc32(group.encode()) % 100
        if group in reserved or (percentile < HELD_OUT_PERCENT and not enough):
            yield Split.TEST
        elif forbids_derivatives(row["licence"]):
            yield Split.SET_ASIDE
        else:
            yield Split.VALIDATION if percentile < 2 * HELD_OUT_PERCENT else Split.TRAIN

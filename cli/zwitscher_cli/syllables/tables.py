"""The results as CSV, and as labels for Raven and Audacity."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence

from zwitscher.cells import text_cell
from zwitscher.repertoires.overview import Overview, Period
from zwitscher_cli.recordings.output import path_cell, seconds_cell
from zwitscher_cli.syllables.enrolment import path_of
from zwitscher_cli.syllables.folder import Memory, Studied

Rows = Iterator[Sequence[object]]
Labels = Mapping[str, str]

SUMMARIES = ("types", "transitions", "motifs", "hours", "weeks", "recordings")
SUMMARY_FILES = [f"tables/{name}.csv" for name in SUMMARIES]


def as_csv(rows: Iterable[Sequence[object]], delimiter: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="surrogateescape")


def files_of(stem: str) -> list[str]:
    return [f"{stem}.csv", f"raven/{stem}.selections.txt", f"audacity/{stem}.txt"]


def all_tables(memory: Memory, shown: Overview) -> dict[str, bytes]:
    labels = memory.repertoire.labels()
    cells = {type_id: text_cell(label) for type_id, label in labels.items()}
    summaries = (
        _types(shown),
        _transitions(shown, cells),
        _motifs(shown, labels),
        _activity("hour", shown.hours, cells),
        _activity("week", shown.weeks, cells),
        _recordings(memory),
    )
    files = dict(zip(SUMMARY_FILES, map(as_csv, summaries), strict=True))
    for stem, recording in memory.recordings.items():
        own = (
            as_csv(_syllables(recording, cells)),
            as_csv(_raven(recording, cells), "\t"),
            as_csv(_audacity(recording, cells), "\t"),
        )
        files.update(zip(files_of(stem), own, strict=True))
    return files


def _syllables(recording: Studied, labels: Labels) -> Rows:
    yield "onset_s", "offset_s", "label"
    yield from ((onset, offset, labels[kind]) for onset, offset, _, _, kind in recording.rows)


def _raven(recording: Studied, labels: Labels) -> Rows:
    yield (
        *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
        *("Low Freq (Hz)", "High Freq (Hz)", "Annotation"),
    )
    for number, (*box, kind) in enumerate(recording.rows, 1):
        yield number, "Spectrogram 1", 1, *box, labels[str(kind)]


def _audacity(recording: Studied, labels: Labels) -> Rows:
    for onset, offset, low, high, kind in recording.rows:
        yield onset, offset, labels[kind]
        yield "\\", low, high


def _types(shown: Overview) -> Rows:
    yield "type", "name", "syllables", "duration_s", "low_hz", "high_hz", "map_x", "map_y"
    for kind in shown.types:
        measures = kind.syllables, kind.seconds, kind.low, kind.high, kind.x, kind.y
        yield kind.id, text_cell(kind.name), *measures


def _transitions(shown: Overview, labels: Labels) -> Rows:
    yield "from", "to", "count", "share"
    for step in shown.transitions:
        yield labels[step.source], labels[step.target], step.count, step.share


def _motifs(shown: Overview, labels: Labels) -> Rows:
    yield "motif", "count"
    for motif in shown.motifs:
        yield text_cell(" > ".join(labels[kind] for kind in motif.types)), motif.count


def _activity(title: str, periods: Sequence[Period], labels: Labels) -> Rows:
    yield title, "recorded_s", "syllables", "types", *labels.values()
    for each in periods:
        counts = (each.by_type.get(kind, 0) for kind in labels)
        yield each.period, each.seconds, each.syllables, each.types, *counts


def _recordings(memory: Memory) -> Rows:
    yield "table", "file", "start", "recorded_s", "syllables", "fault"
    for stem, each in memory.recordings.items():
        start = each.start and each.start.isoformat()
        facts = start, seconds_cell(each.seconds), len(each.rows), each.fault
        yield text_cell(files_of(stem)[0]), path_cell(path_of(each)), *facts

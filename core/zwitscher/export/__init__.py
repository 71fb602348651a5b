"""The history in other programs' formats. The command and the API both call `start_export`."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from zwitscher.export import darwin_core, ebird, raven, tables
from zwitscher.export.job import Job
from zwitscher.export.options import Format


class Writer(NamedTuple):
    write: Callable[[Job], Iterator[bytes]]
    """It refuses, if at all, before its first piece."""
    file_name: str
    media_type: str


WRITERS: dict[Format, Writer] = {
    "csv": Writer(tables.write_csv, "zwitscher.csv", "text/csv"),
    "jsonl": Writer(tables.write_json_lines, "zwitscher.jsonl", "application/x-ndjson"),
    "raven": Writer(raven.write_table, raven.TABLE_NAME, "text/tab-separated-values"),
    "clips": Writer(raven.write_clips, "zwitscher-clips.zip", "application/zip"),
    "dwc": Writer(darwin_core.write, "zwitscher-darwin-core.csv", "text/csv"),
    "ebird": Writer(ebird.write, "zwitscher-ebird.csv", "text/csv"),
}


def start_export(job: Job) -> Iterator[bytes]:
    """The file in pieces, each made when it is asked for. A refusal is raised at once."""
    pieces = WRITERS[job.options.format].write(job)
    return chain([next(pieces, b"")], pieces)

"""Raven's selection tables: of all visits on the clock's time axis, or of their clips as WAV."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from zwitscher.cells import plain_cell
from zwitscher.errors import ZwitscherError
from zwitscher.export.job import ExportRefusedError, Job, Kind
from zwitscher.export.sites import Site
from zwitscher.media.downloads import dated_wav, download_name
from zwitscher.media.stored import read_stored
from zwitscher.store.batches import Row
from zwitscher.store.quarters import midnight
from zwitscher.times import to_milliseconds

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

TABLE_NAME = "zwitscher.selections.txt"
HIGHEST_HERTZ = 15_000
# A ZIP's directory grows in memory. These are about 3 GB.
MOST_CLIPS = 5000
FIRST_ZIP_TIME = (1980, 1, 1, 0, 0, 0)

_COLUMNS = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Common Name", "Scientific Name"),
    *("Station", "Modality", "Verdict", "Confidence", "Visit Time", "Observation", "Note"),
)
_Spelt = tuple[Site, str]


def write_table(job: Job) -> Iterator[bytes]:
    """Time runs from the midnight before the first visit."""
    yield ("\t".join(_COLUMNS) + "\n").encode()
    spelt, numbers, origin = job.for_each_kind(_as_cells), count(1), None
    for batch in job.batches():
        if origin is None:
            site, _ = spelt(batch[0][-1])
            origin = to_milliseconds(midnight(site.time(batch[0][1]).date(), site.zone))
        yield "".join(
            f"{_line(next(numbers), row[1] - origin, row[2] - origin, row, spelt(row[-1]))}\n"
            for row in batch
        ).encode()


def write_clips(job: Job) -> Iterator[bytes]:
    """A ZIP. In its table the clips lie end to end, and a selection is the window that scored."""
    rows, outlet, earlier = _with_clips(job), _Outlet(), 0
    lines = ["\t".join([*_COLUMNS, "Begin File", "File Offset (s)"])]
    with zipfile.ZipFile(outlet, "w") as archive:
        for row in rows:
            kind, clip = job.kind(row[-1]), job.history.best_clip(row[0])
            try:
                if clip is None:
                    raise FileNotFoundError
                start = clip.clip_start.astimezone(kind.site.zone)
                wav = dated_wav(read_stored(job.settings.data, clip.path), start)
            except (FileNotFoundError, ZwitscherError):
                job.left_out["clip missing or damaged"] += 1
                continue
            name = download_name(kind.observation.scientific_name, start, ".wav")
            if name in archive.NameToInfo:  # another station's, or from the hour that comes twice
                name = f"{len(lines)}_{name}"
            archive.writestr(
                zipfile.ZipInfo(name, max(start.timetuple()[:6], FIRST_ZIP_TIME)), wav.content
            )
            length = round(1000 * wav.seconds)
            begin, end = (
                min(max(to_milliseconds(each) - to_milliseconds(start), 0), length)
                for each in (clip.window_start, clip.window_end)
            )
            line = _line(len(lines), earlier + begin, earlier + end, row, _as_cells(kind))
            lines.append(f"{line}\t{name}\t{begin / 1000:.3f}")
            earlier += length
            yield outlet.drained()
        archive.writestr(TABLE_NAME, "\n".join(lines) + "\n")
    yield outlet.drained()


def _with_clips(job: Job) -> list[Row]:
    rows: list[Row] = []
    if job.search.has_clip is not False:
        job.search = replace(job.search, has_clip=True)
        for batch in job.batches():
            rows += batch
            if len(rows) > MOST_CLIPS:
                raise ExportRefusedError(
                    "too_many_clips",
                    f"One file takes at most {MOST_CLIPS:,} clips. Choose fewer days or a species.",
                    most=MOST_CLIPS,
                )
    if not rows:
        raise ExportRefusedError("no_clips", "Nothing to export: none of these visits has a clip.")
    return rows


def _as_cells(kind: Kind) -> _Spelt:
    visit = kind.observation
    texts = visit.common_name, visit.scientific_name, visit.station, visit.modality
    return kind.site, "\t".join(map(plain_cell, (*texts, visit.verdict or "")))


def _line(number: int, begin: int, end: int, row: Row, spelt: _Spelt) -> str:
    (key, start, _, confidence, note, _, _, _), (site, cells) = row, spelt
    return (
        f"{number}\tSpectrogram 1\t1\t{begin / 1000:.3f}\t{end / 1000:.3f}\t0\t{HIGHEST_HERTZ}\t"
        f"{cells}\t{confidence:.4f}\t{site.stamp(start)}\t{key}\t{plain_cell(note) if note else ''}"
    )


class _Outlet(io.RawIOBase):
    """It cannot seek, so `zipfile` never comes back to what it has written."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def write(self, content: "ReadableBuffer") -> int:
        self._waiting += content
        return memoryview(content).nbytes

    def drained(self) -> bytes:
        content, self._waiting = bytes(self._waiting), bytearray()
        return content

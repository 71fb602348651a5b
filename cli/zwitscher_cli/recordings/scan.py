"""Files in, a result for every window out: in order, on several cores, in constant memory."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Generic, TypeVar

from zwitscher.errors import ZwitscherError
from zwitscher.media.recording import Recording
from zwitscher.media.start_time import recording_start
from zwitscher.media.suffixes import SOUND_SUFFIXES
from zwitscher.sound import CHUNK_SECONDS, SAMPLE_RATE, Lookback, Samples
from zwitscher_cli.recordings.files import Batch, cores, read_ahead
from zwitscher_cli.recordings.progress import Progress

Result = TypeVar("Result")

WINDOWS_AHEAD_PER_WORKER = 8


@dataclass(eq=False)
class Take:
    """One file. `seconds` and `fault` are final once its last window has come."""

    path: Path
    start: datetime | None = None
    rate: int = SAMPLE_RATE
    stated_seconds: float = 0.0
    seconds: float = 0.0
    fault: str | None = None


@dataclass(frozen=True)
class Piece:
    """A chunk of a file, and the samples just before it."""

    take: Take
    start: float
    samples: Samples
    lead: Samples

    @property
    def time(self) -> datetime | None:
        return self.take.start and self.take.start + timedelta(seconds=self.start)


@dataclass(frozen=True)
class Window(Generic[Result]):
    start: float
    end: float
    result: Result


Work = Callable[[Piece], Result]
_Pending = tuple[Take, Window[Future[Result]] | None]


class Scan(Batch):
    def __init__(self, paths: Sequence[Path], workers: int | None) -> None:
        super().__init__(paths, SOUND_SUFFIXES, "sound files")
        self._workers = workers or cores()

    def run(
        self, work: Work[Result], *, lead: int = 0, show_progress: bool, only: Collection[Path] = ()
    ) -> Iterator[tuple[Take, Iterator[Window[Result]]]]:
        """Each file with its windows. `work` gets each chunk with `lead` samples before it.

        The models release the GIL, so threads use every core and share one copy of the weights.
        """
        ahead, files = self._workers * WINDOWS_AHEAD_PER_WORKER, only or self.files
        with (
            ThreadPoolExecutor(self._workers) as pool,
            Progress(len(files), show=show_progress) as progress,
        ):
            pending = (item for path in files for item in _submit(path, pool, work, lead))
            for take, items in groupby(read_ahead(pending, ahead), key=lambda item: item[0]):
                yield take, _finished(items, progress)
                progress.finish_file()
                if take.fault:
                    self.note_fault(take.path, take.fault)


def _submit(
    path: Path, pool: ThreadPoolExecutor, work: Work[Result], lead: int
) -> Iterator[_Pending[Result]]:
    take = Take(path)
    lookback = Lookback()
    try:
        with Recording(path) as recording:
            take.start = recording_start(path, recording.comment)
            take.rate, take.stated_seconds = recording.rate, recording.seconds
            for index, samples in enumerate(recording.chunks()):
                start = index * CHUNK_SECONDS
                result = pool.submit(
                    work, Piece(take, start, samples, lookback.lead_for(samples, lead))
                )
                yield take, Window(start, start + len(samples) / SAMPLE_RATE, result)
                take.seconds = recording.seconds_read
            take.seconds = recording.seconds_read
    except (ZwitscherError, OSError, ValueError) as error:  # PyAV refuses odd forms with the last
        take.fault = str(error)
    yield take, None


def _finished(items: Iterable[_Pending[Result]], progress: Progress) -> Iterator[Window[Result]]:
    for take, window in items:
        if window:
            yield Window(window.start, window.end, window.result.result())
            progress.advance(take.path.name, window.end, take.stated_seconds)

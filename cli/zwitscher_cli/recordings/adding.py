"""`analyze --add`: field recordings become visits in the history, at their true times."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.media.recording import Recording
from zwitscher.media.start_time import recording_start
from zwitscher.messages import Candidate, Effort
from zwitscher.observations import SURE_BY_SOUND
from zwitscher.times import MILLISECOND, from_milliseconds
from zwitscher_cli.importing.account import Account
from zwitscher_cli.importing.moving_in import Move
from zwitscher_cli.importing.reading import Given
from zwitscher_cli.importing.rows import SECOND, Row, Source, Traits
from zwitscher_cli.importing.staging import clock_fault
from zwitscher_cli.recordings.analyze import FILE_START, Analysis, Request
from zwitscher_cli.recordings.scan import Piece, Scan, Take, Window
from zwitscher_cli.terminal import say

SOURCE = "recordings"
# Of sound. No more is lost if it is interrupted.
SAVED_EVERY_SECONDS = 3600


def add_files(
    paths: list[Path], request: Request, given: Given, workers: int | None, *, undo: bool
) -> None:
    settings, source = given.settings, given.source or SOURCE
    station = given.station or settings.station
    if request.lat is None and request.lon is None and station == settings.station:
        request = replace(request, lat=settings.lat, lon=settings.lon)
    place, scan = settings.at(request.lat, request.lon).location, Scan(paths, workers)
    starts = _true_starts(scan, given)
    if not starts:
        scan.raise_for_faults("added")
    analysis = Analysis(replace(request, observations=True), settings)
    found = Source(source, (), cut_from_recordings=True, range_filtered=analysis.filters)
    account, seconds = Account(), []
    efforts: list[Effort] = []

    def work(piece: Piece) -> list[Candidate]:
        start = from_milliseconds(starts[piece.take.path])
        return analysis.work(replace(piece, take=replace(piece.take, start=start)))

    def save() -> None:
        if efforts and undo:
            move.undo(efforts)
        elif efforts:
            move.write(found, efforts)
            move.fetch_clips(show_progress=False)
        efforts.clear()

    with Move(given, account) as move:
        for take, windows in scan.run(work, lead=analysis.lead, show_progress=True, only=starts):
            heard = [window for window in windows if window.result]
            move.read(_rows(analysis, take, starts[take.path], heard, station, source))
            efforts.append(_effort(station, source, starts[take.path], take.seconds))
            seconds.append(take.seconds)
            if sum(seconds[-len(efforts) :]) >= SAVED_EVERY_SECONDS:
                save()
        save()
        length = timedelta(seconds=round(sum(seconds)))
        print(f"Station {station}: {len(seconds):,} recordings, {length}")
        print(*account.of_rows("windows of confirmed visits"), sep="\n")
        if not undo:
            move.report(found)
            print(move.clips.summary())
            if place and station != settings.station:
                move.locate(station, place)
    if not analysis.filters:
        say("No range filter applied. --lat and --lon rule out species that do not live there.")
    scan.raise_for_faults("added")


def _true_starts(scan: Scan, given: Given) -> dict[Path, int]:
    """Before any analysis, so that a question comes at once, and not after hours."""
    starts = {}
    for path in scan.files:
        try:
            with Recording(path) as recording:
                start = recording_start(path, recording.comment)
            if start is None:
                raise ZwitscherError(
                    "its time is unknown. Name it after its start, as in _20250504_051200.wav"
                )
            if fault := clock_fault(began := given.clock.of_recording(start)):
                raise ZwitscherError(fault)
            starts[path] = began
        except (ZwitscherError, OSError, ValueError) as error:
            scan.note_fault(path, f"not added. {error}")
    return starts


def _effort(station: str, source: str, began: int, seconds: float) -> Effort:
    start = from_milliseconds(began)
    end = start + timedelta(seconds=seconds)
    return Effort(station=station, source=source, modality="heard", time=start, end=end)


def _rows(
    analysis: Analysis,
    take: Take,
    began: int,
    heard: list[Window[list[Candidate]]],
    station: str,
    source: str,
) -> Iterator[Row]:
    """The windows of the visits that the station would have confirmed."""
    confirmed = defaultdict(list)
    for visit in analysis.visits(heard):
        if visit.confirmed:
            confirmed[visit.scientific_name].append(visit)
    description, file = analysis.classifier.description, str(take.path)
    for window in heard:
        start = round(max(window.start - description.lead_seconds, 0) * SECOND)
        end = round(window.end * SECOND)
        for bird in window.result:
            for visit in confirmed[bird.scientific_name]:
                if visit.start < FILE_START + (start + end) // 2 * MILLISECOND < visit.end:
                    traits = Traits(
                        *(station, bird.scientific_name, bird.common_name, bird.label, source),
                        *(description.name, "heard", visit.grounds, bird.notes),
                        bird.threshold or SURE_BY_SOUND,
                    )
                    place, scores = f"{take.path.name} at {window.start:g} s", bird.score or 0.0
                    span = began + start, began + end
                    yield Row(*span, traits, bird.confidence, scores, place, file, start)

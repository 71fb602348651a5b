"""`zwitscher identify`: the station's own detector, tracker and classifier, on photos and clips."""

import csv
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from zwitscher.boxes import Box
from zwitscher.cells import text_cell
from zwitscher.errors import ZwitscherError
from zwitscher.media.photo import read_photo
from zwitscher.media.suffixes import CLIP_SUFFIXES, PHOTO_SUFFIXES
from zwitscher.models.catalogue import find_birdnet
from zwitscher.pictures import Picture
from zwitscher.rules import always_allowed
from zwitscher.settings import Settings
from zwitscher.species import UNIDENTIFIED
from zwitscher.times import ALL_YEAR
from zwitscher_audio_classifier.loading import local_range
from zwitscher_capture_video.clips import clip_frames
from zwitscher_cli.recordings.files import Batch, cores, read_ahead
from zwitscher_cli.recordings.output import open_output, path_cell, seconds_cell
from zwitscher_cli.recordings.place import Place
from zwitscher_cli.recordings.progress import Progress
from zwitscher_cli.recordings.species_list import read_species_list
from zwitscher_cli.terminal import prepare_aloud, say
from zwitscher_fusion.naming import is_clear
from zwitscher_vision.candidates import Site
from zwitscher_vision.detector import Detector
from zwitscher_vision.eyes import Eyes
from zwitscher_vision.loading import load_classifier, load_detector
from zwitscher_vision.offline import Bird, birds_in_clip, birds_in_photo
from zwitscher_vision.yolo_preparation import YOLO

HEADER = (
    *("Scientific name", "Common name", "Confidence", "File", "Named"),
    *("Runner-up", "Runner-up confidence", "Start (s)", "End (s)"),
    *("Left", "Top", "Right", "Bottom"),
)


@dataclass
class Outcome:
    birds: list[Bird] = field(default_factory=list)
    fault: str | None = None


def identify_files(
    paths: list[Path],
    place: Place,
    species_list: Path | None,
    settings: Settings,
    output: Path | None,
    workers: int | None,
) -> None:
    batch = Batch(paths, PHOTO_SUFFIXES | CLIP_SUFFIXES, "photos or clips")
    names = find_birdnet(settings).common_names(settings.language)
    eyes = open_eyes(settings, place, species_list, names)
    workers = workers or cores()
    rows = without_birds = 0
    with (
        open_output(output, [*batch.files, species_list]) as stream,
        ThreadPoolExecutor(workers) as pool,
        Progress(len(batch.files), show=not stream.isatty()) as progress,
    ):
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(HEADER)
        work = ((path, pool.submit(_examine, eyes, path)) for path in batch.files)
        for path, result in read_ahead(work, 2 * workers):
            progress.advance(path.name, 0, 0)
            outcome = result.result()
            table.writerows(_row(path, bird, names) for bird in outcome.birds)
            progress.finish_file()
            rows += len(outcome.birds)
            without_birds += not (outcome.birds or outcome.fault)
            if outcome.fault:
                batch.note_fault(path, outcome.fault)
    if output:
        say(f"Wrote {rows} rows to {output}.")
    if without_birds:
        say(f"No bird was found in {without_birds} of {len(batch.files)} files.")
    batch.raise_for_faults()


def open_eyes(
    settings: Settings, place: Place, species_list: Path | None, translations: dict[str, str]
) -> Eyes:
    detector = _detector(settings)
    eyes = Eyes(detector, None)
    if not eyes.one_stage:  # or the classifier would only look for people, and nothing is stored
        eyes = Eyes(detector, load_classifier(settings, prepare_aloud))
    if eyes.blind:
        raise ZwitscherError("There is neither a detector nor a picture model to look with.")
    local = local_range(settings.at(place.lat, place.lon), prepare_aloud)
    table = local and local.table.allowing(always_allowed(settings.species))
    listed = species_list and read_species_list(species_list, eyes.species, translations)

    def permitted(species: str) -> bool:
        in_range = not table or table.expects(species, place.week or ALL_YEAR)
        return in_range and (not listed or species in listed)

    return Eyes(eyes.detector, eyes.classifier, Site(permitted, settings.species))


def _detector(settings: Settings) -> Detector | None:
    """As on the station, the default one may be missing. One that was asked for may not."""
    try:
        return load_detector(settings, prepare_aloud)
    except ZwitscherError as error:
        if settings.detector != YOLO:
            raise
        say(f"{error}\nWithout it, a photo is taken as a whole, and in a clip whatever moves.")
        return None


def _examine(eyes: Eyes, path: Path) -> Outcome:
    outcome = Outcome()

    def frames() -> Iterator[tuple[Picture, Sequence[Box], float]]:
        """A fault ends them quietly, so that the birds before it still count."""
        try:
            for moment in clip_frames(path):
                yield moment.picture, moment.regions, moment.seconds
        except ZwitscherError as error:
            outcome.fault = str(error)

    try:
        is_clip = path.suffix.lower() in CLIP_SUFFIXES
        outcome.birds = (
            birds_in_clip(eyes, frames()) if is_clip else birds_in_photo(eyes, read_photo(path))
        )
    except ZwitscherError as error:
        outcome.fault = str(error)
    return outcome


def _row(path: Path, bird: Bird, names: dict[str, str]) -> list[object]:
    guesses = [
        (each.scientific_name, each.common_name, each.confidence) for each in bird.candidates
    ]
    scientific, common, confidence = guesses[0] if guesses else (*UNIDENTIFIED, bird.chance)
    runner_up = [text_cell(guesses[1][0]), f"{guesses[1][2]:.4f}"] if guesses[1:] else ["", ""]
    return [
        *(text_cell(scientific), text_cell(names.get(scientific, common))),
        *(
            f"{confidence:.4f}",
            path_cell(path),
            int(bool(guesses) and is_clear(bird.candidates[0])),
        ),
        *runner_up,
        *(map(seconds_cell, bird.span) if bird.span else ["", ""]),
        *(bird.box.rounded() if bird.box else [""] * 4),
    ]

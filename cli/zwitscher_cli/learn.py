"""`zwitscher learn`: a head for a site, from the station's reviews or from annotated recordings."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.learning.fitting import Example
from zwitscher.learning.from_reviews import learn_from_reviews
from zwitscher.learning.head import Head
from zwitscher.learning.shelf import SUBJECTS, Shelf
from zwitscher.learning.trial import LEAST_GROUPS, Marks, Outcome, try_head
from zwitscher.messages import Embedding
from zwitscher.settings import Settings
from zwitscher.sound import CHUNK_SECONDS, CLIP_MARGIN_SAMPLES
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.decision.listener import Listener
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_audio_classifier.loading import describe_sound_model
from zwitscher_cli.annotations import AnnotatedFile, Call, read_annotations
from zwitscher_cli.recordings.analyze import common_names
from zwitscher_cli.recordings.scan import Piece, Scan, Window
from zwitscher_cli.terminal import prepare_aloud
from zwitscher_gate.judge import Judge

DEFAULT_OUTPUT = Path("site-model.npz")
# A window holds a call if it holds this many seconds of it, or half of it.
ENOUGH_OF_A_CALL = 0.1
# With few files, each stretch of this many seconds is an occasion of its own.
STRETCH_SECONDS = 60


def learn_at_station(settings: Settings, output: Path | None) -> None:
    _check_station(settings)
    _check_output(output)
    for sense, subject in SUBJECTS.items():
        _report(f"{subject.capitalize()}: ", learn_from_reviews(settings, sense))
    if output:
        if not (heads := Shelf(settings.data, "heard").files()):
            raise ZwitscherError(f"The station has no head for sounds, so {output} is not written.")
        shutil.copyfile(heads[-1], output)
        print(f"Wrote the station's head for sounds to {output}.")


def undo_at_station(settings: Settings) -> None:
    """That of whichever sense changed last."""
    _check_station(settings)
    shelves = [shelf for sense in SUBJECTS if (shelf := Shelf(settings.data, sense)).files()]
    if not shelves:
        raise ZwitscherError("The station has no head to undo.")
    shelf = max(shelves, key=lambda each: each.files()[-1].stat().st_mtime)
    shelf.undo()
    successor = "The one before it is in use again" if shelf.files() else "The model works alone"
    print(f"Undid the latest head for {SUBJECTS[shelf.sense]}. {successor}.")


def learn_from_archive(
    annotations: Sequence[Path],
    audio: Path | None,
    settings: Settings,
    output: Path | None,
    workers: int | None,
) -> None:
    _check_output(output := output or DEFAULT_OUTPUT)
    files = {
        each.path: each for each in read_annotations(annotations, audio, common_names(settings))
    }
    description = describe_sound_model(settings, prepare_aloud)
    if description.embedding is None:
        raise ZwitscherError(f"{description.name} gives no embedding, so no head can be fitted.")
    listener, judge = Listener(Classifier(description)), Judge(settings)
    site = Site(settings.species)

    def embed(piece: Piece) -> Embedding | None:
        return listener.embed(piece.samples, piece.lead, site, judge(piece.samples).score)

    scan = Scan(list(files), workers)
    examples: list[Example] = []
    stretch = STRETCH_SECONDS if len(files) < 2 * LEAST_GROUPS else float("inf")
    lead = max(listener.classifier.lead, CLIP_MARGIN_SAMPLES)
    for take, windows in scan.run(embed, lead=lead, show_progress=True):
        examples += examples_in(files[take.path], windows, stretch)
    head, outcome = try_head(description.name, examples, archive=True)
    _report("", outcome)
    if head is None:
        raise ZwitscherError(f"{output} is not written.")
    head.save(output)
    print(f"Wrote a head for {len(head.taught)} species. Use it with `--site-model {output}`.")
    scan.raise_for_faults()


def examples_in(
    file: AnnotatedFile, windows: Iterable[Window[Embedding | None]], stretch: float
) -> Iterator[Example]:
    coming = sorted(file.calls, key=lambda call: -call.start)
    begun: list[Call] = []
    for window in windows:
        start = window.end - CHUNK_SECONDS  # the second looks fill a short last window from before
        while coming and coming[-1].start < window.end:
            begun.append(coming.pop())
        begun = [call for call in begun if call.end >= start]
        if window.result:
            callers = {call.species for call in begun if _holds(start, window.end, call)}
            yield Example(
                key=f"{window.start:g}",  # a shared head names no file
                group=f"{file.path} {window.start // stretch}",
                embedding=window.result,
                verdicts=dict.fromkeys(filter(None, callers), True),
                complete=file.complete and None not in callers,
            )


def _holds(start: float, end: float, call: Call) -> bool:
    inside = min(end, call.end) - max(start, call.start)
    return inside >= min(ENOUGH_OF_A_CALL, (call.end - call.start) / 2)


def _report(prefix: str, outcome: Outcome) -> None:
    print(f"{prefix}{outcome.reason}")
    if outcome.before and outcome.after:
        print(f"  Before: {_marks(outcome.before)}\n  After:  {_marks(outcome.after)}")


def _marks(marks: Marks) -> str:
    return f"{marks.found} of {marks.present} birds found, and {marks.false} false"


def _check_station(settings: Settings) -> None:
    if not settings.database.exists():
        raise ZwitscherError(
            f"No station has run on {settings.data}. Name its folder with --data, "
            "or give --annotations and --audio."
        )


def _check_output(output: Path | None) -> None:
    """Before the long work. Only an earlier head may be overwritten."""
    if output and not output.parent.is_dir():
        raise ZwitscherError(f"There is no folder {output.parent} to write {output.name} to.")
    if output and output.exists() and output.stat().st_size:
        try:
            Head.load(output)
        except ZwitscherError as error:
            raise ZwitscherError(f"{error} Choose another --output.") from None

"""`zwitscher analyze`: the station's own gate, classifier and fusion rules, over files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.learning.head import Head
from zwitscher.messages import Candidate
from zwitscher.models.catalogue import GARDEN, BirdnetFiles, find_birdnet
from zwitscher.models.description import SoundModelDescription
from zwitscher.rules import NO_RULE, Rules, SpeciesRule
from zwitscher.settings import Settings
from zwitscher.sound import CLIP_MARGIN_SAMPLES, NO_SAMPLES
from zwitscher.times import ALL_YEAR, EPOCH, week_of
from zwitscher_audio_classifier.classifier import LEAST_CONFIDENCE, Classifier
from zwitscher_audio_classifier.decision.listener import Listener, Moment
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_audio_classifier.loading import describe_garden, describe_sound_model, local_range
from zwitscher_audio_classifier.occurrence import Occurrence
from zwitscher_cli.recordings.output import open_output
from zwitscher_cli.recordings.place import Place
from zwitscher_cli.recordings.scan import Piece, Scan, Window
from zwitscher_cli.recordings.species_list import read_species_list
from zwitscher_cli.recordings.tables import TABLES, Circumstances, Detection
from zwitscher_cli.terminal import prepare_aloud, say
from zwitscher_fusion.visits import Visit, visits_in
from zwitscher_gate.judge import Judge

Windows = Iterable[Window[list[Candidate]]]

# Fusion's rules work on times. Any start will do that leaves room for a model's lead before it.
FILE_START = EPOCH + timedelta(days=1)


@dataclass(frozen=True)
class Request(Place):
    species_list: Path | None = None
    min_confidence: float = LEAST_CONFIDENCE
    gate: bool = False
    observations: bool = False
    site_model: Path | None = None


class Analysis:
    """Rows hold the model's own scores, unless observations or a site model ask for chances."""

    def __init__(self, request: Request, settings: Settings) -> None:
        by_name = "sound_model" in settings.model_fields_set
        settings = settings.at(request.lat, request.lon)
        self._request = request
        head = Head.load(request.site_model) if request.site_model else None
        description, standing_in = choose_model(settings, by_name=by_name)
        if head and head.about.model != description.name:
            raise ZwitscherError(
                f"{request.site_model} was learnt with {head.about.model}, "
                f"and does not fit {description.name}."
            )
        self.classifier = Classifier(description)
        if head and not _fits(head, self.classifier):
            raise ZwitscherError(
                f"{request.site_model} was learnt with another version of {description.name}, "
                "and does not fit this one. `zwitscher learn` makes a new one."
            )
        self._listener = Listener(self.classifier) if request.observations or head else None
        self.lead = max(self.classifier.lead, CLIP_MARGIN_SAMPLES if self._listener else 0)
        self._judge = Judge(settings) if request.gate or self._listener else None
        self.names = common_names(settings)
        self._listed, rules = None, settings.species
        if request.species_list:
            species = [*self.classifier.species, *(head.species if head else ())]
            self._listed = read_species_list(request.species_list, species, self.names)
            if settings.location is None:  # then the list says what lives there
                rules = _allowing(self._listed, rules)
        self._site = Site(rules, _occurrence(settings, standing_in=standing_in), head)
        self.filters = self._site.occurrence is not None

    def work(self, piece: Piece) -> list[Candidate]:
        """Runs on the workers' threads."""
        request, verdict = self._request, self._judge(piece.samples) if self._judge else None
        if verdict and not verdict.bird and (request.gate or request.observations):
            return []
        if self._listener and verdict:
            # The station knows its date. BirdNET-Analyzer takes the whole year unless told a week.
            week = request.week or (week_of(piece.time) if piece.time else ALL_YEAR)
            moment = Moment(week, piece.time, verdict.score)
            birds = self._listener.hear(piece.samples, piece.lead, self._site, moment).birds
        else:
            birds = self.classifier.birds(piece.samples, piece.lead, request.min_confidence)
            if local := self._site.occurrence:
                table, week = local.plain_table, request.week or ALL_YEAR
                birds = [bird for bird in birds if table.expects(bird.scientific_name, week)]
        listed = self._listed
        return [bird for bird in birds if listed is None or bird.scientific_name in listed]

    def detections(self, windows: Windows) -> Iterator[Detection]:
        rows = self._confirmed if self._request.observations else self._rows
        for found in rows(windows):
            if found.confidence >= self._request.min_confidence:
                name = self.names.get(found.scientific_name, found.common_name)
                yield replace(found, start=max(found.start, 0.0), common_name=name)

    def visits(self, windows: Windows) -> list[Visit]:
        """Doubtful ones too. Their times count from `FILE_START`."""
        return visits_in(
            self.classifier.event(
                "analyze",
                "file",
                FILE_START + timedelta(seconds=window.start),
                FILE_START + timedelta(seconds=window.end),
                window.result,
                range_filtered=self.filters,
            )
            for window in windows
            if window.result
        )

    def _rows(self, windows: Windows) -> Iterator[Detection]:
        for window in windows:
            start = window.start - self.classifier.description.lead_seconds
            for bird in window.result:
                if "out_of_range" not in bird.notes:
                    names = bird.scientific_name, bird.common_name
                    yield Detection(start, window.end, *names, bird.confidence)

    def _confirmed(self, windows: Windows) -> Iterator[Detection]:
        for visit in self.visits(windows):
            if visit.confirmed:
                start, end = ((t - FILE_START).total_seconds() for t in (visit.start, visit.end))
                names = visit.scientific_name, visit.common_name
                yield Detection(start, end, *names, visit.confidence)


def _fits(head: Head, classifier: Classifier) -> bool:
    vector = classifier.outputs(NO_SAMPLES).embedding
    return vector is not None and len(vector) == len(head.centre)


def _allowing(names: Iterable[str], rules: Rules) -> dict[str, SpeciesRule]:
    """The owner's `never`, new name and threshold still hold."""
    allowed = dict(rules)
    for name in names:
        if not ((rule := rules.get(name, NO_RULE)).allow or rule.rename):
            allowed[name] = rule.model_copy(update={"allow": "always"})
    return allowed


def choose_model(settings: Settings, *, by_name: bool) -> tuple[SoundModelDescription, bool]:
    """And whether it is standing in. It never does for a model that was asked for by name."""
    try:
        return describe_sound_model(settings, prepare_aloud), False
    except ZwitscherError as error:
        if by_name:
            raise
        say(str(error))
        say(f"The small {GARDEN} model is standing in. It knows only common European birds.")
        return describe_garden(settings), True


def _occurrence(settings: Settings, *, standing_in: bool) -> Occurrence | None:
    if settings.location is None:
        return None
    if not standing_in:  # or the download has only just failed
        try:
            return local_range(settings, prepare_aloud)
        except ZwitscherError as error:
            say(str(error))
    say("Without BirdNET's range model, no range filter applies: --lat and --lon rule out nothing.")
    return None


def common_names(settings: Settings) -> dict[str, str]:
    try:
        birdnet = find_birdnet(settings)
    except ZwitscherError:  # its archive is damaged, and another model is in use
        birdnet = BirdnetFiles()
    try:
        return birdnet.common_names(settings.language)
    except ZwitscherError:
        if birdnet.usable:
            raise
        say(f"The names in {settings.language!r} come with BirdNET, so these are in English.")
        return {}


def analyze_files(
    paths: list[Path],
    request: Request,
    settings: Settings,
    table_format: str,
    output: Path | None,
    *,
    times: bool,
    workers: int | None,
) -> None:
    scan = Scan(paths, workers)
    analysis = Analysis(request, settings)
    given = Circumstances(
        analysis.classifier.description.name, request.lat, request.lon, request.week, times
    )
    with open_output(output, [*scan.files, request.species_list, request.site_model]) as stream:
        table = TABLES[table_format](stream, given)
        results = scan.run(analysis.work, lead=analysis.lead, show_progress=not stream.isatty())
        for take, windows in results:
            table.write(take, analysis.detections(windows))
    if output:
        say(f"Wrote {table.rows} rows to {output}.")
    scan.raise_for_faults()

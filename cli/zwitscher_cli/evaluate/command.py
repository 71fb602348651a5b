"""The command and its options. It imports its work only when it runs."""

from pathlib import Path
from typing import Annotated

from typer import Option

from zwitscher_cli.options import (
    ANNOTATIONS,
    AnnotatedAudio,
    Language,
    Lat,
    Lon,
    SiteModel,
    SoundModel,
    SpeciesList,
    Week,
    Workers,
    require,
    settings_with,
)


def evaluate(
    annotations: Annotated[list[Path], ANNOTATIONS],
    audio: AnnotatedAudio = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Write tables and plots here.")
    ] = None,
    lat: Lat = None,
    lon: Lon = None,
    week: Week = None,
    species_list: SpeciesList = None,
    model: SoundModel = None,
    site_model: SiteModel = None,
    stretch: Annotated[
        int, Option(min=30, metavar="SECONDS", help="A species counts once in each of these.")
    ] = 60,
    language: Language = None,
    workers: Workers = None,
) -> None:
    """Score the station on annotated recordings, beside its peers."""
    if output:
        require("matplotlib", "plots", "evaluate")
    from zwitscher_cli.evaluate.trial import evaluate_files
    from zwitscher_cli.recordings.analyze import Request

    request = Request(lat, lon, week, species_list, observations=True, site_model=site_model)
    settings = settings_with(sound_model=model, language=language)
    evaluate_files(annotations, audio, request, settings, output, stretch, workers)

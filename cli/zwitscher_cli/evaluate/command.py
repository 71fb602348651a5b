"""The command and its options. It imports its work only when it runs."""

from pathlib import Path
from typing import Annotated

from typer import Option

from zwitscher_cli.options import (
    Language,
    Lat,
    Lon,
    SpeciesList,
    Week,
    Workers,
    require,
    settings_with,
)


def evaluate(
    annotations: Annotated[
        list[Path],
        Option(metavar="PATH", help="A CSV, Raven or Audacity file, or a folder; may be repeated."),
    ],
    audio: Annotated[
        Path | None, Option(metavar="DIR", help="The recordings. [default: with the annotations]")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Write tables and plots here.")
    ] = None,
    lat: Lat = None,
    lon: Lon = None,
    week: Week = None,
    species_list: SpeciesList = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="birdnet, garden, or a model's description file.")
    ] = None,
    site_model: Annotated[
        Path | None, Option(metavar="FILE", help="What `zwitscher learn` wrote.")
    ] = None,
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

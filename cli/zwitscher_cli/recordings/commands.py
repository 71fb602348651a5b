"""The commands that work on recordings and photos."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zwitscher.errors import ZwitscherError
from zwitscher_cli.importing.command import SourceName, StationName, Timezone, Undo
from zwitscher_cli.options import (
    ANNOTATIONS,
    AnnotatedAudio,
    Data,
    Format,
    Language,
    Lat,
    Lon,
    Output,
    Paths,
    SiteModel,
    SoundModel,
    SpeciesList,
    Week,
    Workers,
    settings_with,
)


def analyze(
    paths: Paths,
    format: Annotated[Format, Option(case_sensitive=False)] = Format.CSV,
    output: Output = None,
    lat: Lat = None,
    lon: Lon = None,
    week: Week = None,
    species_list: SpeciesList = None,
    min_confidence: Annotated[float, Option(min=0, max=1)] = 0.25,
    model: SoundModel = None,
    site_model: SiteModel = None,
    gate: Annotated[bool, Option("--gate", help="Skip windows without a bird: faster.")] = False,
    observations: Annotated[
        bool, Option("--observations", help="The visits that the station would confirm.")
    ] = False,
    times: Annotated[
        bool, Option("--times", help="Add a column with the date and time of each row.")
    ] = False,
    language: Language = None,
    workers: Workers = None,
    add: Annotated[bool, Option("--add", help="Add the visits to the station's history.")] = False,
    timezone: Timezone = None,
    station: StationName = None,
    source: SourceName = None,
    undo: Undo = False,
    data: Data = None,
) -> None:
    """Name the birds in recordings."""
    from zwitscher_cli.recordings.analyze import Request, analyze_files

    request = Request(lat, lon, week, species_list, min_confidence, gate, observations, site_model)
    settings = settings_with(sound_model=model, language=language, data=data)
    if add and (output or times or format != Format.CSV):
        raise ZwitscherError("--add writes no table, so it takes no --output, --format or --times.")
    if add:
        from zwitscher_cli.importing.reading import Given
        from zwitscher_cli.recordings.adding import add_files

        given = Given(settings, timezone, station, source, min_confidence=min_confidence)
        add_files(paths, request, given, workers, undo=undo)
    elif timezone or station or source or undo:
        raise ZwitscherError("--timezone, --station, --source and --undo go with --add.")
    else:
        analyze_files(paths, request, settings, format.value, output, times=times, workers=workers)


def learn(
    annotations: Annotated[list[Path] | None, ANNOTATIONS] = None,
    audio: AnnotatedAudio = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="For `analyze --site-model`.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Take the station's latest head back.")] = False,
    model: SoundModel = None,
    language: Language = None,
    data: Data = None,
    workers: Workers = None,
) -> None:
    """Learn a site from the station's reviews, or from annotated recordings."""
    from zwitscher_cli.learn import learn_at_station, learn_from_archive, undo_at_station

    settings = settings_with(sound_model=model, language=language, data=data)
    if undo and (annotations or audio or output):
        raise ZwitscherError("--undo is about the station's own heads, and takes no files.")
    if annotations:
        learn_from_archive(annotations, audio, settings, output, workers)
    elif audio:
        raise ZwitscherError("--audio needs --annotations, which say what is in the recordings.")
    elif undo:
        undo_at_station(settings)
    else:
        learn_at_station(settings, output)


def gate(paths: Paths, output: Output = None, workers: Workers = None) -> None:
    """Say which windows of recordings hold a bird."""
    from zwitscher_cli.recordings.gate import gate_files

    gate_files(paths, settings_with(), output, workers)


def identify(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Photos and clips, or folders of them.")
    ],
    output: Output = None,
    lat: Lat = None,
    lon: Lon = None,
    week: Week = None,
    species_list: SpeciesList = None,
    detector: Annotated[
        str | None, Option(metavar="FILE", help="yolo, none, or a YOLO as an .onnx file.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="siglip, mobilenet, or a model's description file.")
    ] = None,
    language: Language = None,
    workers: Workers = None,
) -> None:
    """Name the birds in photos and clips."""
    from zwitscher_cli.recordings.identify import identify_files
    from zwitscher_cli.recordings.place import Place

    settings = settings_with(detector=detector, picture_model=model, language=language)
    identify_files(paths, Place(lat, lon, week), species_list, settings, output, workers)

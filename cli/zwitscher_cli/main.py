"""The commands and their options. Each imports its work only when it runs, to start quickly."""

import atexit
import gc
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from zwitscher import MOST_PIXELS, __version__
from zwitscher.errors import ZwitscherError
from zwitscher_cli import backup, tokens, train
from zwitscher_cli.evaluate.command import evaluate
from zwitscher_cli.export.command import export
from zwitscher_cli.importing.command import SourceName, StationName, Timezone, Undo, import_history
from zwitscher_cli.options import (
    ANNOTATIONS,
    AnnotatedAudio,
    Audio,
    Broker,
    Data,
    Format,
    Host,
    Language,
    Lat,
    Lon,
    MqttPort,
    Output,
    Paths,
    Port,
    SiteModel,
    SoundModel,
    SpeciesList,
    Video,
    Week,
    Workers,
    settings_with,
)
from zwitscher_cli.syllables.command import syllables

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
models_app = typer.Typer(rich_markup_mode=None)
app.add_typer(models_app, name="models")
app.add_typer(tokens.app, name="token")
app.add_typer(train.app, name="train", help="Train a model. Needs the `lab` extra.")


@app.callback(invoke_without_command=True)
def zwitscher(version: Annotated[bool, Option("--version", help="Show it.")] = False) -> None:
    """A bird monitoring station: it listens, watches, and keeps one record of each visit."""
    if version:
        print(__version__)
        raise typer.Exit


@app.command()
def up(
    audio: Audio = None,
    video: Video = None,
    lat: Lat = None,
    lon: Lon = None,
    language: Language = None,
    data: Data = None,
    host: Host = None,
    port: Port = None,
    mqtt_port: MqttPort = None,
    broker: Broker = None,
) -> None:
    """Run the station until Ctrl-C."""
    from zwitscher_cli.station.up import run_station

    place = {"lat": lat, "lon": lon, "language": language}
    network = {"host": host, "port": port, "mqtt_port": mqtt_port, "broker": broker}
    run_station(
        settings_with(audio=audio or None, video=video or None, data=data, **place, **network)
    )


@app.command()
def demo(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="To play.")] = None,
    lat: Lat = None,
    lon: Lon = None,
    language: Language = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Keep its records here. [default: keep none]")
    ] = None,
    host: Host = None,
    port: Port = None,
    mqtt_port: MqttPort = None,
) -> None:
    """Try it without hardware.

    Plays recordings and clips, or a synthetic garden morning, through a station of its own.
    """
    from zwitscher_cli.station.demo import run_demo

    settings = settings_with(language=language, host=host, port=port)
    run_demo(settings, files or [], data, lat=lat, lon=lon, mqtt_port=mqtt_port)


@app.command()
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


@app.command()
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


app.command()(evaluate)
app.command()(export)
app.command("import")(import_history)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(syllables)


@app.command()
def gate(paths: Paths, output: Output = None, workers: Workers = None) -> None:
    """Say which windows of recordings hold a bird."""
    from zwitscher_cli.recordings.gate import gate_files

    gate_files(paths, settings_with(), output, workers)


@app.command()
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


@app.command()
def doctor(
    audio: Audio = None,
    video: Video = None,
    data: Data = None,
    port: Port = None,
    mqtt_port: MqttPort = None,
    broker: Broker = None,
) -> None:
    """Say what is wrong and what to do."""
    from zwitscher_cli.doctor import examine

    network = {"port": port, "mqtt_port": mqtt_port, "broker": broker}
    examine(settings_with(audio=audio or None, video=video or None, data=data, **network))


@app.command()
def password(
    reset: Annotated[bool, Option("--reset", help="Make a new one first.")] = False,
    mqtt: Annotated[bool, Option("--mqtt", help="That of the read-only MQTT login.")] = False,
    data: Data = None,
) -> None:
    """Show the station's password."""
    from zwitscher.credentials import load_credentials, reset_password
    from zwitscher.tokens import Tokens

    settings = tokens.existing_station(data)
    if reset and mqtt:
        raise ZwitscherError(
            "To change the MQTT password, set ZWITSCHER_MQTT_PASSWORD and restart."
        )
    if reset:
        reset_password(settings)
    credentials = load_credentials(settings)
    print(credentials.mqtt_password if mqtt else credentials.password)
    if reset and Tokens(settings.data).listed():
        typer.echo("Read-only tokens still work. `zwitscher token` lists them.", err=True)


@models_app.callback(invoke_without_command=True)
def models(context: typer.Context, data: Data = None) -> None:
    """List and fetch models, with their licences."""
    if context.invoked_subcommand is None:
        models_list(data)


@models_app.command("list")
def models_list(data: Data = None) -> None:
    """List the models, whether they are ready, and their licences."""
    from zwitscher_cli.models import list_models

    list_models(settings_with(data=data))


@models_app.command("fetch")
def models_fetch(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="[default: those that the settings ask for]"),
    ] = None,
    data: Data = None,
) -> None:
    """Download and convert models now, not at their first use."""
    from zwitscher_cli.models import fetch_models

    fetch_models(names or [], settings_with(data=data))


@app.command(hidden=True)
def setup() -> None:
    """Make the secrets, Mosquitto's logins and the database. Compose runs this first."""
    from zwitscher_cli.station.containers import set_up

    set_up(settings_with())


@app.command(hidden=True)
def service(name: str, heartbeat: Path | None = None) -> None:
    """Run one service, as its container does."""
    from zwitscher_cli.station.services import run_service

    run_service(name, settings_with(), heartbeat)


def main() -> None:
    # Each process and worker does one thread's arithmetic; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MOST_PIXELS))
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # a bad file is named once, in our words
    # Imports make many objects and next to no garbage. Searching them takes an eighth of a start.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="zwitscher")
    except (ZwitscherError, OSError) as error:
        sys.exit(f"Error: {error}")

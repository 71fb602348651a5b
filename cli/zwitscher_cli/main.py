"""The `zwitscher` command. To start quickly, each part imports its work only when it runs."""

import atexit
import gc
import logging
import os
import sys
from typing import Annotated

import typer
from typer import Argument, Option

from zwitscher import MOST_PIXELS, __version__
from zwitscher.errors import ZwitscherError
from zwitscher_cli import backup, tokens, train
from zwitscher_cli.evaluate.command import evaluate
from zwitscher_cli.export.command import export
from zwitscher_cli.importing.command import import_history
from zwitscher_cli.options import (
    Data,
    settings_with,
)
from zwitscher_cli.recordings import commands as recordings
from zwitscher_cli.station import commands as station
from zwitscher_cli.syllables.command import syllables

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
models_app = typer.Typer(rich_markup_mode=None)
for command in (
    *(station.up, station.demo, station.doctor, station.password, backup.backup, backup.restore),
    *(recordings.analyze, recordings.gate, recordings.identify, recordings.learn),
    *(evaluate, syllables, export),
):
    app.command()(command)
app.command("import")(import_history)
app.command(hidden=True)(station.setup)
app.command(hidden=True)(station.service)
app.add_typer(models_app, name="models")
app.add_typer(tokens.app, name="token")
app.add_typer(train.app, name="train", help="Train a model. Needs the `lab` extra.")


@app.callback(invoke_without_command=True)
def zwitscher(version: Annotated[bool, Option("--version", help="Show it.")] = False) -> None:
    """A bird monitoring station: it listens, watches, and keeps one record of each visit."""
    if version:
        print(__version__)
        raise typer.Exit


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

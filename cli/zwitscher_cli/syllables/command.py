"""The command and its options. It imports its work only when it runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zwitscher.errors import ZwitscherError
from zwitscher_cli.options import Data, require, settings_with


class Method(StrEnum):
    LIGHT = "light"
    VAE = "vae"


def syllables(
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="DIR", help="Use it again to add to its repertoire."),
    ],
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="PATH", help="Sound files, or folders of them. None: only apply names."),
    ] = None,
    name: Annotated[
        list[str] | None, Option(metavar="TYPE=NAME", help="Name a type, as A=trill; repeatable.")
    ] = None,
    method: Annotated[
        Method, Option(case_sensitive=False, help="vae needs the `lab` extra.")
    ] = Method.LIGHT,
    species: Annotated[
        str | None,
        Option(metavar="NAME", help="In place of PATH: the station's clips of this species."),
    ] = None,
    data: Data = None,
) -> None:
    """Cut song into syllables, and sort them into types."""
    from zwitscher_cli.syllables.station_clips import StationClips
    from zwitscher_cli.syllables.study import study

    if species is not None and paths:
        raise ZwitscherError("Give either recordings or --species, and not both.")
    if data and species is None:
        raise ZwitscherError("--data needs --species, which says whose clips to take.")
    clips = None if species is None else StationClips(settings_with(data=data), species)
    sorter = None
    if method is Method.VAE:
        require("torch", command="syllables --method vae")
        from zwitscher_lab.syllables.deep_clustering import sort_deeply

        sorter = sort_deeply
    study(paths or [], output, name or [], sorter, clips)

"""The command and its options. It imports its work only when it runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zwitscher_cli.options import require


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
) -> None:
    """Cut song into syllables, and sort them into types."""
    from zwitscher_cli.syllables.study import study

    sorter = None
    if method is Method.VAE:
        require("torch", command="syllables --method vae")
        from zwitscher_lab.syllables.deep_clustering import sort_deeply

        sorter = sort_deeply
    study(paths or [], output, name or [], sorter)

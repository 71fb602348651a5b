"""The options of `import`, and those that `analyze --add` shares with it."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zwitscher_cli.options import Data, Language, settings_with


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


Timezone = Annotated[
    str | None,
    Option(metavar="ZONE", help="Of times that have none, such as Europe/Berlin or UTC+1."),
]
StationName = Annotated[
    str | None, Option(metavar="NAME", help="The place that they belong to. [default: this one]")
]
SourceName = Annotated[str | None, Option(metavar="NAME", help="The microphone or recorder.")]
Undo = Annotated[bool, Option("--undo", help="Take back what the same command added.")]


def import_history(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="birds.db, BirdDB.txt, birdnet.db, a table of BirdNET-Analyzer's or a folder of "
            "them, or an export of Zwitscher's.",
        ),
    ],
    timezone: Timezone = None,
    clips: Annotated[
        Path | None, Option(metavar="DIR", help="Its clips, or the tables' recordings.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count, and change nothing.")] = False,
    undo: Undo = False,
    skipped: Annotated[
        Path | None, Option(metavar="FILE", help="List every row that is left out, as CSV.")
    ] = None,
    min_confidence: Annotated[
        float | None,
        Option(min=0, max=1, help="Of a visit. [default: 0.7 for the Analyzer's tables, else 0]"),
    ] = None,
    station: StationName = None,
    source: SourceName = None,
    date_order: Annotated[
        DateOrder | None, Option(case_sensitive=False, help="For dates such as 04/05/2025.")
    ] = None,
    language: Language = None,
    data: Data = None,
) -> None:
    """Bring in the history of BirdNET-Pi, BirdNET-Go or BirdNET-Analyzer."""
    from zwitscher_cli.importing.moving_in import import_file
    from zwitscher_cli.importing.reading import Given

    settings = settings_with(data=data, language=language)
    given = Given(settings, timezone, station, source, clips, date_order, min_confidence)
    import_file(file, given, skipped, dry_run=dry_run, undo=undo)

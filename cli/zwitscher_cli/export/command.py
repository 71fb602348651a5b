"""The options of `zwitscher export`."""

from typing import Annotated

from typer import Option

from zwitscher_cli.options import Data, Language, Output, settings_with


def export(
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="csv, jsonl, raven, dwc (Darwin Core), ebird, or clips (a ZIP of WAV files with "
            "a Raven table). [default: csv, unless FILE ends in .jsonl or .zip]",
        ),
    ] = None,
    output: Output = None,
    from_day: Annotated[
        str | None, Option("--from", metavar="DAY", help="The first day, such as 2026-05-04.")
    ] = None,
    to_day: Annotated[str | None, Option("--to", metavar="DAY", help="The last day.")] = None,
    species: Annotated[
        str | None, Option(metavar="NAME", help="Only this one, by its Latin or common name.")
    ] = None,
    search: Annotated[
        str | None, Option(metavar="TEXT", help="Only species with this in a name.")
    ] = None,
    station: Annotated[str | None, Option(metavar="NAME", help="[default: all]")] = None,
    modality: Annotated[
        str | None, Option(metavar="HOW", help="heard, seen or heard_and_seen.")
    ] = None,
    min_confidence: Annotated[float, Option(min=0, max=1)] = 0,
    reviewed: Annotated[bool, Option("--reviewed", help="Only what you confirmed.")] = False,
    starred: Annotated[bool, Option("--starred", help="Only what you starred.")] = False,
    blur: Annotated[
        int | None,
        Option(
            metavar="KM",
            help="1, 10 or 100: give the location only this well, and no notes or station names.",
        ),
    ] = None,
    region: Annotated[
        str | None, Option(metavar="CODE", help="For dwc and ebird, such as DE or US-NY.")
    ] = None,
    bom: Annotated[bool, Option("--bom", help="Mark the CSV as UTF-8, for Excel.")] = False,
    language: Language = None,
    data: Data = None,
) -> None:
    """Write the station's confirmed visits for other programs."""
    from zwitscher_cli.export.writing import export_history

    selection = {"from_day": from_day, "to_day": to_day, "species": species, "q": search}
    choices = {"station": station, "modality": modality, "min_confidence": min_confidence}
    marks = {"verdict": "confirmed" if reviewed else None, "starred": starred or None}
    export_history(
        settings_with(data=data, language=language),
        {**selection, **choices, **marks},
        {"format": format, "blur": blur, "region": region and region.upper(), "bom": bom},
        output,
    )

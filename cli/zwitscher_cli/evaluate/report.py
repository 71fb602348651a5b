"""The results as a table for the terminal, and as CSV files."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from zwitscher.cells import text_cell
from zwitscher.taxonomy import known_species
from zwitscher_cli.evaluate.scoring import Results, Tally, by_species, tally
from zwitscher_cli.recordings.output import open_output, path_cell, seconds_cell

Cells = Sequence[object]

COUNTS = ("Present", "Found", "Right", "Wrong", "Share found", "Share right")
PLACE = ("File", "Start (s)", "End (s)")
NAMES = ("Scientific name", "Common name")


def summary(results: Results, stretch_seconds: float) -> str:
    files = len({stretch.path for stretch in results.stretches})
    minutes = sum(stretch.end - stretch.start for stretch in results.stretches) / 60
    hours = results.birdless_hours
    rows = [("", "Species found", "Records right", "False records an hour")]
    for rule, verdicts in results.verdicts.items():
        counts = tally(verdicts)
        found = _share(counts.found, counts.present)
        right = _share(counts.right, counts.right + counts.wrong)
        false = f"{counts.false_alarms / hours:5.1f} ({counts.false_alarms})" if hours else "    -"
        rows.append((rule, found, right, false))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(
        [
            f"{files} recordings, {minutes:.1f} min, of which {60 * hours:.1f} min are in files "
            "with no bird.",
            f"A species counts once in a file, or in each {stretch_seconds:g} s of a long one.",
            "",
            *table,
        ]
    )


def write_tables(
    results: Results, folder: Path, translations: Mapping[str, str], inputs: Sequence[Path | None]
) -> None:
    tables = {
        "summary": _summary_rows(results),
        "species": _species_rows(results, translations),
        "wrong": _mistakes(results, translations, present=False),
        "missed": _mistakes(results, translations, present=True),
    }
    for name, rows in tables.items():
        with open_output(folder / f"{name}.csv", inputs) as stream:
            csv.writer(stream).writerows(rows)


def common_name(scientific_name: str, translations: Mapping[str, str]) -> str:
    species = known_species(scientific_name)
    return translations.get(scientific_name, species.common_name if species else scientific_name)


def _summary_rows(results: Results) -> Iterator[Cells]:
    yield ("Rule", *COUNTS, "False records", "Hours with no bird")
    hours = round(results.birdless_hours, 4)
    for rule, verdicts in results.verdicts.items():
        counts = tally(verdicts)
        yield (rule, *_counts(counts), counts.false_alarms, hours)


def _species_rows(results: Results, translations: Mapping[str, str]) -> Iterator[Cells]:
    yield (*NAMES, "Rule", *COUNTS)
    tallies = {rule: by_species(verdicts) for rule, verdicts in results.verdicts.items()}
    for name in sorted({name for each in tallies.values() for name in each}):
        for rule, each in tallies.items():
            yield (*_names(name, translations), rule, *_counts(each.get(name, Tally())))


def _mistakes(
    results: Results, translations: Mapping[str, str], *, present: bool
) -> Iterator[Cells]:
    yield ("Rule", *PLACE, *NAMES, "Confidence", "Annotated there")
    for rule, verdicts in results.verdicts.items():
        mistakes = [each for each in verdicts if each.present == present != each.recorded]
        for each in sorted(mistakes, key=lambda mistake: -(mistake.confidence or 0)):
            stretch = each.stretch
            annotated = sorted(stretch.present) + ["unknown call"] * stretch.unknown_call
            yield (
                rule,
                path_cell(stretch.path),
                seconds_cell(stretch.start),
                seconds_cell(stretch.end),
                *_names(each.scientific_name, translations),
                _rounded(each.confidence),
                text_cell("; ".join(annotated)),
            )


def _names(scientific_name: str, translations: Mapping[str, str]) -> Cells:
    return text_cell(scientific_name), text_cell(common_name(scientific_name, translations))


def _counts(counts: Tally) -> Cells:
    shares = map(_rounded, (counts.share_found, counts.share_right))
    return counts.present, counts.found, counts.right, counts.wrong, *shares


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(share, 4)


def _share(part: int, whole: int) -> str:
    return f"{part / whole:6.1%} ({part} of {whole})" if whole else "     -"

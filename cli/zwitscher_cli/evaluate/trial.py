"""One pass over the audio, in which the station and its peers hear the same windows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.messages import Candidate
from zwitscher.settings import Settings
from zwitscher_cli.annotations import read_annotations
from zwitscher_cli.evaluate.panel import Panel, convene
from zwitscher_cli.evaluate.peers import Opinion
from zwitscher_cli.evaluate.report import summary, write_tables
from zwitscher_cli.evaluate.scoring import Claim, Results, judge, stretches_of
from zwitscher_cli.recordings.analyze import FILE_START, Analysis, Request
from zwitscher_cli.recordings.scan import Piece, Scan, Take, Window
from zwitscher_cli.terminal import say
from zwitscher_fusion.visits import Visit

STATION = "Zwitscher"

_Heard = tuple[list[Candidate], Opinion]
"""By the station, and by the peers' BirdNET."""


def evaluate_files(
    annotations: Sequence[Path],
    audio: Path | None,
    request: Request,
    settings: Settings,
    output: Path | None,
    stretch_seconds: float,
    workers: int | None,
) -> None:
    analysis = Analysis(request, settings)
    names = analysis.names
    files = {file.path: file for file in read_annotations(annotations, audio, names)}
    if output:
        _make_folder(output)
    scan, results, overlong = Scan(list(files), workers), Results(), []
    panel = convene(request, settings, names)
    for take, claims in _claims(scan, analysis, panel, request.min_confidence):
        file = files[take.path]
        stretches = stretches_of(file, take.seconds, stretch_seconds)
        results.stretches += stretches
        for rule, claimed in claims.items():
            results.verdicts.setdefault(rule, []).extend(judge(stretches, claimed))
        if any(call.start > take.seconds for call in file.calls):
            overlong.append(file.path)
    if overlong:
        say(
            f"Left out calls that begin after their recording ends, in {len(overlong)} files such "
            f"as {overlong[0]}. Times must count from the start of each recording."
        )
    if results.stretches:
        print(summary(results, stretch_seconds))
        if output:
            from zwitscher_cli.evaluate.plots import write_plots

            write_tables(results, output, names, [*annotations, request.species_list])
            write_plots(results, output, names)
            say(f"Wrote tables and plots to {output}.")
    scan.raise_for_faults()


def _claims(
    scan: Scan, analysis: Analysis, panel: Panel | None, least: float
) -> Iterator[tuple[Take, dict[str, list[Claim]]]]:
    """By rule, for each file that could be read in full."""

    def work(piece: Piece) -> _Heard:
        opinion = panel.opinion(piece.samples) if panel else Opinion([])
        return analysis.work(piece), opinion

    for take, results in scan.run(work, lead=analysis.lead, show_progress=True):
        windows = list(results)
        if not take.fault:
            ours = (Window(each.start, each.end, each.result[0]) for each in windows)
            theirs = [Window(each.start, each.end, each.result[1]) for each in windows]
            claims = {STATION: [_claim(visit, least) for visit in analysis.visits(ours)]}
            yield take, claims | (panel.claims(take, theirs) if panel else {})


def _claim(visit: Visit, least: float) -> Claim:
    """A record is what `analyze --observations` would print, which has a least confidence."""
    start, end = ((time - FILE_START).total_seconds() for time in (visit.start, visit.end))
    recorded = visit.confirmed and visit.confidence >= least
    return Claim(visit.scientific_name, start, end, visit.confidence, recorded)


def _make_folder(output: Path) -> None:
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ZwitscherError(f"Cannot make the folder {output}: {error.strerror}.") from None

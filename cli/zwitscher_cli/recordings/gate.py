"""`zwitscher gate`: the gate's verdict on every window."""

import csv
from pathlib import Path

from zwitscher.settings import Settings
from zwitscher_cli.recordings.output import open_output, path_cell, seconds_cell
from zwitscher_cli.recordings.scan import Scan
from zwitscher_gate.judge import Judge


def gate_files(
    paths: list[Path], settings: Settings, output: Path | None, workers: int | None
) -> None:
    scan = Scan(paths, workers)
    judge = Judge(settings)
    with open_output(output, scan.files) as stream:
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(["Start (s)", "End (s)", "Score", "Bird", "File"])
        verdicts = scan.run(lambda piece: judge(piece.samples), show_progress=not stream.isatty())
        for take, windows in verdicts:
            for window in windows:
                score, bird = window.result
                span = seconds_cell(window.start), seconds_cell(window.end)
                table.writerow([*span, f"{score:.4f}", int(bird), path_cell(take.path)])
    scan.raise_for_faults()

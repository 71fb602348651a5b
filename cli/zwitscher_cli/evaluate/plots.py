"""The results as pictures. Needs matplotlib, from the `plots` extra."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from zwitscher_cli.evaluate.peers import ANALYZER, PEERS
from zwitscher_cli.evaluate.report import common_name
from zwitscher_cli.evaluate.scoring import Results, Verdict, by_species, sweep, tally

# Told apart by shape as well, and without seeing red and green.
STATION_STYLE = ("#0072b2", "o")
PEER_STYLES = [("#009e73", "s"), ("#cc79a7", "^"), ("#e69f00", "D")]
STYLES = {peer.name: style for peer, style in zip(PEERS, PEER_STYLES, strict=True)}
CALIBRATION_EDGES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9)
MOST_SPECIES = 50


def write_plots(results: Results, folder: Path, translations: Mapping[str, str]) -> None:
    # A user's label is no formula, and one in a script that the font lacks is no fault.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figures = {
            "thresholds": _thresholds(results),
            "calibration": _calibration(results),
            "species": _species(results, translations),
        }
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.png", dpi=130)


def _thresholds(results: Results) -> Figure:
    figure, axes = _chart("Found against right", "Species found", "Records right")
    for rule, verdicts in _with_doubtful_claims(results).items():
        shares = [(each.share_found, each.share_right) for each in sweep(verdicts).values()]
        found, right = np.array(shares, float).reshape(-1, 2).T
        axes.plot(found, right, color=_style(rule)[0], label=f"{rule}, as the threshold varies")
    for rule, verdicts in results.verdicts.items():
        counts = tally(verdicts)
        if counts.share_found is not None and counts.share_right is not None:
            _mark(axes, rule, [counts.share_found], [counts.share_right])
    if not any(each.complete for each in results.stretches):
        axes.set_title("No file is annotated in full, so no record can be wrong")
    axes.legend(loc="best")
    return figure


def _calibration(results: Results) -> Figure:
    figure, axes = _chart("Calibration, with 95% intervals", "Confidence", "Claims right")
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="Right as often as it says")
    for rule, verdicts in _with_doubtful_claims(results).items():
        judged = [each for each in verdicts if each.stretch.complete and each.confidence]
        confidence = np.array([each.confidence for each in judged], float)
        right = np.array([each.present for each in judged], float)
        _, bins = np.unique(np.digitize(confidence, CALIBRATION_EDGES), return_inverse=True)
        count = np.bincount(bins)
        stated, share = (np.bincount(bins, values) / count for values in (confidence, right))
        # Wilson's interval, which stays honest in a bin of three.
        middle = (share * count + 2) / (count + 4)
        half = 2 * np.sqrt(share * (1 - share) * count + 1) / (count + 4)
        colour = _style(rule)[0]
        axes.vlines(stated, middle - half, middle + half, color=colour, alpha=0.5)
        axes.plot(stated, share, color=colour)
        _mark(axes, rule, stated.tolist(), share.tolist())
    axes.legend(loc="lower right")
    return figure


def _species(results: Results, translations: Mapping[str, str]) -> Figure:
    tallies = {rule: by_species(verdicts) for rule, verdicts in results.verdicts.items()}
    present = {
        name: counts.present
        for each in tallies.values()
        for name, counts in each.items()
        if counts.present
    }
    names = sorted(present, key=lambda name: (-present[name], name))[:MOST_SPECIES]
    title = "Each species" if len(names) == len(present) else f"The {len(names)} commonest species"
    figure, axes = _chart(title, "Found", "", height=2 + 0.26 * len(names))
    for place, (rule, each) in enumerate(tallies.items()):
        rows = np.arange(len(names)) + 0.16 * (place - (len(tallies) - 1) / 2)
        _mark(axes, rule, [each[name].share_found or 0 for name in names], rows.tolist(), size=22)
    labels = [f"{common_name(name, translations)[:40]} ({present[name]})" for name in names]
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    figure.legend(loc="outside lower center", ncols=len(tallies))
    return figure


def _with_doubtful_claims(results: Results) -> dict[str, Sequence[Verdict]]:
    return {
        rule: verdicts
        for rule, verdicts in results.verdicts.items()
        if rule == ANALYZER.name or rule not in STYLES
    }


def _chart(title: str, across: str, up: str, height: float = 5.5) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, height), layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if up:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _mark(
    axes: Axes, rule: str, across: Sequence[float], up: Sequence[float], size: float = 60
) -> None:
    colour, marker = _style(rule)
    axes.scatter(across, up, size, color=colour, marker=marker, label=rule, zorder=3)


def _style(rule: str) -> tuple[str, str]:
    return STYLES.get(rule, STATION_STYLE)

"""The papers that go with a trained gate: its report, its model card and its credits."""

import csv
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from zwitscher_gate.scorer import Scorer
from zwitscher_lab.corpus import Recording, Split
from zwitscher_lab.gate.evaluate import Scores, accuracy_table, milliseconds_per_window
from zwitscher_lab.training import Run

CARD = """\
# Model card: the gate

A small network that says whether three seconds of sound hold a bird, so that the species
classifier can rest when they do not. It names no species and is no safeguard for privacy.

| | |
| --- | --- |
| File | `{model}`, {kilobytes:.0f} kB |
| Input | `samples`: float32 [1, 144000], mono, 48 kHz, at any gain |
| Output | `bird`: a score from 0 to 1. Keep the window at {threshold} or more |
| Training | `zwitscher train gate`: architecture `{architecture}`, {steps} steps, seed {seed} |
| Labels | Model-labelled by BirdNET v2.4; faint birds and field background from the annotations |
| Accuracy | `docs/gate.md` for the packaged gate; `report.md` beside one that you train |

## Licence

The weights are under CC BY-NC-SA 4.0, not under the licence of the code: the teacher, BirdNET
(K. Lisa Yang Center for Conservation Bioacoustics at the Cornell Lab of Ornithology, and Chemnitz
University of Technology), and much of the data allow only non-commercial use. Some recordings are
under other share-alike terms (CC BY-SA, GPL); we do not regard the weights as adaptations of them.

## Data

`CREDITS.csv` names the author and licence of each recording used in training or validation.
The model holds none of their sound and cannot produce any.

| Folder | Licence as given with the data | Recordings |
| --- | --- | --- |
{licences}

- No recording marked no-derivatives was used in training or validation.
- Where at least half of a recordist's known licences forbid derivatives, all of that person's
  recordings were left out too, those of unknown variant included. They serve as a test.
- Other recordings whose Creative Commons variant is unknown, or which state no licence, were used.
  The table counts them. Their terms have not been confirmed at the origin.

## Limits

It knows the birds and noises of its data, and few microphones. Sounds that resemble birds, such
as insects, babies, sirens and squeaks, often pass. Birds that resemble those, such as gulls and
owls, and very faint ones are the likeliest to be missed.
"""


def write_report(model: Path, scores: Mapping[Split, Scores]) -> None:
    scorer = Scorer(model)
    sections = [
        "# Gate report",
        f"Threshold {scorer.threshold}, chosen on the validation split, whose windows overlap by "
        f"half.\n{milliseconds_per_window(scorer):.2f} ms a window on one thread of this machine.",
        *(
            f"## {split.capitalize()}\n\n{accuracy_table(split_scores, scorer.threshold)}"
            for split, split_scores in scores.items()
        ),
    ]
    model.with_name("report.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")


def write_card(model: Path, architecture: str, run: Run, recordings: Sequence[Recording]) -> None:
    used = [each for each in recordings if each.split in (Split.TRAIN, Split.VALIDATION)]
    licences = Counter((recording.folder, recording.licence) for recording in used)
    card = CARD.format(
        model=model.name,
        kilobytes=model.stat().st_size / 1000,
        threshold=Scorer(model).threshold,
        architecture=architecture,
        steps=run.steps,
        seed=run.seed,
        licences="\n".join(
            f"| {folder} | {licence} | {count} |"
            for (folder, licence), count in sorted(licences.items())
        ),
    )
    model.with_name("MODEL_CARD.md").write_text(card, encoding="utf-8")
    write_credits(model.with_name("CREDITS.csv"), used)


def write_credits(path: Path, recordings: Sequence[Recording]) -> None:
    counts = Counter((each.folder, each.credit, each.licence, each.origin) for each in recordings)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("folder", "credit", "licence", "origin", "recordings"))
        writer.writerows((*credit, count) for credit, count in sorted(counts.items()))
